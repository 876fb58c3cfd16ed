"""A model's features, and after them one for each activity that was put into words.

Each is the likeness of the encoder's look to the words, against that to the model's own phrases. It is 0 for
nearly every other look, so a description leaves the scores of other activities as they were.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from har_nodes.classifier.features.looks import EMBEDDING
from har_nodes.classifier.features.tracks import Describer, Features, FrameContext, Group, columns_of
from har_nodes.records import EvidenceKind

# Cosines times this are log odds: the encoder's own scale of 100, times the usual length of a centered look.
_LOGIT_SCALE = 55.0
# A centered look that is shorter than this has faded with age, and so does its likeness.
_FRESH_LENGTH = 0.4
# A phrase with this cosine says the same as the description, and is not held against it.
_SYNONYM_COSINE = 0.93
# The feature rises from 0 to 1 over this many log odds, and is a half at the threshold.
_RAMP = 4.0


class Description(NamedTuple):
    """Ways to say one thing, as the encoder's (N, 768) unit vectors. `threshold` is in log odds."""

    name: str
    vectors: np.ndarray
    threshold: float


class DescribedFeatures:
    kind = "described"

    def __init__(self, base: Features, descriptions: Sequence[Description]) -> None:
        if base.looks is None:
            raise ValueError("it has descriptions, but takes no embeddings")
        self.base, self.descriptions, self.looks = base, tuple(descriptions), base.looks
        self.joints, self.in_meters, self.objects = base.joints, base.in_meters, base.objects
        self.network, self.smoothing_s = base.network, base.smoothing_s
        own = (Group(EvidenceKind.OBJECT, one.name, "description", 1) for one in descriptions)
        self.groups, self.size = (*base.groups, *own), base.size + len(descriptions)
        self._embedding = np.flatnonzero(columns_of(base, EMBEDDING))
        self._texts = np.vstack([base.looks.phrase_vectors, *(one.vectors for one in descriptions)]).T
        # Which texts speak for each description, and which against it: (texts, descriptions).
        counts = [len(base.looks.phrase_vectors), *(len(one.vectors) for one in descriptions)]
        owners = np.repeat(np.arange(-1, len(descriptions)), counts)[:, None]
        self._own = (owners == np.arange(len(descriptions))).astype(float)
        synonyms = (self._texts.T @ self._texts >= _SYNONYM_COSINE) @ self._own
        self._rivals = ((owners < 0) & (synonyms == 0)).astype(float)
        self._thresholds = np.array([one.threshold for one in descriptions])

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        """Return for rows (N, d) how much better each description fits than the phrases do, (N, K)."""
        looks = x[:, self._embedding]
        lengths = np.linalg.norm(looks, axis=1, keepdims=True).clip(1e-6)
        odds = np.exp(_LOGIT_SCALE * (looks / lengths @ self._texts), dtype=float)
        return np.log((odds @ self._own) / (odds @ self._rivals))

    def extended(self, x: np.ndarray) -> np.ndarray:
        """Return rows of the base's features with the descriptions' after them."""
        freshness = (np.linalg.norm(x[:, self._embedding], axis=1, keepdims=True) / _FRESH_LENGTH).clip(0, 1)
        likeness = (0.5 + (self.log_odds(x) - self._thresholds) / _RAMP).clip(0)
        return np.hstack([x, (freshness * likeness).astype(x.dtype)])

    def describer(self) -> Describer:
        return _Describer(self)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        facts, arrays = self.base.stored()
        listed = [(one.name, len(one.vectors), one.threshold) for one in self.descriptions]
        vectors = np.vstack([one.vectors for one in self.descriptions])
        return (
            {"base_kind": self.base.kind, "base": facts, "descriptions": listed},
            {**arrays, "description_vectors": vectors},
        )

    @classmethod
    def restored(
        cls, base: Features, listed: Sequence[Sequence[Any]], vectors: np.ndarray
    ) -> DescribedFeatures:
        names, counts, thresholds = zip(*listed, strict=True)
        return cls(base, list(map(Description, names, np.split(vectors, np.cumsum(counts)[:-1]), thresholds)))


class _Describer:
    def __init__(self, features: DescribedFeatures) -> None:
        self._features, self._base = features, features.base.describer()

    def describe(
        self, steps_s: np.ndarray, contexts: Sequence[FrameContext]
    ) -> tuple[np.ndarray, np.ndarray]:
        x, seen = self._base.describe(steps_s, contexts)
        return self._features.extended(x), seen
