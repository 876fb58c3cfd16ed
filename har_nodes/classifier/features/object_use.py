"""How one person relates to each class of object in one image. What someone else holds is theirs."""

from collections.abc import Mapping

import numpy as np

from har_nodes.classifier.features.joints import read_joints
from har_nodes.classifier.features.links import Links
from har_nodes.classifier.features.tracks import FrameContext
from har_nodes.records import MAX_COORDINATE, Objects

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


def object_cues(context: FrameContext, slots: Mapping[str, int], body: Links) -> np.ndarray:
    """Return (classes, CUES), from pixels: zeros for a class that is absent or out of this person's reach."""
    cues = np.zeros((len(slots), len(CUES)))
    frame, person, objects = context.frame, context.person, context.fresh_objects
    found = [one for one in (objects.objects if objects else ()) if one.name in slots]
    if not found:
        return cues
    table = np.array([(slots[one.name], one.probability, *one.box_px.tolist()) for one in found])
    table = table[(np.abs(table).max(axis=1) < MAX_COORDINATE) & (table[:, 1] > 0)]
    classes, boxes_px = table[:, 0].astype(int), table[:, 2:]
    people = [person, *(other for other in frame.skeletons if other is not person)]
    points, seen = read_joints(people, frame.joint_names, _REACH_JOINTS + body.joints, in_meters=False)
    reach = len(_REACH_JOINTS)
    _, _, px_per_m = body.vectors(points[:, reach:], seen[:, reach:])
    if px_per_m[0] == 0 or not len(table):
        return cues

    distances_m = _distances_m(boxes_px, points[:, :reach], seen[:, :reach], px_per_m)
    remoteness_m = distances_m[..., 0] + np.minimum(distances_m[..., 1], 0.5)
    ownership = np.exp((remoteness_m.min(axis=0) - remoteness_m[0]) / _CLAIM_M)
    weights = np.sqrt(np.minimum(table[:, 1], 1)) * ownership
    closeness = weights[:, None] * np.exp(-((distances_m[0] / _REACHES_M) ** 2))
    near = closeness[:, :1]
    np.maximum.at(
        cues[:, :-1], classes, np.hstack([closeness, near * _shapes(boxes_px / px_per_m[0], classes)])
    )
    cues[:, -1] = np.log1p(np.bincount(classes, near[:, 0], len(slots)))
    return cues


def _distances_m(boxes: np.ndarray, points: np.ndarray, seen: np.ndarray, px_per_m: np.ndarray) -> np.ndarray:
    """Return (people, objects, 3): from each box's edge to the nearest joint, a wrist and the head."""
    outside = np.maximum(boxes[:, None, :2] - points[:, None], points[:, None] - boxes[:, None, 2:]).clip(0)
    gaps_m = np.hypot(outside[..., 0], outside[..., 1]) / (px_per_m[:, None, None] + 1e-9)
    gaps_m = np.where(seen[:, None], np.minimum(gaps_m, _FAR_M), _FAR_M)
    return np.stack([gaps_m.min(axis=2), gaps_m[..., 1:3].min(axis=2), gaps_m[..., 0]], axis=2)


def _shapes(boxes_m: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return (objects, 2): how much of each lies on another of its class, and its width plus height."""
    starts, ends = boxes_m[:, :2], boxes_m[:, 2:]
    sizes = np.maximum(ends - starts, 1e-3)
    shared = np.minimum(ends[:, None], ends) - np.maximum(starts[:, None], starts) + _CONTACT_M
    covered = (shared / sizes[:, None]).clip(0, 1).prod(axis=2) * (classes[:, None] == classes)
    np.fill_diagonal(covered, 0)
    return np.stack([np.sqrt(covered.max(axis=1)), np.minimum(sizes.sum(axis=1), 2)], axis=1)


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
