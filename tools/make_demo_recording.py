"""Rebuild the demo's recording: python tools/make_demo_recording.py $HAR_DATA/home_video

It holds what the skeleton and object nodes publish for five GMDCSA24 clips, one after another,
and the data set's own labels on the same clock.
"""

import csv
import re
import sys
from dataclasses import replace
from pathlib import Path

from har_nodes.perception.perceiver import Perceiver
from har_nodes.recordings.jsonl import jsonl_writer
from har_nodes.recordings.video import read_video
from har_nodes.records import Header
from har_nodes.storage import BUNDLED

CLIPS = ("s1_10.mp4", "s3_18.mp4", "s3_07.mp4", "s3_15.mp4", "fall_s1_15.mp4")
PAUSE_NS = 100_000_000


def spans(classes):
    """Read "Eating[5.1 to 5.8]; Standing[0 to 0.3; 1.5 to 2.2]"."""
    for label, ranges in re.findall(r"([A-Za-z]+)[^\[;]*\[([^\]]*)\]", classes):
        for start, end in re.findall(r"([\d.]+) to ([\d.]+)", ranges):
            yield float(start), float(end), label.lower()


def main(folder):
    with (folder / "labels.csv").open(newline="") as file:
        classes = {row["clip"]: row["Classes"] for row in csv.DictReader(file)}
    perceiver, start_ns, rows = Perceiver(), 0, []
    with jsonl_writer(BUNDLED / "demo.jsonl.gz") as write:
        for clip in CLIPS:
            perceiver.reset()
            for frame in read_video(folder / clip):
                header = Header(start_ns + frame.header.stamp_ns, "home_video")
                for record in perceiver.update(replace(frame, header=header)):
                    write(record)
            offset_s = start_ns / 1e9
            rows += [
                (f"{offset_s + start_s:.2f}", f"{min(offset_s + end_s, header.stamp_s):.2f}", label)
                for start_s, end_s, label in spans(classes[clip])
            ]
            start_ns = header.stamp_ns + PAUSE_NS
    with (BUNDLED / "demo_labels.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("start", "end", "label"), *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
