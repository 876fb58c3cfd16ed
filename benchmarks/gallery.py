"""CPU time to name one object and to check the camera's pose, as the gallery and the image grow."""

import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.gallery import VIEWS, Gallery
from har_nodes.records import Frame, Header

random = np.random.default_rng(0)


def patchwork(width, height):
    colors = random.integers(0, 256, (6, 6, 3), np.uint8)
    return cv2.resize(colors, (width, height), interpolation=cv2.INTER_NEAREST)


def milliseconds(work, repeats=100):
    work()
    start = time.process_time()
    for _ in range(repeats):
        work()
    return f"{(time.process_time() - start) / repeats * 1000:.2f}"


def main():
    cv2.setNumThreads(1)
    print("| Work | CPU, ms |\n|---|---|")
    gallery = Gallery()
    for count in (10, 100, 500):
        for index in range(len(gallery.names), count):
            for _ in range(VIEWS):
                gallery.add(f"object {index}", patchwork(64, 64), np.ones((64, 64), bool))
        for side in (64, 480):
            match = partial(gallery.match, patchwork(side, side), np.ones((side, side), bool))
            print(f"| Name a {side} px object among {count} | {milliseconds(match)} |")
    with tempfile.TemporaryDirectory() as folder:
        gallery.save(path := Path(folder, "gallery.npz"))
        print(f"| Load 500 objects | {milliseconds(partial(Gallery.load, path), 3)} |")
    for width, height in ((640, 480), (1920, 1080)):
        frame = Frame(Header(), patchwork(width, height))
        corners_px = np.array([[0.1, 0.9], [0.9, 0.9], [0.8, 0.3], [0.2, 0.3]]) * (width, height)
        holds = partial(Calibration.from_corners(frame, corners_px, (1200, 600)).holds, frame)
        print(f"| Check the pose at {width}x{height} | {milliseconds(holds)} |")


if __name__ == "__main__":
    main()
