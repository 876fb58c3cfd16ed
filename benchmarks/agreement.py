"""What skipping the networks on most frames changes: the default against `--every-frame`."""

import os
from pathlib import Path

import numpy as np

from har_nodes.fusion.pipeline import replay
from har_nodes.records import Action, Activity, Counter

HOME_VIDEO = Path(os.environ["HAR_DATA"]) / "home_video"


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
    print(f"Agreement with --every-frame in label and posture: {np.mean(same):.1%} of {len(same)} frames.")
    print(
        f"The same counter events in {len(clips) - len(differing)} of {len(clips)} clips.",
        *differing,
        sep="\n",
    )


if __name__ == "__main__":
    agreement()
