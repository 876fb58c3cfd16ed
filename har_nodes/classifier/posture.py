"""The bundled posture model: W on the joints, and U on the encoder's wide look at a figure.

It is apart from the activity model, so that postures and presence work with any of those.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.records import Embedding

FORMAT_VERSION = 1
POSTURES = ("standing", "walking", "sitting", "bending", "lying")
# What a wide look can show.
UPRIGHT = ("standing", "sitting", "bending")
LYING = ("lying_on_floor", "lying_on_furniture")
PEOPLE = UPRIGHT + LYING
NO_PEOPLE = ("picture", "animal", "nobody")
SIGHTS = (*PEOPLE, "upside_down", *NO_PEOPLE)
_CLEAR = 0.85
_ARRAYS = ("pose_weights", "pose_intercept", "look_weights", "look_intercept")


def softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


@dataclass(frozen=True, eq=False)
class PostureModel:
    features: DefaultFeatures
    pose_weights: np.ndarray  # (d, POSTURES)
    pose_intercept: np.ndarray
    encoder: str
    look_weights: np.ndarray  # (768, SIGHTS)
    look_intercept: np.ndarray

    def pose_scores(self, x: np.ndarray) -> np.ndarray:
        """Return tᵀW for each of POSTURES: about 1 for the right one, and 0 for the others."""
        return np.dot(x, self.pose_weights) + self.pose_intercept

    def sights(self, look: Embedding) -> dict[str, float] | None:
        """Return the probability of each of SIGHTS, or None for a vector of another network."""
        vector = look.vector
        if look.network != self.encoder or len(vector) != len(self.look_weights):
            return None
        if not abs(np.linalg.norm(vector) - 1) < 0.1:
            return None
        probabilities = softmax(np.dot(vector, self.look_weights) + self.look_intercept)
        return dict(zip(SIGHTS, probabilities.tolist(), strict=True))

    def is_clear(self, look: Embedding) -> bool:
        """Tell whether a look leaves no doubt that it shows a person, whether they lie, and on what."""
        sights = self.sights(look)
        return (
            not sights
            or max(sum(sights[name] for name in UPRIGHT), *(sights[name] for name in LYING)) > _CLEAR
        )

    def save(self, path: Path) -> None:
        facts, arrays = self.features.stored()
        arrays |= {name: getattr(self, name).astype(np.float32) for name in _ARRAYS}
        storage.save_arrays(
            path, "posture model", FORMAT_VERSION, {"features": facts, "encoder": self.encoder}, arrays
        )

    @classmethod
    def load(cls, path: Path) -> PostureModel:
        facts, arrays = storage.load_arrays(path, "posture model", FORMAT_VERSION)
        own = {name: arrays.pop(name) for name in _ARRAYS}
        return cls(DefaultFeatures(**(facts["features"] | arrays)), encoder=facts["encoder"], **own)


@cache
def bundled_posture_model() -> PostureModel:
    return PostureModel.load(storage.BUNDLED / "posture.npz")
