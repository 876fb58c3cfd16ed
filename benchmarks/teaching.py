"""From the end of a 30 s lesson to the new label on /activity, in a real fusion node that keeps answering."""

import itertools
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from har_nodes.msg import Activity
from har_nodes.srv import Teach

from har_nodes.demo.wiring import enter_private_network
from har_nodes.records import Embedding, Header, Objects, Skeletons
from har_nodes.ros.listen import command_node
from har_nodes.ros.topics import Outlet
from har_nodes.teaching.teacher import Teacher
from har_nodes.training.cache import Observer

HOME_VIDEO = Path(os.environ["HAR_DATA"]) / "home_video"
RATE_HZ, LESSON_FRAMES = 30, 901
# The lesson itself plays faster than life, to keep this short.
SPEED_UP = 4


def looped(observations):
    """Yield the records without end, stamped at RATE_HZ."""
    index = 0
    for record in itertools.cycle(observations):
        index += isinstance(record, Skeletons)
        yield replace(record, header=Header(index * 10**9 // RATE_HZ + index, "camera"))


def measure(shown, earlier, earlier_count):
    with tempfile.TemporaryDirectory() as home, command_node("benchmark") as (node, executor):
        for _ in range(earlier_count):
            Teacher(Path(home) / "model.npz").teach(
                "reading", [list(itertools.islice(looped(earlier), LESSON_FRAMES))]
            )
        command = [sys.executable, "-m", "har_nodes", "run", "--nodes", "fusion"]
        fusion = subprocess.Popen(command, env={**os.environ, "HAR_HOME": home}, stderr=subprocess.DEVNULL)
        try:
            return teach(node, executor, looped(shown))
        finally:
            fusion.send_signal(signal.SIGINT)
            fusion.wait()


def teach(node, executor, records):
    answers = []
    node.create_subscription(
        Activity, "activity", lambda one: answers.append((time.monotonic(), one.label)), 100
    )
    outlet, client = Outlet(node, Skeletons, Objects, Embedding), node.create_client(Teach, "har/teach")

    def wait(duration_s):
        end_s = time.monotonic() + duration_s
        while (left_s := end_s - time.monotonic()) > 0:
            executor.spin_once(left_s)

    def play_frame(period_s):
        for record in records:
            outlet.publish(record)
            if isinstance(record, Skeletons):
                return wait(period_s)
        return None

    assert client.wait_for_service(20)
    wait(1)
    client.call_async(Teach.Request(label="shown"))
    wait(3)
    for _ in range(LESSON_FRAMES):
        play_frame(1 / RATE_HZ / SPEED_UP)
    ended_s, first = time.monotonic(), len(answers) - 1
    while answers[-1][1] != "shown":
        assert time.monotonic() < ended_s + 30, "the label never came"
        play_frame(1 / RATE_HZ)
    times_s = [time_s for time_s, _ in answers[first:]]
    return times_s[-1] - ended_s, max(later - time_s for time_s, later in itertools.pairwise(times_s))


def main():
    enter_private_network()
    shown, earlier = (Observer(None).observe(HOME_VIDEO / name) for name in ("s3_07.mp4", "s1_10.mp4"))
    print("| Earlier lessons | To the new label | Longest gap in /activity meanwhile |\n|--:|--:|--:|")
    for count in (0, 49):
        delay_s, gap_s = measure(shown, earlier, count)
        print(f"| {count} | {delay_s:.1f} s | {gap_s * 1000:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
