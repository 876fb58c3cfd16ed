"""Rebuild the demo's recording: python tools/make_demo_recording.py $HAR_DATA/home_video

It holds what the skeleton, object and encoder nodes publish for five GMDCSA24 clips, one after another,
and the data set's own labels on the same clock.
"""

import csv
import sys
from dataclasses import replace
from pathlib import Path

from har_nodes.fusion.pipeline import PERCEPTION
from har_nodes.fusion.router import Router
from har_nodes.recordings.jsonl import jsonl_writer
from har_nodes.recordings.video import read_video
from har_nodes.records import Header
from har_nodes.research.datasets.home_video import read_home_labels
from har_nodes.storage import BUNDLED

CLIPS = ("s1_10.mp4", "s3_18.mp4", "s3_07.mp4", "s3_15.mp4", "fall_s1_15.mp4")
PAUSE_NS = 100_000_000


def main(folder):
    labels = read_home_labels(folder)
    router, start_ns, rows = Router.offline({"nodes": PERCEPTION}), 0, []
    with jsonl_writer(BUNDLED / "demo.jsonl.gz") as write:
        for clip in CLIPS:
            list(router.reset())
            for frame in read_video(folder / clip):
                header = Header(start_ns + frame.header.stamp_ns, "home_video")
                for record in router.route(replace(frame, header=header)):
                    write(record)
            offset_s = start_ns / 1e9
            rows += [
                (
                    f"{offset_s + span.start_s:.2f}",
                    f"{min(offset_s + span.end_s, header.stamp_s):.2f}",
                    span.label,
                )
                for span in labels[clip]
            ]
            start_ns = header.stamp_ns + PAUSE_NS
    with (BUNDLED / "demo_labels.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("start", "end", "label"), *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
