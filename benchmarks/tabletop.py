"""Object actions on the labelled tabletop clips. Arguments name variants of them: `flipped dark`, `all`."""

import os
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from har_nodes.perception.perceiver import Perceiver

from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, Header
from har_nodes.research.benchmarks.tabletop import (
    TOLERANCE_S,
    TimedAction,
    labelled_actions,
    reported_actions,
    score,
)

FOLDER = Path(os.environ["HAR_DATA"]) / "tabletop_video"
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


def watch(clip, alter, step, stretch, perceiver):
    """Return the counter messages with the networks, and from frames alone."""
    watchers = [CounterWatcher(CounterSettings(), Gallery(), None) for _ in range(2)]
    outputs = [], []
    perceiver.reset()
    for index, frame in enumerate(read_video(clip)):
        if index % step == 0:
            frame = Frame(Header(round(frame.header.stamp_ns * stretch)), alter(frame.image_bgr))
            outputs[0].extend(map(watchers[0].update, [frame, *perceiver.update(frame)]))
            outputs[1].append(watchers[1].update(frame))
    return [filter(None, [*output, x.finish()]) for output, x in zip(outputs, watchers, strict=True)]


def main(names):
    cv2.setNumThreads(1)
    perceiver = Perceiver(None)
    print("| Clips | Found | False | Found without the networks | False |\n|---|---|---|---|---|")
    for name in VARIANTS if names == ["all"] else names:
        alter, step, stretch = VARIANTS[name]
        totals = np.zeros((2, 3), int)
        for clip, labels in labelled_actions(FOLDER).items():
            labels = [TimedAction(label.stamp_s * stretch, label.action) for label in labels]
            outputs = watch(FOLDER / clip, alter, step, stretch, perceiver)
            for total, counters in zip(totals, outputs, strict=True):
                result = score(labels, reported_actions(counters), TOLERANCE_S * max(stretch, 1))
                total += len(result.found), len(labels), len(result.false)
        print(
            f"| {name} |", *(f"{found} of {count} | {false} |" for found, count, false in totals), flush=True
        )
    if names == ["all"]:
        clips = FOLDER.parent.glob("home_video/*.mp4")
        rooms = [watch(clip, *VARIANTS["filmed"], perceiver) for clip in clips]
        counts = np.sum([[len(reported_actions(counters)) for counters in room] for room in rooms], axis=0)
        print("| home_video |", *(f"| {count} |" for count in counts))


if __name__ == "__main__":
    main(sys.argv[1:] or ["filmed", "10fps"])
