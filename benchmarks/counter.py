"""CPU time of the motion node's logic for each frame of a drawn counter, at rest and in use."""

import time
from dataclasses import replace

import cv2
import numpy as np

from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.demo.drawn_counter import CEREAL, drawn_gallery


def milliseconds(scene, rate_hz, width_px):
    watcher = CounterWatcher(CounterSettings(), drawn_gallery(), None)
    grains = np.random.default_rng(0).integers(-5, 6, (4, *scene.draw(0, width_px).shape), np.int8)
    times = []
    for index, frame in enumerate(scene.frames(rate_hz, width_px)):
        frame = replace(frame, image_bgr=cv2.add(frame.image_bgr, grains[index % 4], dtype=cv2.CV_8U))
        start = time.process_time()
        watcher.update(frame)
        times.append(1000 * (time.process_time() - start))
    running = times[2 * rate_hz :]
    return f"{np.mean(running):.2f} | {max(running):.1f} | {max(times):.0f}"


def main():
    cv2.setNumThreads(1)
    print("| Counter | Frames | Mean, ms | Slowest, ms | First survey, ms |\n|---|---|---|---|---|")
    for name, scene in (("still", replace(CEREAL, steps=())), ("in use", CEREAL)):
        for rate_hz, width_px in ((30, 640), (10, 640), (10, 1920)):
            frames = f"{width_px}x{width_px * 3 // 4} at {rate_hz} Hz"
            print(f"| {name} | {frames} | {milliseconds(scene, rate_hz, width_px)} |")


if __name__ == "__main__":
    main()
