"""Can a robot act on the answers? Unknown activities, calibration, flicker, delay and a low frame rate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.decision import DecisionSettings
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.recordings.clips import Clip
from har_nodes.records import Embedding, Header, Objects, Skeletons
from har_nodes.research.benchmarks.classifier import Benchmark
from har_nodes.research.datasets.archives import RATE_HZ
from har_nodes.training.fit import fit_folds
from har_nodes.training.rows import Rows, clip_rows
from har_nodes.training.scores import Scores, calibration_error
from har_nodes.training.scoring import reported_labels

LOW_RATE_HZ = 5


def decision_figures(benchmark: Benchmark) -> dict[str, float]:
    """Return each figure under a name that says what it is, all on people absent from training."""
    confidences, right, slow = [], [], Scores()
    for head, clip in benchmark.tested():
        probabilities = head.probabilities(benchmark.rows[clip].x)
        confidences.append(probabilities.max(axis=1))
        right.append(np.array(head.labels)[probabilities.argmax(axis=1)] == clip.label)
        slow.add(clip, head.labels, head.scores(clip_rows(benchmark.features, _slowed(clip)).x))
    return {
        **_unknowns(benchmark),
        "Expected calibration error": calibration_error(np.concatenate(confidences), np.concatenate(right)),
        **_changes(benchmark),
        f"Clip accuracy at {LOW_RATE_HZ} frames a second": slow.clip_accuracy,
        f"Frame accuracy at {LOW_RATE_HZ} frames a second": slow.frame_accuracy,
    }


def _unknowns(benchmark: Benchmark) -> dict[str, float]:
    """Leave each activity out once, with the one that is half of the alphabetical list further on."""
    labels = sorted({clip.label for clip in benchmark.clips})
    names = ("Known frames that get a label", "Frames of left-out activities that are UNKNOWN")
    outcomes: dict[str, list[bool]] = {name: [] for name in names}
    for pair in tqdm(list(zip(labels, labels[len(labels) // 2 :], strict=False)), "Unknowns", disable=None):
        folds = benchmark.folds(without=pair)
        for split in benchmark.splits:
            head = fit_folds(
                benchmark.features, [folds[person] for person in split.training], benchmark.options
            )
            for clip in (*benchmark.clips, *benchmark.idle_clips):
                if clip.person in split.test:
                    known = clip.label in head.labels
                    idle = clip in benchmark.idle_clips
                    name = "Frames of `random` and `still` that are UNKNOWN" if idle else names[not known]
                    reported = _after_the_start(head, benchmark.rows[clip])
                    outcomes.setdefault(name, []).extend((label != BACKGROUND) == known for label in reported)
    return {name: float(np.mean(values)) for name, values in outcomes.items()}


def _after_the_start(head: Head, rows: Rows) -> Iterator[str]:
    """Every video begins with UNKNOWN, until a label has had the time to start."""
    started = rows.stamps_s > rows.stamps_s[:1] + DecisionSettings().switch_after_s + 1 / RATE_HZ
    return compress(reported_labels(head, rows), started)


def _changes(benchmark: Benchmark) -> dict[str, float]:
    """Join each person's recordings in a shuffled order.

    Every change is spurious, to and from UNKNOWN too, except a recording's first to its true label.
    """
    spurious, minutes, delays_s = 0, 0.0, []
    for head, clips in _shuffled(benchmark):
        joined, starts_s = _joined(clips)
        rows = clip_rows(benchmark.features, joined)
        changes, delays = _followed(head, rows, [clip.label for clip in clips], starts_s)
        spurious, minutes = spurious + changes, minutes + rows.stamps_s[-1] / 60
        delays_s += delays
    return {
        "Spurious label changes a minute": spurious / minutes,
        "Median seconds to follow a real change": float(np.median(delays_s)),
    }


def _followed(head: Head, rows: Rows, truths: Sequence[str], starts_s: np.ndarray) -> tuple[int, list[float]]:
    """Count spurious changes, and time each real one. One that is missed takes its whole recording."""
    reported = np.array(reported_labels(head, rows))
    changes, delays_s = int((reported[1:] != reported[:-1]).sum()), []
    for index, (start_s, end_s) in enumerate(pairwise(starts_s)):
        found = np.flatnonzero(
            (rows.stamps_s >= start_s) & (rows.stamps_s < end_s) & (reported == truths[index])
        )
        if len(found) and found[0] and reported[found[0] - 1] != truths[index]:
            changes -= 1
        if index and truths[index] != truths[index - 1]:
            delays_s.append((rows.stamps_s[found[0]] if len(found) else end_s) - start_s)
    return changes, delays_s


def _shuffled(benchmark: Benchmark) -> Iterator[tuple[Head, list[Clip]]]:
    random = np.random.RandomState(0)
    for split in benchmark.splits:
        for person in split.test:
            clips = [clip for clip in benchmark.clips if clip.person == person]
            yield benchmark.head(split), [clips[index] for index in random.permutation(len(clips))]


def _joined(clips: Sequence[Clip]) -> tuple[Clip, np.ndarray]:
    """Return the clips end to end, and the stamps at which each starts and the last ends."""
    records: list[Skeletons | Objects | Embedding] = []
    starts_ns = [0]
    for clip in clips:
        records += (
            replace(one, header=Header(starts_ns[-1] + one.header.stamp_ns)) for one in clip.observations
        )
        starts_ns.append(records[-1].header.stamp_ns + 10**9 // RATE_HZ)
    return Clip("joined", "", records), np.array(starts_ns) / 1e9


def _slowed(clip: Clip) -> Clip:
    step = RATE_HZ // LOW_RATE_HZ
    records = [one for one in clip.observations if round(one.header.stamp_s * RATE_HZ) % step == 0]
    return replace(clip, observations=records)
