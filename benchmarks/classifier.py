"""Eq. (6) against scikit-learn's linear `predict`, features and decision per person, and training time."""

import os
import time
import timeit
from dataclasses import replace
from itertools import cycle, repeat
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifier

from har_nodes import storage
from har_nodes.classifier.model import Model
from har_nodes.fusion.fusion import Fusion
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import COCO_JOINTS, DetectedObject, Embedding, Header, Objects, Skeleton, Skeletons
from har_nodes.research.datasets.cad60 import read_cad60
from har_nodes.training.fit import train

FRAMES, FRAMES_PER_DETECTION = 150, 10


def best_s(call, number):
    return min(timeit.repeat(call, number=number, repeat=5)) / number


def equation_6(model, random):
    head = model.activity
    x = random.normal(size=(100, model.features.size)).astype(np.float32)
    peer = RidgeClassifier().fit(x, np.arange(len(x)) % len(head.labels))
    row, rows = x[0], x[:1]
    ours_s, peer_s = best_s(lambda: head.scores(row).argmax(), 5000), best_s(lambda: peer.predict(rows), 500)
    size = f"{model.features.size} features, {len(head.labels)} classes"
    print(f"| Eq. (6), {size} | {ours_s * 1e6:.1f} µs, {1e-3 / ours_s:.0f} kHz |")
    print(
        f"| scikit-learn's `predict`, the same | {peer_s * 1e6:.1f} µs, {peer_s / ours_s:.0f} times as long |"
    )


def room(features, people, random):
    """Yield 30 Hz of people, with eight objects each three times a second and a look each second."""
    lefts_px = 220 * np.arange(people)[:, None, None]
    bodies = random.uniform(0, 200, (people, len(COCO_JOINTS), 2)) + lefts_px
    confidences, appearance = np.ones(len(COCO_JOINTS), np.float32), features.appearance_mean + 1
    for index in range(FRAMES):
        header = Header(index * 10**9 // 30)
        if index % FRAMES_PER_DETECTION == 0:
            corners = np.sort(random.uniform(0, 200, (people * 8, 2, 2)), axis=1) + lefts_px.repeat(8, axis=0)
            boxes = corners.reshape(-1, 4).astype(np.float32)
            yield Objects(header, tuple(map(DetectedObject, cycle(features.objects), repeat(0.5), boxes)))
        if index % 30 == 0:
            for person in range(1, people + 1):
                yield Embedding(header, person, features.encoder, vector=features.embedding_mean)
        joints_px = (bodies + random.normal(size=bodies.shape)).astype(np.float32)
        skeletons = tuple(
            Skeleton(
                person,
                box_px=np.r_[joints.min(axis=0), joints.max(axis=0)],
                joints_px=joints,
                joint_confidences=confidences,
                appearance=appearance,
            )
            for person, joints in enumerate(joints_px, 1)
        )
        yield Skeletons(header, network=features.network, skeletons=skeletons)


def per_person(model, people, random):
    records, fusion = list(room(model.features, people, random)), Fusion(model, RecipeBook.load(None))
    start_s = time.process_time()
    for record in records:
        fusion.update(record)
    each_s = (time.process_time() - start_s) / FRAMES / people
    print(f"| The fusion node's work for a frame, {people} in view | {each_s * 1e3:.3f} ms a person |")


def training(clips, copies):
    repeated = [replace(clip, person=f"{clip.person}.{copy}") for copy in range(copies) for clip in clips]
    start_s = time.perf_counter()
    train(repeated)
    frames = sum(len(clip.observations) for clip in repeated)
    print(f"| `train`, {frames:,} frames of CAD-60 | {time.perf_counter() - start_s:.1f} s |")


def main():
    model, random = Model.load(storage.BUNDLED / "starter.npz"), np.random.default_rng(0)
    print("| Classifier | Time |\n|---|--:|")
    equation_6(model, random)
    for people in (1, 10, 32, 64):
        per_person(model, people, random)
    if os.environ.get("HAR_DATA"):
        clips = read_cad60(Path(os.environ["HAR_DATA"]) / "cad60")
        for copies in (1, 10):
            training(clips, copies)


if __name__ == "__main__":
    main()
