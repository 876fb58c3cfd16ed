"""Scores object actions against the labelled events of the tabletop clips."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from har_nodes.records import Action, Counter

TOLERANCE_S = 1.5


@dataclass(frozen=True)
class TimedAction:
    stamp_s: float
    action: Action
    name: str = ""


@dataclass(frozen=True)
class Score:
    found: list[TimedAction]
    missed: list[TimedAction]
    false: list[TimedAction]


def labelled_actions(folder: Path) -> dict[str, list[TimedAction]]:
    """Return, by clip, the end of each event in `events.csv` that is not marked ambiguous."""
    labels: dict[str, list[TimedAction]] = {}
    with (folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            if not row["note"].startswith("ambiguous"):
                label = TimedAction(float(row["end_s"]), Action[row["action"]], row["object"])
                labels.setdefault(row["clip"], []).append(label)
    return labels


def reported_actions(counters: Iterable[Counter]) -> list[TimedAction]:
    return [
        TimedAction(counter.header.stamp_s, each.action, each.name)
        for counter in counters
        for each in counter.objects
        if each.action > Action.UNCHANGED
    ]


def score(labels: list[TimedAction], reported: list[TimedAction], tolerance_s: float = TOLERANCE_S) -> Score:
    """Give each label the earliest report of the same action within the tolerance that no other has."""
    result = Score([], [], list(reported))
    for label in labels:
        close = (x for x in result.false if abs(x.stamp_s - label.stamp_s) <= tolerance_s)
        if report := next((each for each in close if each.action is label.action), None):
            result.false.remove(report)
            result.found.append(report)
        else:
            result.missed.append(label)
    return result
