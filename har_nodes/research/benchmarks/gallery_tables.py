"""The paper's Tables 1 and 2, and how often the gallery names and rejects rightly."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from har_nodes.markdown import markdown_table
from har_nodes.research.benchmarks.gallery_scores import (
    DISTANCES,
    GAINS_BGR,
    PhotoAnswers,
    SetScores,
    describe_photo,
    score_set,
)
from har_nodes.research.datasets.object_views import read_views, view_archives


@dataclass(frozen=True)
class GalleryReport:
    sets: dict[str, SetScores]

    def markdown(self) -> str:
        sets = self.sets.items()
        overall = [(name, *_overall(scores.trials).values()) for name, scores in sets]
        errors = [(name, kind, *row.values()) for name, scores in sets for kind, row in scores.errors.items()]
        objects = [
            (name, truth, *row.values())
            for name, scores in sets
            for truth, row in _per_object(scores.trials).items()
        ]
        tables = (
            _table(
                "Five views enrolled, the others tested",
                ("Set", "Named", "Never enrolled, rejected", *GAINS_BGR),
                overall,
            ),
            _table("Table 1: error of the nearest neighbor", ("Set", "Histogram", *DISTANCES), errors),
            _table(
                "Table 2: each object",
                ("Set", "Object", "Precision", "Recall", "Specificity", "Accuracy"),
                objects,
            ),
        )
        return "\n\n".join(tables)

    def to_json(self) -> dict[str, Any]:
        trials = [trial for scores in self.sets.values() for trial in scores.trials]
        accuracy = _overall(trials)["named"]
        return {
            "frame_accuracy": accuracy,
            "clip_accuracy": accuracy,
            "sets": {
                name: {
                    **_overall(scores.trials),
                    "errors": scores.errors,
                    "objects": _per_object(scores.trials),
                }
                for name, scores in self.sets.items()
            },
            "predictions": [
                {"source": each.source, "truth": each.truth, "label": each.label} for each in trials
            ],
        }


def evaluate_object_views(folder: Path) -> GalleryReport:
    """Score each archive in `folder` on its own, with the gallery's default settings."""
    sets = {}
    for archive in view_archives(folder):
        photos = tqdm(read_views(archive), archive.stem, unit="photo", leave=False, disable=None)
        sets[archive.stem] = score_set([describe_photo(photo) for photo in photos])
    return GalleryReport(sets)


def _overall(trials: Sequence[PhotoAnswers]) -> dict[str, float]:
    return {
        "named": _share([each.label == each.truth for each in trials]),
        "rejected": _share([not each.label_if_never_enrolled for each in trials]),
        **{
            change: _share([each.changed_labels[change] == each.truth for each in trials])
            for change in GAINS_BGR
        },
    }


def _per_object(trials: Sequence[PhotoAnswers]) -> dict[str, dict[str, float]]:
    truths, labels = np.array([(each.truth, each.label) for each in trials]).T
    return {
        name: {
            "precision": _share(truths[labels == name] == name),
            "recall": _share(labels[truths == name] == name),
            "specificity": _share(labels[truths != name] != name),
            "accuracy": _share((labels == name) == (truths == name)),
        }
        for name in dict.fromkeys(each.truth for each in trials)
    }


def _share(outcomes: Sequence[bool] | np.ndarray) -> float:
    return float(np.sum(outcomes) / max(len(outcomes), 1))


def _table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    return f"### {title}\n\n{markdown_table(columns, rows)}"
