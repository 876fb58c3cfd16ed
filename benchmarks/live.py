"""A camera publishes at 30 Hz from another process: what is answered, how soon, and at what cost.

Arguments, if any, choose the cases whose names contain them.
"""

import itertools
import os
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import psutil
from file_timing import frames
from har_nodes.msg import Activity, People
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from har_nodes.demo.wiring import enter_private_network
from har_nodes.fusion.stages import STAGES
from har_nodes.ros.listen import command_node
from har_nodes.ros.player import image_message

TOPIC = "camera/image_raw"
RATE_HZ = 30
NODES = ",".join(STAGES)
HOME_VIDEO = Path(os.environ["HAR_DATA"]) / "home_video"


def har(*parameters, nodes=NODES):
    settings = [word for setting in (f"image_topic:={TOPIC}", *parameters) for word in ("-p", setting)]
    return [sys.executable, "-m", "har_nodes", "run", "--nodes", nodes, "--ros-args", *settings]


def baseline(mode):
    return ["build/baseline-venv/bin/python", "benchmarks/baseline.py", mode, "build/bench", "live", TOPIC]


def one_person(name):
    return [image for image, _ in frames(HOME_VIDEO / name)]


def crowd(columns, rows):
    """Tile the walking person of one clip, each at another moment."""
    images = [image[:, 250:850] for image in one_person("s1_10.mp4")]
    size = (640 // columns, 480 // rows)

    def tile(index, place):
        return cv2.resize(images[abs((index + 9 * place) % 228 - 114)], size, interpolation=cv2.INTER_AREA)

    return [
        np.vstack(
            [np.hstack([tile(index, row * columns + n) for n in range(columns)]) for row in range(rows)]
        )
        for index in range(114)
    ]


@dataclass
class Case:
    name: str
    commands: list
    images: object = lambda: one_person("fall_s1_15.mp4")
    duration_s: float = 12


CASES = [
    Case("(a) stock", [baseline("stock")]),
    Case("(b) tuned", [baseline("tuned")]),
    Case("(c) pose and SigLIP 2", [baseline("words")]),
    Case("har_nodes, one minute", [har()], duration_s=60),
    Case("har_nodes, ONNX Runtime", [har("runtime:=onnxruntime")]),
    Case("har_nodes, 1280x720", [har()], lambda: one_person("s1_10.mp4")),
    Case("har_nodes, four people", [har()], lambda: crowd(2, 2)),
    Case("har_nodes, ten people", [har()], lambda: crowd(5, 2)),
    Case("har_nodes, cpu_budget 0.25, ten people", [har("cpu_budget:=0.25")], lambda: crowd(5, 2)),
    Case("har_nodes, cpu_budget 0.25", [har("cpu_budget:=0.25")]),
    Case("har_nodes, cpu_budget 0.1", [har("cpu_budget:=0.1")]),
    Case("har_nodes, five processes", [har(nodes=name) for name in STAGES]),
]


class Camera(threading.Thread):
    def __init__(self, node, images):
        super().__init__()
        self.sent_ns, self.stop = [], threading.Event()
        self._publisher = node.create_publisher(Image, TOPIC, 5)
        messages = [image_message(Header(frame_id="camera"), image) for image in images]
        self._messages = itertools.cycle(messages + messages[::-1])

    def run(self):
        started_s = time.monotonic()
        while not self.stop.wait(started_s + len(self.sent_ns) / RATE_HZ - time.monotonic()):
            message, now_ns = next(self._messages), time.time_ns()
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(now_ns, 10**9)
            self.sent_ns.append(now_ns)
            self._publisher.publish(message)


def measure(case):
    latencies_s, people = {}, []

    def note(header):
        stamp_ns = header.stamp.sec * 10**9 + header.stamp.nanosec
        latencies_s[stamp_ns] = (time.time_ns() - stamp_ns) / 1e9

    def spin(seconds, until=lambda: False):
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s and not until():
            executor.spin_once(0.05)

    with command_node("bench") as (node, executor):
        node.create_subscription(Header, "answered", note, 100)
        node.create_subscription(
            Activity, "activity", lambda answer: answer.state and note(answer.header), 100
        )
        if "people" in case.name:
            node.create_subscription(
                People, "activity/people", lambda all_: people.append(len(all_.people)), 10
            )
        camera = Camera(node, case.images())
        camera.start()
        started_s = time.monotonic()
        processes = [psutil.Popen(command, stderr=subprocess.DEVNULL) for command in case.commands]
        try:
            spin(60, lambda: latencies_s)
            start_s = time.monotonic() - started_s
            spin(3)
            first, cpu_s = len(camera.sent_ns), -sum(sum(process.cpu_times()[:2]) for process in processes)
            spin(case.duration_s)
            sent_ns = camera.sent_ns[first:]
            cpu_s += sum(sum(process.cpu_times()[:2]) for process in processes)
            memory_mb = sum(process.memory_info().rss for process in processes) / 2**20
            spin(1)
        finally:
            camera.stop.set()
            camera.join()
            for process in processes:
                process.terminate()
                process.wait()
    answered_ms = [1000 * latencies_s[stamp_ns] for stamp_ns in sent_ns if stamp_ns in latencies_s]
    name = f"{case.name} ({np.mean(people):.1f} found)" if people else case.name
    print(
        f"| {name} | {len(answered_ms) / len(sent_ns):.1%} | {len(answered_ms) / case.duration_s:.1f} "
        f"| {1000 * cpu_s / len(answered_ms):.1f} | {cpu_s / case.duration_s:.2f} "
        f"| {np.percentile(answered_ms, 95):.0f} | {max(answered_ms):.0f} "
        f"| {memory_mb:.0f} | {start_s:.1f} |",
        flush=True,
    )


if __name__ == "__main__":
    enter_private_network()
    print("| Case | Answered | Hz | CPU ms an answer | Cores | p95 ms | Worst ms | MB | First answer s |")
    print("|---|---|---|---|---|---|---|---|---|")
    for case in CASES:
        if any(word in case.name for word in sys.argv[1:] or [""]):
            measure(case)
