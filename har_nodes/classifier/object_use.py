"""How one person relates to each class of object in one image. An object that someone else holds is theirs."""

from collections.abc import Mapping

import numpy as np

from har_nodes.classifier.body import Body
from har_nodes.classifier.joints import MAX_COORDINATE, read_joints
from har_nodes.classifier.tracks import Sighting

CUES = (
    "near",
    "in_hand",
    "at_head",
    "count",
    "below_head",
    "beside_head",
    "piled",
    "on_other",
    "wide",
    "large",
)
_REACH_JOINTS = ("head", "left_wrist", "right_wrist", "neck", "pelvis")
# How far from the nearest joint, from a wrist and from the head an object's weight falls to 1/e.
_NEAR_M, _IN_HAND_M, _AT_HEAD_M = 0.7, 0.15, 0.15
_FAR_M = 100.0


def object_cues(sighting: Sighting, slots: Mapping[str, int], body: Body) -> np.ndarray:
    """Return (classes, CUES), from pixels: zeros for a class that is absent or out of this person's reach."""
    cues = np.zeros((len(slots), len(CUES)))
    frame, person, objects = sighting
    found = [
        one
        for one in (objects.objects if objects else ())
        if one.name in slots and 0 < one.probability <= 1 and np.abs(one.box_px).max() < MAX_COORDINATE
    ]
    if not found:
        return cues
    people = [person, *(other for other in frame.skeletons if other is not person)]
    _, _, px_per_m = body.vectors(*read_joints(people, frame.joint_names, body.joints, False))
    if px_per_m[0] == 0:
        return cues
    points, seen = read_joints(people, frame.joint_names, _REACH_JOINTS, False)
    boxes = np.array([one.box_px for one in found], float)[:, None]
    outside = np.maximum(np.maximum(boxes[..., :2] - points[:, None], points[:, None] - boxes[..., 2:]), 0)
    gaps_m = np.hypot(outside[..., 0], outside[..., 1]) / np.maximum(px_per_m, 1e-6)[:, None, None]
    gaps_m = np.where(seen[:, None], np.minimum(gaps_m, _FAR_M), _FAR_M)  # (people, objects, joints)
    nearest_m, hand_m = gaps_m.min(axis=2), gaps_m[..., 1:3].min(axis=2)
    claims = np.exp(-np.minimum(nearest_m + np.minimum(hand_m, 0.5), 5.0) / 0.1)
    weights = np.array([one.probability for one in found]) * claims[0] / claims.max(axis=0)
    near = weights * np.exp(-((nearest_m[0] / _NEAR_M) ** 2))
    in_hand = weights * np.exp(-((hand_m[0] / _IN_HAND_M) ** 2))
    at_head = weights * np.exp(-((gaps_m[0, :, 0] / _AT_HEAD_M) ** 2))

    boxes = boxes[:, 0] / px_per_m[0]
    sizes = np.maximum(boxes[:, 2:] - boxes[:, :2], 1e-3)
    offsets = ((boxes[:, :2] + boxes[:, 2:]) / 2 - points[0, 0] / px_per_m[0]) * seen[0, 0]
    classes = np.array([slots[one.name] for one in found])
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    covered = np.clip((shared + [0, 0.03]) / sizes[:, None], 0, 1).prod(axis=2)
    np.fill_diagonal(covered, 0)
    alike = classes[:, None] == classes
    each = np.stack(
        [
            *(near, in_hand, at_head, near),
            in_hand * np.clip(offsets[:, 1], -1, 1),
            in_hand * np.minimum(np.abs(offsets[:, 0]), 1),
            near * np.sqrt((covered * alike).max(axis=1)),
            near * (covered * ~alike).max(axis=1),
            near * sizes[:, 0] / sizes.sum(axis=1),
            near * np.minimum(sizes.sum(axis=1), 2),
        ],
        axis=1,
    )
    np.maximum.at(cues, classes, each)
    cues[:, 3] = np.log1p(np.bincount(classes, near, len(slots)))
    return cues
