"""The paper's Tables 1 and 2, and how often the gallery names and rejects rightly."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.research.benchmarks.gallery_scores import (
    GAINS_BGR,
    PhotoAnswers,
    describe_photo,
    score_set,
)
from har_nodes.research.datasets.object_views import read_views, view_archives
from har_nodes.training.tables import Tables


def evaluate_object_views(folder: Path, weights: Path | None = None) -> tuple[Tables, dict[str, Any]]:
    """Score each archive in `folder` on its own: by colors, and with the encoder too given `weights`."""
    sets, encoder = {}, CounterEncoder(weights, RuntimeSettings()) if weights else None
    for archive in view_archives(folder):
        photos = tqdm(read_views(archive), archive.stem, unit="photo", leave=False, disable=None)
        sets[archive.stem] = score_set([describe_photo(photo, encoder) for photo in photos])
    tables = {
        "Five views enrolled, the others tested": {name: _overall(x.trials) for name, x in sets.items()},
        "Table 1: error of the nearest neighbor": {
            f"{name}: {kind}": row for name, x in sets.items() for kind, row in x.errors.items()
        },
        "Table 2: each object": {
            f"{name}: {truth}": row
            for name, x in sets.items()
            for truth, row in _per_object(x.trials).items()
        },
    }
    trials = [trial for scores in sets.values() for trial in scores.trials]
    predictions = [{"source": each.source, "truth": each.truth, "label": each.label} for each in trials]
    accuracy = _overall(trials)["Named"]
    return Tables(tables), {"frame_accuracy": accuracy, "clip_accuracy": accuracy, "predictions": predictions}


def _overall(trials: Sequence[PhotoAnswers]) -> dict[str, float]:
    return {
        "Named": _share([each.label == each.truth for each in trials]),
        "Never enrolled, rejected": _share([not each.label_if_never_enrolled for each in trials]),
        **{
            change: _share([each.changed_labels[change] == each.truth for each in trials])
            for change in GAINS_BGR
        },
    }


def _per_object(trials: Sequence[PhotoAnswers]) -> dict[str, dict[str, float]]:
    truths, labels = np.array([(each.truth, each.label) for each in trials]).T
    return {
        name: {
            "Precision": _share(truths[labels == name] == name),
            "Recall": _share(labels[truths == name] == name),
            "Specificity": _share(labels[truths != name] != name),
            "Accuracy": _share((labels == name) == (truths == name)),
        }
        for name in dict.fromkeys(each.truth for each in trials)
    }


def _share(outcomes: Sequence[bool] | np.ndarray) -> float:
    return float(np.sum(outcomes) / max(len(outcomes), 1))
