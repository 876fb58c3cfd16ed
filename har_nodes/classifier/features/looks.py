"""The encoder's looks at one person as columns of o: their age, their embedding, and the phrases they fit.

Stored models depend on the constants here.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from har_nodes.classifier.features.tracks import FrameContext, Group, same_camera
from har_nodes.records import Embedding, EvidenceKind

ATTRIBUTES = AGE, EMBEDDING, PHRASES = "look_age", "embedding", "phrases"
# An earlier look counts less than the latest by e for each such time between them.
_MEMORY_S = 0.8
# A still person is looked at every 4 s. A look counts in full for the first time, and not after the second.
_FRESH_S, _EXPIRED_S = 5.0, 10.0
_PHRASE_SHARPNESS = 30.0
# A look counts this much less while both arms hang: what it shows is then around the person, and not in use.
_IDLE_DISCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class Looks:
    """`mean` (E,) is an average picture's embedding, and `phrase_vectors` (P, E) are those of `phrases`.

    A phrase has two columns: its share among the phrases, and the same while a hand is at the face. So the
    encoder says what is held, and the pose says when it is raised.
    """

    encoder: str
    mean: np.ndarray
    phrases: tuple[str, ...]
    phrase_vectors: np.ndarray

    @property
    def groups(self) -> list[Group]:
        return [
            Group(EvidenceKind.OBJECT, AGE, AGE, 1),
            Group(EvidenceKind.OBJECT, EMBEDDING, EMBEDDING, len(self.mean)),
            *(Group(EvidenceKind.OBJECT, phrase, PHRASES, 2) for phrase in self.phrases),
        ]

    @property
    def size(self) -> int:
        return 1 + len(self.mean) + 2 * len(self.phrases)

    def freshness(self, context: FrameContext) -> float:
        """Return how much the latest look counts: 0 if it is old, missing, or not for this model."""
        look, header = context.embedding, context.frame.header
        if look is None or look.network != self.encoder or len(look.vector) != len(self.mean):
            return 0.0
        left_s = _EXPIRED_S - abs(header.stamp_s - look.header.stamp_s)
        return min(max(left_s / (_EXPIRED_S - _FRESH_S), 0.0), 1.0) * same_camera(look.header, header)

    def read(self, vectors: np.ndarray) -> np.ndarray:
        """Return (N, E + P): embeddings (N, E) less the mean, and each phrase's share of them."""
        centered = vectors - self.mean
        odds = np.exp(_PHRASE_SHARPNESS * (centered @ self.phrase_vectors.T).clip(-2, 2))
        return np.hstack([centered, odds / odds.sum(axis=1, keepdims=True)])

    def columns(self, read: np.ndarray, freshness: np.ndarray, at_face: np.ndarray) -> np.ndarray:
        """Return (N, size), from what `read` gave and the two cues (N,)."""
        centered, shares = np.split(read * freshness[:, None], [len(self.mean)], axis=1)
        pairs = np.stack([shares, shares * at_face[:, None]], axis=2).reshape(len(read), -1)
        return np.hstack([1 - freshness[:, None], centered, pairs]).astype(np.float32)


class LookMemory:
    """The running mean of the looks at one person."""

    def __init__(self, looks: Looks) -> None:
        self._looks, self._weight = looks, 0.0
        self._latest: Embedding | None = None
        self._mean = np.zeros(len(looks.mean) + len(looks.phrases), np.float32)

    def update(
        self, contexts: Sequence[FrameContext], at_face: np.ndarray, arms_down: np.ndarray
    ) -> np.ndarray:
        means, freshness = np.empty((len(contexts), len(self._mean)), np.float32), np.empty(len(contexts))
        for index, context in enumerate(contexts):
            freshness[index] = self._looks.freshness(context)
            if freshness[index] and context.embedding and context.embedding is not self._latest:
                self._add(context.embedding)
            means[index] = self._mean
        means *= (1 - _IDLE_DISCOUNT * arms_down)[:, None]
        return self._looks.columns(means, freshness, at_face)

    def _add(self, look: Embedding) -> None:
        since_s = abs(look.header.stamp_s - self._latest.header.stamp_s) if self._latest else math.inf
        self._latest, length = look, float(np.linalg.norm(look.vector))
        if 0 < length < math.inf:
            self._weight = 1 + self._weight * math.exp(-since_s / _MEMORY_S)
            self._mean += (self._looks.read(look.vector[None] / length)[0] - self._mean) / self._weight
