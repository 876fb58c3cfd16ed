"""Object actions on the labelled tabletop clips. Arguments name variants of them: `flipped dark`, `all`.

A first argument that is a folder, with clips and an `events.csv`, takes the place of HAR_DATA/tabletop_video.
"""

import os
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from har_nodes.fusion.pipeline import Pipeline
from har_nodes.recordings.video import read_video
from har_nodes.records import Counter, Frame, Header
from har_nodes.research.benchmarks.tabletop import (
    TOLERANCE_S,
    TimedAction,
    labelled_actions,
    reported_actions,
    score,
)

random = np.random.default_rng(0)


def with_gamma(gamma, image):
    return cv2.LUT(image, (255 * np.linspace(0, 1, 256) ** gamma).astype(np.uint8))


# How each image is altered, every how many frames are kept, and how much longer the clip lasts.
VARIANTS = {
    "filmed": (np.asarray, 1, 1),
    "flipped": (lambda image: cv2.flip(image, 1), 1, 1),
    "smaller": (lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 1, 1),
    "larger": (lambda image: cv2.resize(image, None, fx=1.5, fy=1.5), 1, 1),
    "dark": (lambda image: cv2.convertScaleAbs(image, alpha=0.4), 1, 1),
    "bright": (lambda image: cv2.convertScaleAbs(image, alpha=1.25), 1, 1),
    "noisy": (
        lambda image: cv2.add(image, random.integers(-10, 11, image.shape, np.int8), dtype=cv2.CV_8U),
        1,
        1,
    ),
    "washed_out": (partial(with_gamma, 0.6), 1, 1),
    "harsh": (partial(with_gamma, 1.6), 1, 1),
    "blurred": (lambda image: cv2.GaussianBlur(image, (0, 0), image.shape[1] / 400), 1, 1),
    "250x250": (lambda image: cv2.resize(image, (250, 250), interpolation=cv2.INTER_AREA), 1, 1),
    "15fps": (np.asarray, 2, 1),
    "10fps": (np.asarray, 3, 1),
    "5fps": (np.asarray, 6, 1),
    "slower": (np.asarray, 1, 2),
    "faster": (np.asarray, 1, 2 / 3),
}


def watch(clip, alter, step, stretch):
    """Return the actions with the networks, and from frames alone."""
    pipelines = [
        Pipeline(parameters={"nodes": "motion,skeleton,object"}),
        Pipeline(parameters={"nodes": "motion", "counter_words": False}),
    ]
    outputs = [], []
    for index, frame in enumerate(read_video(clip)):
        if index % step == 0:
            frame = Frame(Header(round(frame.header.stamp_ns * stretch)), alter(frame.image_bgr))
            for output, pipeline in zip(outputs, pipelines, strict=True):
                output += pipeline.update(frame)
    return [
        reported_actions(each for each in (*output, *pipeline.finish()) if isinstance(each, Counter))
        for output, pipeline in zip(outputs, pipelines, strict=True)
    ]


def main(names):
    cv2.setNumThreads(1)
    is_given = names and Path(names[0]).is_dir()
    folder = Path(names.pop(0)) if is_given else Path(os.environ["HAR_DATA"]) / "tabletop_video"
    print("| Clips | Found | False | Found without the networks | False |\n|---|---|---|---|---|")
    for name in VARIANTS if names == ["all"] else names or ["filmed"]:
        alter, step, stretch = VARIANTS[name]
        totals = np.zeros((2, 3), int)
        for clip, labels in labelled_actions(folder).items():
            labels = [TimedAction(label.stamp_s * stretch, label.action) for label in labels]
            for total, actions in zip(totals, watch(folder / clip, alter, step, stretch), strict=True):
                result = score(labels, actions, TOLERANCE_S * max(stretch, 1))
                total += len(result.found), len(labels), len(result.false)
        print(
            f"| {name} |", *(f"{found} of {count} | {false} |" for found, count, false in totals), flush=True
        )


if __name__ == "__main__":
    main(sys.argv[1:])
