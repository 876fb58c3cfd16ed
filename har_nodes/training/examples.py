"""A few hundred means of training rows, kept in a model so that a lesson can be tried on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.head import Head
from har_nodes.classifier.statistics import Statistics

# No example is one picture's own row.
_LEAST_ROWS = 3
_DRAWS = 600


class Examples(NamedTuple):
    x: np.ndarray  # (N, d)
    labels: np.ndarray  # (N,)

    def at(self, rows: np.ndarray) -> Examples:
        return Examples(self.x[rows], self.labels[rows])

    @classmethod
    def joined(cls, parts: Sequence[Examples]) -> Examples:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def spaced(total: int, most: int) -> np.ndarray:
    """Return at most `most` indices, evenly spread over `total`."""
    count = min(total, most)
    return ((np.arange(count) + 0.5) * total / max(count, 1)).astype(int)


def local_means(rows: Examples, scales: np.ndarray, most: int) -> Examples:
    """Return the means around evenly spaced rows, each of the nearest few of its label.

    The centers of clusters would lie deep inside their labels, where a lesson does harm last.
    """
    means = [rows.at(np.zeros(0, int))]
    for label in dict.fromkeys(rows.labels.tolist()):
        x = rows.x[rows.labels == label]
        count = min(len(x), math.ceil(most * len(x) / len(rows.x))) * (len(x) >= _LEAST_ROWS)
        scaled = (x - x.mean(axis=0)) * scales
        distances = np.square(scaled).sum(axis=1) - 2 * scaled[spaced(len(x), count)] @ scaled.T
        nearest = distances.argsort(axis=1)[:, :_LEAST_ROWS]
        means.append(Examples(x[nearest].mean(axis=1), np.full(count, label)))
    return Examples.joined(means)


def with_examples(head: Head, examples: Examples, footage: int = 0) -> Head:
    """Keep them beside the statistics, at a byte for each feature. The first `footage` are home video."""
    if not len(examples.x):
        return head
    offsets = examples.x - head.mean
    steps = np.abs(offsets).max(axis=0).clip(1e-12) / 127
    arrays = {
        "example_rows": (offsets / steps).round().astype(np.int8),
        "example_footage": np.array(footage),
        "example_steps": steps.astype(np.float32),
        "example_labels": np.array([head.labels.index(label) for label in examples.labels]),
    }
    return replace(head, stored_statistics={**head.stored_statistics, **arrays})


def footage_count(head: Head) -> int:
    return int(head.stored_statistics.get("example_footage", 0))


def examples_of(head: Head, statistics: Statistics) -> Examples:
    """A model of format 1 kept none. It gets draws around each label's mean, with the labels' own spread."""
    stored = head.stored_statistics
    if "example_rows" in stored:
        x = stored["example_rows"] * stored["example_steps"] + head.mean
        return Examples(x, np.array(head.labels)[stored["example_labels"]])
    gram, means = statistics.gram, statistics.class_means
    variances, axes = np.linalg.eigh((gram.xx - gram.xy @ means) / gram.weight)
    draws = np.random.RandomState(0).normal(size=(_DRAWS, len(axes))) * np.sqrt(variances.clip(0)) @ axes.T
    indices = np.arange(_DRAWS) % len(means)
    return Examples((means[indices] + draws).astype(np.float32), np.array(statistics.labels)[indices])
