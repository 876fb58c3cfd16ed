"""Why a head chose a label in one frame: each joint's, limb's and object's share of the score."""

import numpy as np

from har_nodes.classifier.head import Head
from har_nodes.classifier.tracks import Features
from har_nodes.records import Evidence, EvidenceKind

MOST_ITEMS = 3
MIN_SHARE = 0.02


class Witness:
    """Splits Eq. (6)'s score for a label, above that of the average frame, over the named groups."""

    def __init__(self, features: Features, head: Head) -> None:
        owners = [(group.kind, group.name) for group in features.groups]
        firsts = [index for index, owner in enumerate(owners) if not index or owner != owners[index - 1]]
        self._owners = [owners[index] for index in firsts]
        self._starts = np.cumsum([0, *(group.size for group in features.groups)])[firsts]
        self._weights = np.ascontiguousarray(head.weights.T)
        # An object is measured from its absence, so that one which is not there is never given as a reason.
        of_joint = [group.kind == EvidenceKind.JOINT for group in features.groups]
        self._baseline = head.mean * np.repeat(of_joint, [group.size for group in features.groups])

    def evidence(self, x: np.ndarray, label_index: int) -> tuple[Evidence, ...]:
        parts = np.add.reduceat((x - self._baseline) * self._weights[label_index], self._starts).tolist()
        favoring = sorted(((part, index) for index, part in enumerate(parts) if part > 0), reverse=True)
        total = sum(part for part, _ in favoring)
        return tuple(
            Evidence(*self._owners[index], part / total)
            for part, index in favoring[:MOST_ITEMS]
            if part >= MIN_SHARE * total
        )
