"""Which joints to draw and to highlight, in any tracker's joint set."""

from functools import lru_cache

import numpy as np

from har_nodes.body import joint_name
from har_nodes.classifier.features.gestures import GESTURES
from har_nodes.classifier.features.joints import sources
from har_nodes.records import SEEN, Evidence, EvidenceKind, Skeleton

_LIMBS = {
    **dict.fromkeys(GESTURES, ("wrist", "hand")),
    "arm": ("elbow", "wrist", "hand"),
    "leg": ("knee", "ankle", "foot"),
    "head": ("head", "nose"),
    "upper_body": ("head", "nose", "shoulder", "elbow", "wrist", "hand"),
}


def seen_joints(skeleton: Skeleton, joints: np.ndarray, count: int) -> np.ndarray:
    """Return `joints`, the skeleton's pixels or meters, as `count` rows with NaN for each unseen one."""
    if len(joints) != count:
        return np.full((count, joints.shape[-1]), np.nan)
    if len(skeleton.joint_confidences) != count:
        return joints
    return np.where(skeleton.joint_confidences[:, None] >= SEEN, joints, np.nan)


def joints_of(evidence: Evidence, joint_names: tuple[str, ...]) -> list[int]:
    """Return the joints that a piece of evidence names: one joint, a part on both sides, or a limb."""
    return _joints_named(evidence.name, joint_names) if evidence.kind == EvidenceKind.JOINT else []


@lru_cache(maxsize=256)
def _joints_named(name: str, joint_names: tuple[str, ...]) -> list[int]:
    names = [joint_name(name) for name in joint_names]
    parts = _LIMBS.get(name.removesuffix("s"), (name,))
    wanted = {f"{side}{part}" for side in ("", "left_", "right_") for part in parts}.intersection(names)
    return [names.index(joint) for joint in sorted(wanted) or sources(name, names)]
