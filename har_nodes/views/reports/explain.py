"""The page of `har explain --report`: the paper's Fig. 7 and 8, and joint importance on a skeleton."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from har_nodes.classifier.importance import Importance, Share
from har_nodes.classifier.model import Model
from har_nodes.records import EvidenceKind
from har_nodes.views.explain_text import NO_WEIGHT, model_facts, percent, phrase_rows
from har_nodes.views.reports.explain_skeleton import draw_skeleton
from har_nodes.views.reports.page import Block, Heading, Plot, Table, write_page

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BARS = 6
_JOINT_BARS = 20
_OBJECTS_IN_A_ROW = 2
_LONGEST_NAME = 28
_FOR_COLOR, _AGAINST_COLOR = "#2b7bba", "#c9ced4"


def write_explanation(path: Path, title: str, model: Model) -> None:
    write_page(path, title, _blocks(model))


def _blocks(model: Model) -> Iterator[Block]:
    activities = Importance(model.features, model.activity)
    yield (
        "The model has one block of weights for each activity and each joint, limb, object or phrase. "
        "Every percentage here is a share of those blocks' norms, on standardized features."
    )
    yield Table(("Measure", "Value"), model_facts(model, activities).items())
    yield Heading("Joints")
    yield (
        "Over all activities. A joint's area is its share of the pose weights, and a hollow one has none. "
        "The joints of a limb share its weight equally."
    )
    yield Plot("Joint importance over all activities", partial(_draw_joints, activities), 4.2)
    yield Heading("What matters to each activity")
    yield f"The {_BARS} largest cues of each kind. A gray object lowers the score when it is there."
    yield from _label_plots(activities)
    if phrases := phrase_rows(activities):
        yield Heading("What each activity looks like")
        yield "The embedding is how the encoder describes a person. Its weights lie nearest to these phrases."
        yield Table(("Activity", "Nearest phrases"), phrases.items())
    if activities.objects:
        yield Heading("What each object says")
        yield "How an object's weight is shared among the activities: blue speaks for one, and gray against."
        yield from _object_plots(activities)


def _label_plots(importance: Importance) -> Iterator[Plot]:
    for label in importance.labels:
        yield Plot(f"What matters to {label}", partial(_draw_label, importance, label), 2.2)


def _object_plots(importance: Importance) -> Iterator[Block]:
    used = importance.object_shares()
    for first in range(0, len(used), _OBJECTS_IN_A_ROW):
        row = used[first : first + _OBJECTS_IN_A_ROW]
        description = f"Activities by weight for {' and '.join(one.name for one in row)}"
        yield Plot(description, partial(_draw_objects, importance, row), 1.9)
    if unused := sorted(set(importance.objects) - {one.name for one in used}):
        yield f"With no weight: {', '.join(unused)}."


def _draw_joints(importance: Importance, figure: "Figure") -> None:
    body, bars = figure.subplots(1, 2)
    shares = importance.joint_shares()
    draw_skeleton(body, importance.joints, shares, size_pt=24)
    _draw_bars(bars, shares, _JOINT_BARS, shares)


def _draw_label(importance: Importance, label: str, figure: "Figure") -> None:
    kinds = {"Pose": EvidenceKind.JOINT, "Objects and looks": EvidenceKind.OBJECT}
    figure.suptitle(label, x=0.0, ha="left", fontweight="bold")
    body, *panels = figure.subplots(1, 3, gridspec_kw={"width_ratios": (2, 3, 3)})
    draw_skeleton(body, importance.joints, importance.joint_shares(label), size_pt=13)
    for axes, (title, kind) in zip(panels, kinds.items(), strict=True):
        if kind in importance.kinds:
            axes.set_title(title, fontsize=10)
            _draw_bars(axes, importance.cues(label, kind), _BARS, importance.cues(label))
        else:
            axes.set_axis_off()


def _draw_objects(importance: Importance, objects: Sequence[Share], figure: "Figure") -> None:
    for place, (name, share, _) in enumerate(objects, 1):
        axes, shares = figure.add_subplot(1, _OBJECTS_IN_A_ROW, place), importance.says(name)
        axes.set_title(f"{_short(name)} ({share:.1%} of all weight)", fontweight="bold", fontsize=10)
        _draw_bars(axes, shares, _BARS, shares)


def _draw_bars(axes: "Axes", shares: Sequence[Share], most: int, scaled_to: Sequence[Share]) -> None:
    shown = shares[:most]
    colors = [_AGAINST_COLOR if one.against else _FOR_COLOR for one in shown]
    bars = axes.barh(range(len(shown)), [one.share for one in shown], color=colors)
    axes.bar_label(bars, [percent(one.share) + " against" * one.against for one in shown], padding=3)
    axes.set_yticks(range(len(shown)), [_short(one.name) for one in shown])
    axes.set(xticks=[], xlim=(0, 1.5 * scaled_to[0].share if scaled_to else 1), ylim=(most - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.set_frame_on(False)
    if not shown:
        axes.text(0, 0, NO_WEIGHT, va="center", color="gray")


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
