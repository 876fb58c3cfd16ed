"""Any tracker's named joints, read as the joints that a model knows."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from har_nodes.body import FACE, SIDES, joint_name
from har_nodes.errors import HarError
from har_nodes.records import MAX_COORDINATE, SEEN, Skeleton

# Each joint is the mean of those that are seen in the first of its sources that the tracker has.
SOURCES: dict[str, tuple[tuple[str, ...], ...]] = {
    "head": (("head",), FACE),
    "neck": (("left_shoulder", "right_shoulder"), ("neck",), ("shoulder_center",), ("spine_shoulder",)),
    "pelvis": (("left_hip", "right_hip"), ("pelvis",), ("hip_center",), ("spine_base",)),
    "torso": (("torso",), ("spine",), ("left_shoulder", "right_shoulder", "left_hip", "right_hip")),
    **{f"{side}_wrist": ((f"{side}_wrist",), (f"{side}_hand",)) for side in SIDES},
    **{f"{side}_ankle": ((f"{side}_ankle",), (f"{side}_foot",)) for side in SIDES},
}


def sources(joint: str, names: Sequence[str]) -> list[str]:
    """Return those of a tracker's `names` that give `joint`; none if it has no such joint."""
    offered = ([name for name in source if name in names] for source in SOURCES.get(joint, ((joint,),)))
    return next(filter(None, offered), [])


@lru_cache(maxsize=16)
def _membership(joints: tuple[str, ...], tracker_names: tuple[str, ...]) -> np.ndarray:
    """Return (joints, tracker's joints): 1 where the second goes into the first."""
    names = [joint_name(name) for name in tracker_names]
    found = [sources(joint, names) for joint in joints]
    return np.array([[name in source for name in names] for source in found], float).reshape(len(joints), -1)


def lacking(joints: tuple[str, ...], tracker_names: tuple[str, ...]) -> list[str]:
    """Return the few `joints` that a tracker does not have, or refuse one that lacks half of the body."""
    had = _membership(joints, tracker_names).any(axis=1)
    absent = [joint for joint, found in zip(joints, had, strict=True) if not found]
    if 2 * len(absent) > len(joints):
        raise HarError(
            f"the model cannot read a skeleton of {', '.join(tracker_names) or 'no joints'}: it needs "
            f"{', '.join(absent)}. Use those names, or train a model on this tracker's recordings"
        )
    return absent


def read_joints(
    people: Sequence[Skeleton], tracker_names: tuple[str, ...], joints: tuple[str, ...], in_meters: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points (N, J, 2 or 3) of `joints` in N skeletons, and which were seen (N, J)."""
    points = np.full((len(people), len(tracker_names), 3 if in_meters else 2), np.nan)
    confidences = np.ones(points.shape[:2])
    for index, person in enumerate(people):
        given = person.joints_m if in_meters else person.joints_px
        if len(given) == len(tracker_names):
            points[index] = given
        if len(person.joint_confidences) == len(tracker_names):
            confidences[index] = person.joint_confidences
    seen = ((confidences >= SEEN) & (np.abs(points).max(axis=2) < MAX_COORDINATE))[..., None]
    membership = _membership(joints, tracker_names)
    counts = membership @ seen
    return membership @ np.where(seen, points, 0.0) / np.maximum(counts, 1.0), counts[..., 0] > 0
