"""Memory of the nodes over an hour of looped input, played as fast as they answer.

Reads HAR_DATA and HAR_WEIGHTS. `python benchmarks/soak.py [MINUTES]`; the hour takes several minutes.
"""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from sensor_msgs.msg import Image

from har_nodes.demo.wiring import enter_private_network
from har_nodes.messages.convert import MessageBuilder
from har_nodes.recordings.video import read_video
from har_nodes.records import TOPICS, Header, People
from har_nodes.ros.listen import command_node
from har_nodes.ros.player import image_message
from har_nodes.ros.topics import find_class, message_class

RATE_HZ = 5
CLIPS = ("home_video/s3_18.mp4", "home_video/s3_19.mp4", "tabletop_video/bottle-detection.mp4")
PATIENCE_S = 60


def looped_images() -> list:
    """People who come and go, and a counter in use. All of one size, so that no node starts afresh."""
    images = []
    for name in CLIPS:
        frames = read_video(Path(os.environ["HAR_DATA"], name))
        for _, (first, *_) in itertools.groupby(frames, lambda frame: int(frame.header.stamp_s * RATE_HZ)):
            images.append(cv2.resize(first.image_bgr, (640, 480)))
    return images


def own_mb(process: subprocess.Popen) -> float:
    """Without the libraries' pages, which the kernel drops when it likes and so could hide a leak."""
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(("RssAnon", "VmSwap"))) * 1024 / 1e6


def soak(process: subprocess.Popen, images: list, count: int) -> list[float]:
    """Return the memory after each frame. The stamps run on, since a jump back would drop all history."""
    builder, answered, sizes_mb = MessageBuilder(find_class), [], []
    with command_node("soak") as (node, executor):
        camera = node.create_publisher(Image, "image", 1)
        for kind, topic in TOPICS.items():  # With a subscriber each, so that every message is built.
            if kind is not People:
                node.create_subscription(message_class(kind), topic, lambda _: None, 1, raw=True)
        node.create_subscription(message_class(People), TOPICS[People], answered.append, 1, raw=True)
        for index, image in zip(range(1, count + 1), itertools.cycle(images)):
            message = image_message(builder.header(Header(index * 10**9 // RATE_HZ, "camera")), image)
            answered.clear()
            for _ in range(PATIENCE_S):
                camera.publish(message)
                again_s = time.monotonic() + 1
                while not answered and time.monotonic() < again_s:
                    executor.spin_once(0.2)
                if answered:
                    break
            else:
                sys.exit("the nodes do not answer")
            sizes_mb.append(own_mb(process))
    return sizes_mb


def main(minutes: float) -> None:
    enter_private_network()
    images = looped_images()
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "har_nodes", "run", "--ros-args", "--log-level", "error"]
        command += ["-p", "image_topic:=image", "-p", "cpu_budget:=64"]
        process = subprocess.Popen(command, env={**os.environ, "HAR_HOME": home})
        try:
            start_s = time.monotonic()
            sizes_mb = soak(process, images, round(minutes * 60 * RATE_HZ) + len(images))
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()
    print(f"{len(sizes_mb)} frames in {time.monotonic() - start_s:.0f} s\n")
    print("| Minutes after the first pass | Anonymous memory | Growth |\n|---|---|---|")
    after_mb = sizes_mb[len(images) - 1 :]
    for quarter in range(5):
        size_mb = after_mb[(len(after_mb) - 1) * quarter // 4]
        print(f"| {minutes * quarter / 4:g} | {size_mb:.1f} MB | {size_mb / after_mb[0] - 1:+.1%} |")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 60)
