"""The human body: its joints' names, its bones, and their lengths in an adult."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from har_nodes.names import canonical_name

SIDES = ("left", "right")
COCO_JOINTS = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in SIDES
    ),
)
FACE = COCO_JOINTS[:5]
TORSO = [COCO_JOINTS.index(f"{side}_{part}") for part in ("shoulder", "hip") for side in SIDES]

# Typical adult lengths between COCO joints.
BONES_M = {
    ("left_ear", "right_ear"): 0.15,
    ("left_shoulder", "right_shoulder"): 0.34,
    **{
        (f"{side}_{start}", f"{side}_{end}"): length_m
        for side in SIDES
        for start, end, length_m in (
            ("eye", "ear", 0.085),
            ("shoulder", "hip", 0.50),
            ("shoulder", "elbow", 0.29),
            ("elbow", "wrist", 0.25),
            ("hip", "knee", 0.41),
            ("knee", "ankle", 0.40),
        )
    },
}
_CHAINS = (
    ("left_ear", "left_eye", "nose", "right_eye", "right_ear"),
    ("head", "neck", "shoulder_center", "torso", "spine", "hip_center"),
    ("left_shoulder", "right_shoulder"),
    ("left_hip", "right_hip"),
    *(
        tuple(f"{side}_{part}" for part in chain)
        for side in ("left", "right")
        for chain in (("shoulder", "elbow", "wrist", "hand"), ("shoulder", "hip", "knee", "ankle", "foot"))
    ),
)


class Link(NamedTuple):
    """The vector from one joint to another. A bone has an adult's length; other links have 0."""

    start: str
    end: str
    length_m: float = 0.0


# The classifier's view of one side, for any tracker. Its lengths are between the joints that it derives.
LEFT_LINKS = (
    Link("pelvis", "neck", 0.48),
    Link("neck", "head", 0.21),
    Link("left_ear", "nose", 0.12),
    Link("right_eye", "left_eye", 0.065),
    Link("right_shoulder", "left_shoulder", 0.33),
    Link("left_shoulder", "left_elbow", 0.28),
    Link("left_elbow", "left_wrist", 0.26),
    Link("head", "left_wrist"),
    Link("left_ear", "left_wrist"),
    Link("neck", "left_wrist"),
    Link("right_wrist", "left_wrist"),
    Link("right_hip", "left_hip", 0.2),
    Link("left_hip", "left_knee", 0.41),
    Link("left_knee", "left_ankle", 0.39),
    Link("right_ankle", "left_ankle"),
)


@lru_cache(maxsize=8)
def bones(joint_names: tuple[str, ...]) -> np.ndarray:
    """Return (B, 2) indices into `joint_names`. A joint that the set lacks is stepped over."""
    index = {joint_name(name): place for place, name in enumerate(joint_names)}
    pairs = [pair for chain in _CHAINS for pair in pairwise(index[name] for name in chain if name in index)]
    return np.array(pairs, int).reshape(-1, 2)


def joint_name(text: str) -> str:
    """Return the one spelling of a joint: "ShoulderLeft" and "L_shoulder" are `left_shoulder`."""
    words = canonical_name(re.sub(r"(?<=[a-zLR])(?=[A-Z][a-z])", "_", text)).split("_")
    words = [{"l": "left", "r": "right", "centre": "center"}.get(word, word) for word in words]
    return "_".join(sorted(words, key=lambda word: word not in SIDES))


def other_side(joint: str) -> str:
    side, _, part = joint.partition("_")
    return f"{SIDES[side == 'left']}_{part}" if side in SIDES else joint


def part(joint: str) -> str:
    """Return a joint's name without its side."""
    side, _, rest = joint.partition("_")
    return rest if side in SIDES else joint
