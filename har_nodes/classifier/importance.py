"""What a head has learned, by the norms of the blocks of W and U. Sums, as in the paper, would cancel."""

from typing import NamedTuple

import numpy as np

from har_nodes.classifier.features.looks import AGE, EMBEDDING
from har_nodes.classifier.features.tracks import Features, columns_of
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.records import EvidenceKind
from har_nodes.solver.group_lasso import Groups

_NEAREST_PHRASES = 3


class Share(NamedTuple):
    name: str
    share: float
    against: bool = False  # An object that lowers the score when it is there.


class Importance:
    """Shares of block norms. Each list is largest first, and leaves out what has no weight."""

    def __init__(self, features: Features, head: Head) -> None:
        self._features, self._head, self._groups = features, head, features.groups
        self.labels = tuple(label for label in head.labels if label != BACKGROUND)
        self.objects = features.objects
        self.kinds = {group.kind for group in features.groups}
        self.joints = tuple(dict.fromkeys(joint for group in features.groups for joint in group.joints))
        blocks = Groups([group.size for group in features.groups], features.size)
        classes = [head.labels.index(label) for label in self.labels]
        self.norms = blocks.norms(head.standard_weights.T.astype(float))[classes]  # (labels, groups)
        # An absent object is zeros, so its mean features point where its presence leads. The class's own
        # mean speaks where the object is part of the activity, and the mean of all frames where it is not.
        self._effects = blocks.sums(head.weights.T * (head.class_means + head.mean))[classes]

    def cues(self, label: str, kind: EvidenceKind | None = None) -> list[Share]:
        """The paper's Fig. 7: how a label's column is shared, among the cues of one kind or of both."""
        row, cues = self.labels.index(label), []
        for owner in dict.fromkeys(
            (group.kind, group.name) for group in self._groups if group.attribute != AGE
        ):
            if kind in (None, owner[0]):
                norms, against = self._of(*owner)
                cues.append(Share(owner[1], norms[row], against[row]))
        return _ranked(cues, self.norms[row].sum())

    def nearest_phrases(self, label: str) -> list[str]:
        """The embedding's weights have no names. These phrases lie nearest to the direction of a label's."""
        looks, column = self._features.looks, self._head.labels.index(label)
        direction = self._head.weights[columns_of(self._features, EMBEDDING), column]
        if looks is None or not direction.any():
            return []
        vectors = looks.phrase_vectors - looks.phrase_vectors.mean(axis=0)
        likeness = vectors @ direction / np.linalg.norm(vectors, axis=1)
        return [looks.phrases[index] for index in np.argsort(-likeness)[:_NEAREST_PHRASES]]

    def says(self, object_name: str) -> list[Share]:
        """The paper's Fig. 8: how an object's rows are shared among the labels."""
        norms, against = self._of(EvidenceKind.OBJECT, object_name)
        return _ranked(list(map(Share, self.labels, norms, against)), norms.sum())

    def object_shares(self) -> list[Share]:
        """Each object's share of all weight: how much it matters what `says` gives."""
        norms = [Share(name, self._of(EvidenceKind.OBJECT, name)[0].sum()) for name in self.objects]
        return _ranked(norms, self.norms.sum())

    def joint_shares(self, label: str | None = None) -> list[Share]:
        """How W is shared among the joints, for one label or for all. A limb's joints share it equally."""
        norms = self.norms.sum(axis=0) if label is None else self.norms[self.labels.index(label)]
        totals = dict.fromkeys(self.joints, 0.0)
        for group, norm in zip(self._groups, norms, strict=True):
            for joint in group.joints:
                totals[joint] += norm / len(group.joints)
        return _ranked([Share(*item) for item in totals.items()], sum(totals.values()))

    def attribute_shares(self) -> list[Share]:
        """How all weight is shared among the kinds of feature, such as pose, color and distance."""
        totals = dict.fromkeys((group.attribute for group in self._groups), 0.0)
        for group, norm in zip(self._groups, self.norms.sum(axis=0), strict=True):
            totals[group.attribute] += norm
        return _ranked([Share(*item) for item in totals.items()], self.norms.sum())

    def _of(self, kind: EvidenceKind, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each label, one cue's norm over all its attributes, and whether it speaks against."""
        own = [(group.kind, group.name) == (kind, name) for group in self._groups]
        can_be_absent = kind == EvidenceKind.OBJECT and name in self.objects
        return self.norms[:, own].sum(axis=1), can_be_absent & (self._effects[:, own].sum(axis=1) < 0)


def _ranked(norms: list[Share], total: float) -> list[Share]:
    shares = (Share(name, float(norm / total), bool(against)) for name, norm, against in norms if norm > 0)
    return sorted(shares, key=lambda one: -one.share)
