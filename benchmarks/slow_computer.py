"""What the live nodes find in listed video within a small `cpu_budget`, on ONNX Runtime.

A budget of 0.05 stands in for one core of a Raspberry Pi 4, and the camera for a TurtleBot 4's: 250 pixels on
the shorter side, at 15 Hz. Several robots, each in a namespace, share the clips to save time.
Needs HAR_VIDEOS (see docs/data.md). Arguments: the budget, and N to play only every Nth clip.
"""

import math
import os
import subprocess
import sys
import threading
import time
from bisect import bisect_right
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from har_nodes.cli.threads import use_one_thread

use_one_thread()

import numpy as np
import psutil
from sensor_msgs.msg import Image

from har_nodes.demo.wiring import enter_private_network
from har_nodes.messages.convert import MessageBuilder, to_record
from har_nodes.recordings.video import read_video, video_duration_s
from har_nodes.records import TOPICS, Activity, Embedding, Header, State
from har_nodes.research.benchmarks.video import figures, shrunk, tally
from har_nodes.research.datasets.video_list import read_video_list
from har_nodes.ros.listen import command_node
from har_nodes.ros.player import image_message
from har_nodes.ros.topics import find_class, message_class

ROBOTS, RATE_HZ, SCORED_HZ = 6, 15, 10
HOUR_NS = 3600 * 10**9


class Robot:
    def __init__(self, node, namespace, cpu_budget):
        self.heard = {Activity: [], Embedding: []}
        for kind, messages in self.heard.items():
            node.create_subscription(message_class(kind), f"{namespace}/{TOPICS[kind]}", messages.append, 100)
        self._camera = node.create_publisher(Image, f"{namespace}/image", 2)
        self._builder, self._start_ns = MessageBuilder(find_class), 0
        command = [sys.executable, "-m", "har_nodes", "run", "--ros-args", "-r", f"__ns:={namespace}"]
        for setting in ("image_topic:=image", "runtime:=onnxruntime", f"cpu_budget:={cpu_budget}"):
            command += ["-p", setting]
        self.process = psutil.Popen(command, stderr=subprocess.DEVNULL)

    def play_all(self, videos):
        """Take clips from `videos` until it is empty, and return the counts."""
        while not (self._camera.get_subscription_count() and self.heard[Activity]):
            assert self.process.poll() is None, "the nodes ended"
            time.sleep(0.2)
        counts = Counter()
        for video in videos:
            counts.update(self._play(video))
        return counts

    def _play(self, video):
        self._start_ns += HOUR_NS  # So that each clip is a new start.
        began_s, cpu_s, sent = time.monotonic(), sum(self.process.cpu_times()[:2]), 0
        for frame in read_video(video.path):
            if (stamp_s := frame.header.stamp_s) >= sent / RATE_HZ - 0.01:
                header = self._builder.header(Header(self._start_ns + frame.header.stamp_ns, "camera"))
                message, sent = image_message(header, shrunk(frame).image_bgr), sent + 1
                time.sleep(max(began_s + stamp_s - time.monotonic(), 0))
                self._camera.publish(message)
        said, looks = (self._of_this_clip(kind) for kind in self.heard)
        costs = {"cpu": sum(self.process.cpu_times()[:2]) - cpu_s, "wall": time.monotonic() - began_s}
        close = sum(look.person_id > 0 for look in looks)
        rates = {"answers": len(said), "close": close, "wide": len(looks) - close}
        return {**tally(video, held(said, stamp_s)), **costs, **rates, "played": stamp_s}

    def _of_this_clip(self, kind):
        records = [to_record(kind, self.heard[kind].pop(0)) for _ in range(len(self.heard[kind]))]
        since_start = (replace(one, header=Header(one.header.stamp_ns - self._start_ns)) for one in records)
        return [one for one in since_start if 0 <= one.header.stamp_ns < HOUR_NS]


def held(said, duration_s):
    """Return the latest answer at even times, since they come unevenly."""
    said = [Activity(Header(-1), State.NO_PERSON), *said]
    stamps_s = [one.header.stamp_s for one in said]
    return [
        replace(said[bisect_right(stamps_s, time_s) - 1], header=Header(round(time_s * 1e9)))
        for time_s in np.arange(math.ceil(duration_s * SCORED_HZ)) / SCORED_HZ
    ]


def main(cpu_budget="0.05", step="1"):
    labelled = [video for video in read_video_list(Path(os.environ["HAR_VIDEOS"])) if video.labelled]
    videos = iter(sorted(labelled[:: int(step)], key=lambda video: -video_duration_s(video.path)))
    done = threading.Event()

    def spin():
        while not done.is_set():
            executor.spin_once(0.1)

    enter_private_network()
    with command_node("bench") as (node, executor), ThreadPoolExecutor(ROBOTS + 1) as pool:
        robots = [Robot(node, f"/robot{number}", cpu_budget) for number in range(ROBOTS)]
        pool.submit(spin)
        try:
            counts = sum(pool.map(lambda robot: robot.play_all(videos), robots), Counter())
        finally:
            done.set()
            for robot in robots:
                robot.process.terminate()
            psutil.wait_procs([robot.process for robot in robots])
    found, shown, wrong, seconds = figures(counts).values()
    rates = {"Cores": "cpu", "Answers/s": "answers", "Close looks/s": "close", "Wide looks/s": "wide"}
    rates["Playing speed"] = "played"  # Under 1, this computer was too busy, and the figures flatter.
    print(f"| cpu_budget | Found | Of | Time wrong | Of seconds | {' | '.join(rates)} |\n|{'---|' * 10}")
    cells = " | ".join(f"{counts[name] / counts['wall']:.3g}" for name in rates.values())
    print(f"| {cpu_budget} | {found:.0%} | {shown} | {wrong:.1%} | {seconds} | {cells} |")


if __name__ == "__main__":
    if os.environ.get("HAR_VIDEOS"):
        main(*sys.argv[1:])
    else:
        print("Left out: it needs HAR_VIDEOS.")
