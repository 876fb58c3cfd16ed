"""The page of `har eval --report`: scores per class, and what was taken for what."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from har_nodes.training.scores import Confusion, class_scores, confusion_labels
from har_nodes.views.reports.page import Block, Heading, Plot, Table, write_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NUMBERED_CLASSES = 24


def write_scores_report(
    path: Path, title: str, facts: Mapping[str, str], confusions: Mapping[str, Confusion]
) -> None:
    """Write the headline `facts`, then a section for each named confusion, such as "Frames" and "Clips"."""
    blocks: list[Block] = [Table(("Measure", "Value"), facts.items())]
    for unit, confusion in confusions.items():
        if confusion:
            blocks += _section(unit, confusion)
    write_page(path, title, blocks)


def _section(unit: str, confusion: Confusion) -> Iterator[Block]:
    truths, answers = confusion_labels(confusion)
    counts = np.array([[confusion.get((truth, answer), 0) for answer in answers] for truth in truths], float)
    names = [answer or "unknown" for answer in answers]
    columns = ("Class", unit, "Recall", "Precision", "F1")
    rows = [_class_row(name, *class_scores(confusion, x)) for name, x in zip(names, truths, strict=False)]
    yield Heading(unit)
    yield Table(columns, rows, numbers=columns[1:])
    yield "Each row is a true class, and shows in percent what it was taken for."
    height_in = min(12.0, 1.8 + 0.38 * len(truths))
    yield Plot(f"Confusion matrix of {unit.lower()}", partial(_draw_confusion, names, counts), height_in)


def _class_row(name: str, count: int, shares: Mapping[str, float | None]) -> tuple[str, ...]:
    return name, f"{count:,}", *("n/a" if share is None else f"{share:.1%}" for share in shares.values())


def _draw_confusion(names: list[str], counts: np.ndarray, figure: "Figure") -> None:
    shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    axes = figure.subplots()
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100, edgecolors="white")
    axes.set_xticks(np.arange(len(names)) + 0.5, names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(np.arange(len(shares)) + 0.5, names[: len(shares)])
    axes.set(xlabel="answer", ylabel="truth", ylim=(len(shares), 0))
    if len(names) <= _MAX_NUMBERED_CLASSES:
        for row, column in np.argwhere(shares >= 0.5):
            share = shares[row, column]
            color = "white" if share > 55 else "black"
            axes.text(column + 0.5, row + 0.5, f"{share:.0f}", ha="center", va="center", color=color)
