"""Eq. (6) against scikit-learn's linear `predict`, features and decision per person, and training time."""

import os
import time
import timeit
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import RidgeClassifier

from har_nodes import storage
from har_nodes.classifier.model import Model
from har_nodes.fusion.recognizer import Recognizer
from har_nodes.records import COCO_JOINTS, DetectedObject, Header, Objects, Skeleton, Skeletons
from har_nodes.research.datasets.cad60 import read_cad60
from har_nodes.training.fit import train

FRAMES, FRAMES_PER_DETECTION = 600, 10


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
    """Yield 30 Hz of people with appearance, and five objects three times a second."""
    bodies = random.uniform(0, 200, (people, len(COCO_JOINTS), 2)) + 220 * np.arange(people)[:, None, None]
    look = features.appearance_mean + 1
    for index in range(FRAMES):
        header = Header(index * 10**9 // 30)
        if index % FRAMES_PER_DETECTION == 0:
            boxes = np.sort(random.uniform(0, 300, (5, 2, 2)), axis=1).reshape(5, 4).astype(np.float32)
            found = tuple(
                DetectedObject(name, 0.5, box) for name, box in zip(features.objects, boxes, strict=False)
            )
            objects = Objects(header, found, features.scene, np.full(len(features.scene), 0.01, np.float32))
        joints_px = (bodies + random.normal(size=bodies.shape)).astype(np.float32)
        skeletons = tuple(
            Skeleton(
                person, joints_px=joints, joint_confidences=np.ones(len(joints), np.float32), appearance=look
            )
            for person, joints in enumerate(joints_px, 1)
        )
        yield Skeletons(header, network=features.network, skeletons=skeletons), objects


def per_person(model, people, random):
    frames, recognizer = list(room(model.features, people, random)), Recognizer(model)
    each_s = best_s(lambda: [recognizer.update(*frame) for frame in frames], 1) / FRAMES / people
    print(f"| Features, activity, posture and evidence, {people} in view | {each_s * 1e3:.3f} ms a person |")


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
    for people in (1, 10):
        per_person(model, people, random)
    if os.environ.get("HAR_DATA"):
        clips = read_cad60(Path(os.environ["HAR_DATA"]) / "cad60")
        for copies in (1, 10):
            training(clips, copies)


if __name__ == "__main__":
    main()
