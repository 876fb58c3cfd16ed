"""How one person relates to each class of object in one image. What someone else holds is theirs."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from har_nodes.classifier.features.joints import read_joints
from har_nodes.classifier.features.links import Links
from har_nodes.classifier.features.tracks import FrameContext
from har_nodes.records import MAX_COORDINATE, Objects, Skeleton

CUES = ("near", "in_hand", "at_head", "piled", "large", "count")
_REACH_JOINTS = ("head", "left_wrist", "right_wrist", "neck", "pelvis")
# How far from the nearest of those joints, from a wrist and from the head an object's weight falls to 1/e.
_REACHES_M = np.array([0.7, 0.15, 0.15])
_FAR_M = 5.0
# An object's weight falls to 1/e for someone who is this much further from it than another person.
_CLAIM_M = 0.1
# One box rests on another across a gap of this width and height.
_CONTACT_M = np.array([0.0, 0.03])
_FAINT_PROBABILITY = 0.001
_NO_WEIGHT = 1e-9


class _Claims(NamedTuple):
    """How each of P people stands to each of N objects."""

    places: dict[Skeleton, int]
    classes: np.ndarray  # (N,)
    boxes_px: np.ndarray  # (N, 4)
    px_per_m: np.ndarray  # (P,)
    closeness: np.ndarray  # (P, N, 3): near, in hand, at head


def object_cues(context: FrameContext, slots: Mapping[str, int], body: Links) -> np.ndarray:
    """Return (classes, CUES), from pixels: zeros for a class that is absent or out of this person's reach."""
    cues = np.zeros((len(slots), len(CUES)))
    frame, person, objects = context.frame, context.person, context.fresh_objects
    people = tuple(frame.skeletons if person in frame.skeletons else (person, *frame.skeletons))
    claims = objects and _claims(people, frame.joint_names, objects, tuple(slots.items()), body)
    if not claims or claims.px_per_m[place := claims.places[person]] == 0:
        return cues
    theirs = np.flatnonzero(claims.closeness[place, :, 0] > _NO_WEIGHT)
    closeness, classes = claims.closeness[place, theirs], claims.classes[theirs]
    near = closeness[:, :1]
    shapes = _shapes(claims.boxes_px / claims.px_per_m[place], claims.classes, theirs)
    np.maximum.at(cues[:, :-1], classes, np.hstack([closeness, near * shapes]))
    cues[:, -1] = np.log1p(np.bincount(classes, near[:, 0], len(slots)))
    return cues


@lru_cache(maxsize=1)  # Everyone in a frame shares it. Records are compared by identity.
def _claims(
    people: tuple[Skeleton, ...],
    joint_names: tuple[str, ...],
    objects: Objects,
    slots: tuple[tuple[str, int], ...],
    body: Links,
) -> _Claims | None:
    slot_of = dict(slots)
    rows = [
        (slot_of[one.name], one.probability, *one.box_px.tolist())
        for one in objects.objects
        if one.name in slot_of
    ]
    table = np.reshape(rows, (-1, 6))
    table = table[(np.abs(table).max(axis=1) < MAX_COORDINATE) & (table[:, 1] > 0)]
    if not len(table):
        return None
    points, seen = read_joints(people, joint_names, _REACH_JOINTS + body.joints, in_meters=False)
    reach = len(_REACH_JOINTS)
    _, _, px_per_m = body.vectors(points[:, reach:], seen[:, reach:])
    distances_m = _distances_m(table[:, 2:], points[:, :reach], seen[:, :reach], px_per_m)
    remoteness_m = distances_m[..., 0] + np.minimum(distances_m[..., 1], 0.5)
    ownership = np.exp((remoteness_m.min(axis=0) - remoteness_m) / _CLAIM_M)
    weights = np.sqrt(np.minimum(table[:, 1], 1)) * ownership
    closeness = weights[..., None] * np.exp(-((distances_m / _REACHES_M) ** 2))
    places = {person: place for place, person in enumerate(people)}
    return _Claims(places, table[:, 0].astype(int), table[:, 2:], px_per_m, closeness)


def _distances_m(boxes: np.ndarray, points: np.ndarray, seen: np.ndarray, px_per_m: np.ndarray) -> np.ndarray:
    """Return (people, objects, 3): from each box's edge to the nearest joint, a wrist and the head."""
    x, y = points.T[..., None]  # Each (joints, people, 1): NumPy is slow along short last axes.
    left, top, right, bottom = boxes.T
    squares_px = (x.clip(left, right) - x) ** 2 + (y.clip(top, bottom) - y) ** 2
    gaps_m = np.sqrt(squares_px) / (px_per_m[:, None] + 1e-9)
    gaps_m = np.where(seen.T[..., None], np.minimum(gaps_m, _FAR_M), _FAR_M)
    return np.stack([gaps_m.min(axis=0), gaps_m[1:3].min(axis=0), gaps_m[0]], axis=2)


def _shapes(boxes_m: np.ndarray, classes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return (chosen, 2): how much of each lies on another of its class, and its width plus height."""
    starts, ends = boxes_m[:, :2], boxes_m[:, 2:]
    sizes = np.maximum(ends[chosen] - starts[chosen], 1e-3)
    rows, others = np.nonzero(
        (classes[chosen, None] == classes) & (chosen[:, None] != np.arange(len(classes)))
    )
    own = chosen[rows]
    shared = np.minimum(ends[own], ends[others]) - np.maximum(starts[own], starts[others]) + _CONTACT_M
    covered = np.zeros(len(chosen))
    np.maximum.at(covered, rows, (shared / sizes[rows]).clip(0, 1).prod(axis=1))
    return np.stack([np.sqrt(covered), np.minimum(sizes.sum(axis=1), 2)], axis=1)


def scene_cues(objects: Objects | None, class_names: tuple[str, ...]) -> np.ndarray | None:
    """Return the logarithm of each class's best score in the image, if it is from a detector of these.

    A phone in a hand is seldom detected, but it raises its class's faint score.
    """
    if objects is None or not class_names or objects.class_names != class_names:
        return None
    scores = objects.class_probabilities
    if len(scores) != len(class_names) or not ((scores >= 0) & (scores <= 1)).all():
        return None
    return np.log1p(scores / _FAINT_PROBABILITY)
