"""Joint importance on a standing figure, for any joint set."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from har_nodes.body import FACE, bones
from har_nodes.classifier.importance import Share
from har_nodes.records import COCO_JOINTS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In meters, of someone who faces the reader.
_MIDDLE = {
    **{"head": 1.72, "nose": 1.62, "torso": 1.17, "spine": 1.12, "spine_mid": 1.17},
    **dict.fromkeys(("neck", "shoulder_center", "spine_shoulder"), 1.42),
    **dict.fromkeys(("pelvis", "hip_center", "spine_base"), 0.92),
}
_LEFT = {
    **{"eye": (0.07, 1.74), "ear": (0.18, 1.67), "shoulder": (0.22, 1.42), "elbow": (0.36, 1.16)},
    **{"wrist": (0.44, 0.92), "hand": (0.48, 0.77), "hip": (0.14, 0.92), "knee": (0.17, 0.52)},
    **{"ankle": (0.18, 0.14), "foot": (0.28, 0.02)},
}
_PLACES = {
    **{name: (0.0, height) for name, height in _MIDDLE.items()},
    **{f"left_{part}": (x, y) for part, (x, y) in _LEFT.items()},
    **{f"right_{part}": (-x, y) for part, (x, y) in _LEFT.items()},
}
_OTHERS_IN_A_COLUMN = 12
_BONE_COLOR = "#b0b8c1"


def joint_places(joints: Sequence[str]) -> np.ndarray:
    """Return (J, 2). Joints that have no known place on the body stand in columns beside it."""
    places = dict(_PLACES)
    for index, name in enumerate(name for name in joints if name not in _PLACES):
        column, row = divmod(index, _OTHERS_IN_A_COLUMN)
        places[name] = (0.8 + 0.8 * column, 1.74 - 0.155 * row)
    return np.array([places[name] for name in joints]).reshape(-1, 2)


def draw_skeleton(axes: "Axes", joints: Sequence[str], shares: Sequence[Share], size_pt: float) -> None:
    """A joint's area is its share, up to `size_pt` across for the largest. One with no weight is hollow."""
    from matplotlib import colormaps

    on_body = [name for name in joints if name in _PLACES]
    if on_body:
        _draw_outline(axes, on_body)
    by_name = {name: share / shares[0].share for name, share, _ in shares}
    places, values = joint_places(joints), np.array([by_name.get(name, 0.0) for name in joints])
    fills = np.where(values[:, None] > 0, colormaps["YlOrRd"](0.25 + 0.75 * values), 1.0)
    axes.scatter(
        places[:, 0], places[:, 1], np.maximum(size_pt**2 * values, 14), fills, edgecolors=_BONE_COLOR
    )
    for name, (x, y) in zip(joints, places, strict=True):
        if name not in _PLACES:
            axes.text(x + 0.1, y, name, va="center", fontsize=0.4 * size_pt, clip_on=True)
    right = places[:, 0].max(initial=0.0) + 0.7 if len(on_body) < len(joints) else 0.65
    axes.set(xlim=(-0.65 if on_body else 0.65, right), ylim=(-0.12, 1.9), aspect="equal")
    axes.set_axis_off()


def _draw_outline(axes: "Axes", joints: Sequence[str]) -> None:
    """Draw a whole body, so that a set of a few joints can be read too."""
    limbs = [name for name in COCO_JOINTS if name not in FACE]
    head = ("neck", "head") if "head" in joints or "nose" not in joints else ()
    outline = tuple(dict.fromkeys((*joints, *limbs, *head)))
    axes.plot(*joint_places(outline)[bones(outline)].T, color=_BONE_COLOR, linewidth=2, zorder=1)
    for x, side in (-0.5, "R"), (0.5, "L"):
        axes.text(x, 1.5, side, ha="center", color="gray", fontsize=8)
