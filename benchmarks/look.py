"""One look of the encoder, as we run it and as the plain export: its CPU time on one thread.

With the argument `photos`, its accuracy instead, on the starter's photos in HAR_DATA. That takes ten minutes.
"""

import os
import sys
import time
from pathlib import Path

from har_nodes.cli.threads import use_one_thread

use_one_thread()

import numpy as np
from file_timing import frames
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedKFold

from har_nodes.perception.networks import runtimes
from har_nodes.perception.networks.encoder import as_input, load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import ENCODER, weights_folder
from har_nodes.recordings.photos import read_photo
from har_nodes.records import Embedding
from har_nodes.research.starter.sources import photo_files
from har_nodes.training.cache import Observer

DATA = Path(os.environ["HAR_DATA"])
ROUNDS = 3


def plain(runtime):
    """The published network: in floats, with all its tokens."""
    run = runtimes.load(weights_folder(None) / ENCODER, RuntimeSettings(runtime=runtime))
    return lambda image: (vector := run(as_input(image))[0][0]) / np.linalg.norm(vector)


def speed():
    images = [next(frames(clip))[0][:448, :448] for clip in sorted((DATA / "home_video").glob("*.mp4"))]
    contenders = {
        "plain export, ONNX Runtime": plain("onnxruntime"),
        "plain export, OpenVINO": plain("openvino"),
        "har_nodes, at a person": (ours := load_encoder(None, RuntimeSettings())).embed,
        "har_nodes, at a counter's object": lambda image: ours.embed(image, in_detail=True),
    }
    times_s = np.zeros((ROUNDS * len(images), len(contenders)))
    for row, image in zip(times_s, ROUNDS * images, strict=True):  # By turns, so that all share any drift.
        for column, embed in enumerate(contenders.values()):
            before_s = time.process_time()
            embed(image)
            row[column] = time.process_time() - before_s
    costs_ms = 1000 * np.median(times_s, axis=0)
    print("| One look | CPU ms | Plain ONNX Runtime / this | Plain OpenVINO / this |\n|---|---|---|---|")
    for name, cost_ms in zip(contenders, costs_ms, strict=True):
        print(f"| {name} | {cost_ms:.0f} | {costs_ms[0] / cost_ms:.2f} | {costs_ms[1] / cost_ms:.2f} |")


def accuracy():
    """Cross-validate a linear classifier on the close looks at the photos that are not degraded."""
    observer, embed_plain, rows = Observer(None), plain("auto"), []
    for file in (file for file in photo_files(DATA) if not file.is_degraded):
        for look in (one for one in file.observe(observer).observations if isinstance(one, Embedding)):
            left, top, right, bottom = look.box_px.astype(int)
            crop = read_photo(file.path).image_bgr[top:bottom, left:right]
            rows.append((embed_plain(crop), look.vector, file.label))
    plains, ours, labels = map(np.array, zip(*rows, strict=True))
    print(
        f"| {len(labels)} photos, {len(set(labels))} classes: trained on | Tested on | Right |\n|---|---|---|"
    )
    vectors = {"plain": plains, "har_nodes": ours}
    for trained, tested in (("plain", "plain"), ("har_nodes", "har_nodes"), ("plain", "har_nodes")):
        right = 0
        for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(ours, labels):
            model = LinearDiscriminantAnalysis("lsqr", 0.5).fit(vectors[trained][train], labels[train])
            right += (model.predict(vectors[tested][test]) == labels[test]).sum()
        print(f"| {trained} | {tested} | {right / len(labels):.1%} |")


if __name__ == "__main__":
    accuracy() if sys.argv[1:] == ["photos"] else speed()
