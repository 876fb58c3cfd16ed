"""Wall time and peak memory of the `har` commands, start-up included, on small and large inputs."""

import itertools
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cv2

sys.path.append("test")

from bag_writing import write_bag
from scenes import cartons

from har_nodes.cli.main import COMMANDS
from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.recordings.video import read_video
from har_nodes.records import Header
from har_nodes.research.datasets.cad60 import read_cad60
from har_nodes.storage import BUNDLED

DATA = Path(os.environ["HAR_DATA"])
CLIP = DATA / "home_video" / "fall_s1_15.mp4"
DEMO = BUNDLED / "demo.jsonl.gz"


def cost(*arguments):
    # A child's peak starts at its parent's, so a small launcher stands between this process and `har`.
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", launcher, sys.executable, "-m", "har_nodes", *map(str, arguments)]
    started_s = time.perf_counter()
    memory_kb = int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - started_s, memory_kb / 1024


def row(what, *arguments):
    print("| {} | {:.2f} | {:.0f} |".format(what, *cost(*arguments)), flush=True)


def looped(passes):
    frames = list(read_video(CLIP))
    endless = (frames + frames[::-1]) * passes
    return [replace(frame, header=Header((index + 1) * 10**9 // 30)) for index, frame in enumerate(endless)]


def video(path, size, passes):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 30, size)
    for frame in looped(passes):
        writer.write(cv2.resize(frame.image_bgr, size))
    writer.release()
    return path


def cad60_as_recordings(folder, copies):
    for index, clip in enumerate(read_cad60(DATA / "cad60")):
        first = folder / "1" / clip.label / f"{index}.jsonl"
        write_jsonl(first, clip.observations)
        for copy in range(copies):
            link = folder / str(copies) / clip.label / f"{index}_{copy}.jsonl"
            link.parent.mkdir(parents=True, exist_ok=True)
            link.write_bytes(first.read_bytes() + b"\n" * (copy + 1))  # Distinct, so none counts as a repeat.


def write_photos(folder, count):
    """Write `count` photos of each class, and return the first."""
    with tarfile.open(DATA / "stills" / "photos.tar") as archive:
        members = sorted((one for one in archive if one.isfile()), key=lambda one: one.name)
        for _, own in itertools.groupby(members, lambda one: Path(one.name).parent):
            archive.extractall(folder, list(own)[:count], filter="data")
    return min(folder.rglob("*.jpg"))


def with_the_encoder(work):
    photo = write_photos(work / "few", 5)
    row("`replay`, a photo", "replay", photo)
    cv2.imwrite(str(work / "large.jpg"), cv2.resize(cv2.imread(str(photo)), (4000, 3000)))
    row("`replay`, a photo of 12 megapixels", "replay", work / "large.jpg")
    row("`train`, 35 photos", "train", work / "few", "-o", work / "few.npz")
    write_photos(work / "many", 50)
    row("`train`, 350 photos", "train", work / "many", "-o", work / "many.npz")
    row("`eval`, those photos again", "eval", work / "many")
    row("`teach --describe`, the first", "teach", "watering", "--describe", "watering a plant")
    row("`teach --describe`, another", "teach", "ironing", "--describe", "ironing a shirt")
    row("`teach --from`, 11 s of video", "teach", "snacking", "--from", DATA / "home_video" / "s3_18.mp4")
    row("`teach --undo`", "teach", "--undo")
    row("`teach --retrain`", "teach", "--retrain")
    for view in range(5):
        cv2.imwrite(str(work / f"carton{view}.png"), cartons.photo("milk", view))
    row("`enroll`, five photos", "enroll", "milk", *work.glob("carton*.png"))


def main(work):
    os.environ["HAR_HOME"] = str(work / "home")
    print("| Command | Seconds | Peak MB |\n|---|---|---|")
    (seconds, memory_mb), slowest = max((cost(name, "--help"), name) for name in COMMANDS)
    print(f"| The slowest `--help` ({slowest}) | {seconds:.2f} | {memory_mb:.0f} |")
    row("`models`", "models")
    row("`explain`", "explain")
    row("`replay`, 32 s of JSON Lines", "replay", DEMO)
    row(
        "`replay`, the same with `--jsonl` and `--report`",
        "replay",
        DEMO,
        "--jsonl",
        work / "a.jsonl",
        "--report",
        work / "a.html",
    )
    row("`replay`, 12 s of 640×480", "replay", video(work / "a.mp4", (640, 480), 1))
    row("`replay`, 119 s of 640×480", "replay", video(work / "b.mp4", (640, 480), 10))
    row("`replay`, 12 s of 1920×1080", "replay", video(work / "c.mp4", (1920, 1080), 1))
    row("`replay`, 12 s of 640×480 with `--video`", "replay", work / "a.mp4", "--video", work / "d.mp4")
    write_bag(work / "bag", looped(1))
    row("`replay`, a bag of 12 s of raw 640×480", "replay", work / "bag")
    with_the_encoder(work)
    cad60_as_recordings(work, 10)
    row("`train`, CAD-60 as JSON Lines", "train", work / "1", "-o", work / "1.npz")
    row("`train`, ten times that", "train", work / "10", "-o", work / "10.npz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
