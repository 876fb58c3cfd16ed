"""The page of `har eval --report`: scores per class, and what was taken for what."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from har_nodes.views.page import Block, Heading, Plot, Table, write_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Confusion = Mapping[tuple[str, str], float]
"""How often each (truth, answer) occurred."""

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
    truths = sorted({truth for truth, _ in confusion})
    answers = truths + sorted({answer for _, answer in confusion}.difference(truths))
    counts = np.array([[confusion.get((truth, answer), 0) for answer in answers] for truth in truths], float)
    names = [answer or "unknown" for answer in answers]
    columns = ("Class", unit, "Recall", "Precision", "F1")
    yield Heading(unit)
    yield Table(columns, _class_rows(names, counts), numbers=columns[1:])
    yield "Each row is a true class, and shows in percent what it was taken for."
    height_in = min(12.0, 1.8 + 0.38 * len(truths))
    yield Plot(f"Confusion matrix of {unit.lower()}", partial(_draw_confusion, names, counts), height_in)


def _class_rows(names: list[str], counts: np.ndarray) -> Iterator[tuple[str, ...]]:
    def percent(part: float, whole: float) -> str:
        return f"{part / whole:.1%}" if whole else "n/a"

    for name, right, true, answered in zip(
        names, counts.diagonal(), counts.sum(1), counts.sum(0), strict=False
    ):
        f1 = percent(2 * right, true + answered)
        yield name, f"{true:,.0f}", percent(right, true), percent(right, answered), f1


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
