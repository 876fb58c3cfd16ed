"""CPU per frame from video files: our whole pipeline beside what a user would write, in one run.

HAR_VIDEOS, the folder of listed video (see docs/data.md), adds a sample of its Charades clips.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from har_nodes.cli.threads import use_one_thread

if sys.argv[1:]:
    use_one_thread()  # As `har replay` does; the baselines keep their defaults.

import cv2
import numpy as np
from file_timing import frames, measure_clips

from har_nodes.fusion.pipeline import Pipeline, replay
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.recordings.video import read_video
from har_nodes.records import Activity, Frame, Header, Skeletons, State

HOME_VIDEO = Path(os.environ["HAR_DATA"]) / "home_video"
WORK = Path("build/bench")
BASELINE = ["build/baseline-venv/bin/python", "benchmarks/baseline.py"]
CONTENDERS = {
    "(a) stock": [*BASELINE, "stock", str(WORK), "file"],
    "(b) tuned": [*BASELINE, "tuned", str(WORK), "file"],
    "(c) pose and SigLIP 2": [*BASELINE, "words", str(WORK), "file"],
    "har_nodes": [sys.executable, __file__, "auto"],
    "har_nodes, ONNX Runtime": [sys.executable, __file__, "onnxruntime"],
}
PEERS = list(CONTENDERS)[:3]
MOVING = ("s3_19.mp4", "fall_s1_15.mp4", "s1_10.mp4", "s3_07.mp4")
CHARADES_STEP = 10


def ours(runtime, paths):
    pipeline = Pipeline(runtime=RuntimeSettings(runtime=runtime))

    def look(image, stamp_s):
        records = list(pipeline.update(Frame(Header(round(stamp_s * 1e9)), image)))
        people = next((record.skeletons for record in records if isinstance(record, Skeletons)), ())
        best = max(people, key=lambda person: person.confidence, default=None)
        return best and np.column_stack([best.joints_px, best.joint_confidences]).tolist()

    measure_clips(look, paths, lambda path: ((f.image_bgr, f.header.stamp_s) for f in read_video(Path(path))))


def empty_room(name, count=200, then=()):
    """No clip shows an empty room, so make one: a clip's median frame under sensor noise, at 30 Hz."""
    images = [image for image, _ in frames(HOME_VIDEO / "s3_19.mp4")]
    room, random = np.median([*images[:12:2], *images[40::6]], axis=0), np.random.default_rng(0)
    writer = cv2.VideoWriter(str(WORK / name), cv2.VideoWriter_fourcc(*"mp4v"), 30, room.shape[1::-1])
    for _ in range(count):
        writer.write((room + random.normal(0, 2, room.shape)).clip(0, 255).astype(np.uint8))
    for index in then:
        writer.write(images[index])
    writer.release()
    return str(WORK / name)


def joints_in_place(found, reference):
    """Return the share of the reference's seen joints that lie within a tenth of the body's size of it."""
    hits = []
    for ours, theirs in zip(found, reference, strict=True):
        if theirs and (seen := np.array(theirs)[:, 2] >= 0.5).any():
            points = np.array(theirs)[seen, :2]
            errors = (
                np.linalg.norm(np.array(ours)[seen, :2] - points, axis=1)
                if ours
                else np.full(len(points), np.inf)
            )
            hits += list(errors < 0.1 * np.ptp(points, axis=0).max())
    return f"{np.mean(hits):.0%}" if hits else "-"


def compare(scenes):
    results, paths = {}, [path for clips in scenes.values() for path in clips]
    moment = empty_room("moment.mp4", 3)
    for name, command in CONTENDERS.items():
        # A first run exports what needs exporting, and brings the libraries into the disk cache.
        subprocess.run([*command, moment], check=True, capture_output=True)
        started = time.time()
        results[name] = json.loads(
            subprocess.run([*command, *paths], check=True, stdout=subprocess.PIPE).stdout
        )
        results[name]["start_s"] = results[name]["first_answer"] - started
    columns = ("CPU ms a frame", "(a) / this", "(b) / this", "(c) / this", "p95 ms", "Found", "Joints as (a)")
    print(f"| Scene | Contender | {' | '.join(columns)} |\n|{'---|' * (2 + len(columns))}")
    for scene, paths in scenes.items():
        clips = {name: [result["clips"][path] for path in paths] for name, result in results.items()}
        # The peers ran on the start of each clip. Their cost for a frame is weighted by the clip's length.
        lengths, timed = ([len(one["keypoints"]) for one in clips[name]] for name in ("har_nodes", PEERS[0]))
        cpu_ms, keypoints = {}, {}
        for name, own in clips.items():
            cpu_ms[name] = 1000 * np.average(
                [one["cpu_s"] / len(one["keypoints"]) for one in own], 0, lengths
            )
            keypoints[name] = [
                x for one, count in zip(own, timed, strict=True) for x in one["keypoints"][:count]
            ]
        for name, cost_ms in cpu_ms.items():
            ratios = " | ".join(f"{cpu_ms[peer] / cost_ms:.1f}" for peer in PEERS)
            p95_ms = 1000 * np.percentile([x for one in clips[name] for x in one["latencies_s"]], 95)
            print(
                f"| {scene} | {name} | {cost_ms:.1f} | {ratios} | {p95_ms:.0f} "
                f"| {np.mean([bool(found) for found in keypoints[name]]):.0%} "
                f"| {joints_in_place(keypoints[name], keypoints[PEERS[0]])} |"
            )
    print("\n| Contender | Peak memory MB | First answer s |\n|---|---|---|")
    for name, result in results.items():
        print(f"| {name} | {result['memory_mb']:.0f} | {result['start_s']:.1f} |")


def entrance():
    """Cut a person in after 200 empty frames, and see how soon they are reported."""
    activities = (
        record
        for record in replay(empty_room("entrance.mp4", 200, range(30, 60)))
        if isinstance(record, Activity)
    )
    found_s = next(activity.header.stamp_s for activity in activities if activity.state >= State.UNKNOWN)
    print(f"\nA person who enters the empty room is reported after {found_s - 200 / 30:.2f} s.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        ours(sys.argv[1], sys.argv[2:])
    else:
        scenes = {
            "moving person": [str(HOME_VIDEO / name) for name in MOVING],
            "still person": [str(HOME_VIDEO / "s3_15.mp4")],
            "empty room": [empty_room("empty.mp4")],
        }
        if videos := os.environ.get("HAR_VIDEOS"):
            scenes["Charades"] = sorted(map(str, Path(videos, "charades").glob("*.mp4")))[::CHARADES_STEP]
        compare(scenes)
        entrance()
