"""CPU per frame from video files: our whole pipeline beside stock and tuned Ultralytics, in one run."""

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
from har_nodes.records import Action, Activity, Counter, Frame, Header, Skeletons, State

HOME_VIDEO = Path(os.environ["HAR_DATA"]) / "home_video"
WORK = Path("build/bench")
BASELINE = ["build/baseline-venv/bin/python", "benchmarks/baseline.py"]
CONTENDERS = {
    "(a) stock": [*BASELINE, "stock", str(WORK), "file"],
    "(b) tuned": [*BASELINE, "tuned", str(WORK), "file"],
    "har_nodes": [sys.executable, __file__, "auto"],
    "har_nodes, ONNX Runtime": [sys.executable, __file__, "onnxruntime"],
}
MOVING = ("s3_19.mp4", "fall_s1_15.mp4", "s1_10.mp4", "s3_07.mp4")


def ours(runtime, paths):
    pipeline = Pipeline(runtime=RuntimeSettings(runtime=runtime))

    def look(image, stamp_s):
        records = list(pipeline.update(Frame(Header(round(stamp_s * 1e9)), image)))
        people = next(record.skeletons for record in records if isinstance(record, Skeletons))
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
    for name, command in CONTENDERS.items():
        # A first run exports what needs exporting, and brings the libraries into the disk cache.
        subprocess.run([*command, empty_room("moment.mp4", 3)], check=True, capture_output=True)
        started = time.time()
        results[name] = json.loads(
            subprocess.run([*command, *paths], check=True, stdout=subprocess.PIPE).stdout
        )
        results[name]["start_s"] = results[name]["first_answer"] - started
    print("| Scene | Contender | CPU ms a frame | (a) / this | (b) / this | p95 ms | Found | Joints as (a) |")
    print("|---|---|---|---|---|---|---|---|")
    for scene, clips in scenes.items():
        keypoints, latencies_s = (
            {
                name: [item for clip in clips for item in result["clips"][clip][key]]
                for name, result in results.items()
            }
            for key in ("keypoints", "latencies_s")
        )
        cpu_ms = {
            name: 1000 * sum(result["clips"][clip]["cpu_s"] for clip in clips) / len(keypoints[name])
            for name, result in results.items()
        }
        for name, cost_ms in cpu_ms.items():
            print(
                f"| {scene} | {name} | {cost_ms:.1f} | {cpu_ms['(a) stock'] / cost_ms:.1f} "
                f"| {cpu_ms['(b) tuned'] / cost_ms:.1f} | {1000 * np.percentile(latencies_s[name], 95):.0f} "
                f"| {np.mean([bool(found) for found in keypoints[name]]):.0%} "
                f"| {joints_in_place(keypoints[name], keypoints['(a) stock'])} |"
            )
    print("\n| Contender | Peak memory MB | First answer s |\n|---|---|---|")
    for name, result in results.items():
        print(f"| {name} | {result['memory_mb']:.0f} | {result['start_s']:.1f} |")


def answers(path, every_frame):
    said, events = [], []
    for record in replay(path, every_frame=every_frame):
        if isinstance(record, Activity):
            said.append((record.label, record.posture))
        elif isinstance(record, Counter):
            events += [
                (thing.name, thing.action.name) for thing in record.objects if thing.action >= Action.ADD
            ]
    return said, events


def agreement():
    same, differing = [], []
    clips = sorted([*HOME_VIDEO.glob("*.mp4"), *(HOME_VIDEO.parent / "tabletop_video").glob("*.mp4")])
    for path in clips:
        (said, events), (reference, reference_events) = answers(path, False), answers(path, True)
        if path.parent == HOME_VIDEO:
            same += [first == second for first, second in zip(said, reference, strict=True)]
        if events != reference_events:
            differing.append(f"{path.name}: {events} for {reference_events}")
    print(f"\nAgreement with --every-frame in label and posture: {np.mean(same):.1%} of {len(same)} frames.")
    print(
        f"The same counter events in {len(clips) - len(differing)} of {len(clips)} clips.",
        *differing,
        sep="\n",
    )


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
        compare(
            {
                "moving person": [str(HOME_VIDEO / name) for name in MOVING],
                "still person": [str(HOME_VIDEO / "s3_15.mp4")],
                "empty room": [empty_room("empty.mp4")],
            }
        )
        entrance()
        agreement()
