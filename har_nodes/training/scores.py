"""Right and wrong answers, counted by frame and by clip."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from har_nodes.recordings.clips import Clip
from har_nodes.training.tables import Cell, Tables

NOBODY = "no_person"

Confusion = Mapping[tuple[str, str], int]
"""How often each (truth, answer) occurred."""


@dataclass
class Scores:
    """Eq. (6)'s own answers, before any is held back as unknown. Confusions count (truth, answer)."""

    frames: Counter[tuple[str, str]] = field(default_factory=Counter)
    predictions: list[dict[str, str]] = field(default_factory=list)

    def add(self, clip: Clip, labels: Sequence[str], scores: np.ndarray) -> None:
        """Count a clip's scores (N, C). The best mean score wins; one without a person is a miss."""
        answers = [labels[index] for index in scores.argmax(axis=1)] or [NOBODY]
        self.frames.update((clip.label, answer) for answer in answers)
        label = labels[scores.mean(axis=0).argmax()] if len(scores) else NOBODY
        self.predictions.append({"source": clip.source, "truth": clip.label, "label": label})

    @property
    def clips(self) -> Counter[tuple[str, str]]:
        return Counter((prediction["truth"], prediction["label"]) for prediction in self.predictions)

    @property
    def frame_accuracy(self) -> float:
        return _accuracy(self.frames)

    @property
    def clip_accuracy(self) -> float:
        return _accuracy(self.clips)

    @property
    def summary(self) -> dict[str, Cell]:
        return {"Clips": self.clip_accuracy, "Frames": self.frame_accuracy}

    def tables(self) -> Tables:
        truths, answers = confusion_labels(self.frames)
        counts: dict[str, Cell] = {"Clips": len(self.predictions), "Frames": self.frames.total()}
        matrix: dict[str, dict[str, Cell]] = {
            f"{row} {truth}": {
                str(column) if answer in truths else answer: self.frames[truth, answer]
                for column, answer in enumerate(answers, 1)
            }
            for row, truth in enumerate(truths, 1)
        }
        return Tables(
            {
                "Accuracy": {"Right": self.summary, "Of": counts},
                "By class": {truth: self._of_class(truth) for truth in truths},
                "Confusion matrix: frames of each class (row) by answer (column)": matrix,
            }
        )

    def to_json(self) -> dict[str, Any]:
        truths, _ = confusion_labels(self.frames)
        return {
            "frame_accuracy": self.frame_accuracy,
            "clip_accuracy": self.clip_accuracy,
            "classes": {truth: self._of_class(truth) for truth in truths},
            "confusion": {
                truth: {a: n for (t, a), n in self.frames.items() if t == truth} for truth in truths
            },
            "predictions": self.predictions,
        }

    def _of_class(self, label: str) -> dict[str, Cell]:
        count, shares = class_scores(self.frames, label)
        clips = [
            prediction["label"] == label for prediction in self.predictions if prediction["truth"] == label
        ]
        return {"frames": count, **shares, "clips": len(clips), "clip_recall": sum(clips) / len(clips)}


def confusion_labels(confusion: Confusion) -> tuple[list[str], list[str]]:
    """Return the truths, and the answers: the truths again, then any others."""
    truths = sorted({truth for truth, _ in confusion})
    return truths, truths + sorted({answer for _, answer in confusion}.difference(truths))


def class_scores(confusion: Confusion, label: str) -> tuple[int, dict[str, float | None]]:
    """Return how often one of the truths occurred, and its recall, precision and F1."""
    right = confusion.get((label, label), 0)
    true = sum(count for (truth, _), count in confusion.items() if truth == label)
    answered = sum(count for (_, answer), count in confusion.items() if answer == label)
    precision = right / answered if answered else None
    return true, {"recall": right / true, "precision": precision, "f1": 2 * right / (true + answered)}


def _accuracy(confusion: Counter[tuple[str, str]]) -> float:
    return sum(count for (truth, answer), count in confusion.items() if truth == answer) / confusion.total()


def calibration_error(confidences: np.ndarray, right: np.ndarray, bins: int = 10) -> float:
    """Return the expected calibration error, over bins of equal width."""
    places = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidences - right)).sum() / len(places))
