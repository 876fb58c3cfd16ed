"""Why a head chose a label in one frame: each joint's, limb's and object's share of the score."""

from collections.abc import Iterator

import numpy as np

from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.classifier.features.looks import AGE
from har_nodes.classifier.features.tracks import Features, Group, columns_of
from har_nodes.classifier.head import Head
from har_nodes.records import Evidence, EvidenceKind

MOST_ITEMS = 3
MIN_SHARE = 0.02
# What the parts of `appearance` describe, by network: yolo11n-pose. Any other's vector stays one piece.
APPEARANCE_PARTS = {"869e83fcdffd": {"hands_appearance": 128, "head_appearance": 128, "body_appearance": 384}}


class EvidenceSplitter:
    """Splits Eq. (6)'s score for a label, above that of the average frame, over the named groups.

    An object class that scores higher in `scene` than usual is given that part, however faintly it was seen.
    """

    def __init__(self, features: Features, head: Head) -> None:
        groups = list(_split_appearance(features))
        owners = [(group.kind, group.name) for group in groups]
        firsts = [index for index, owner in enumerate(owners) if not index or owner != owners[index - 1]]
        self._owners = [owners[index] for index in firsts]
        self._starts = np.cumsum([0, *(group.size for group in groups)])[firsts]
        self._weights = np.ascontiguousarray(head.weights.T * ~columns_of(features, AGE))
        # An object is measured from its absence, so that one which is not there is never given as a reason.
        of_joint = [group.kind == EvidenceKind.JOINT for group in groups]
        self._baseline = head.mean * np.repeat(of_joint, [group.size for group in groups])

        scene = features.scene if isinstance(features, DefaultFeatures) else ()
        classes = [name for name in features.objects if name in scene]
        self._faint = np.zeros(len(classes), int)
        self._handover = np.zeros((len(classes), len(firsts)), np.float32)
        for row, name in enumerate(classes):
            giver, taker = (self._owners.index((EvidenceKind.OBJECT, owner)) for owner in ("scene", name))
            self._faint[row] = self._starts[giver] + scene.index(name)
            self._handover[row, [giver, taker]] = -1, 1

    def evidence(self, x: np.ndarray, label_index: int) -> tuple[Evidence, ...]:
        terms = (x - self._baseline) * self._weights[label_index]
        handed = np.dot(terms[self._faint] * (x[self._faint] > 0), self._handover)
        parts = (np.add.reduceat(terms, self._starts) + handed).tolist()
        favoring = sorted(((part, index) for index, part in enumerate(parts) if part > 0), reverse=True)
        total = sum(part for part, _ in favoring)
        return tuple(
            Evidence(*self._owners[index], part / total)
            for part, index in favoring[:MOST_ITEMS]
            if part >= MIN_SHARE * total
        )


def _split_appearance(features: Features) -> Iterator[Group]:
    parts = APPEARANCE_PARTS.get(features.network, {})
    for group in features.groups:
        if group.attribute == "appearance" and group.size == sum(parts.values()):
            yield from (group._replace(name=name, size=size) for name, size in parts.items())
        else:
            yield group
