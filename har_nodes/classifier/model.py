"""The model file: its own feature definition, and the activity head.

A file of format 1 may also have a posture head. It is kept whole, and postures come from `posture.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from har_nodes import storage
from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.classifier.features.described import DescribedFeatures
from har_nodes.classifier.features.paper import PaperFeatures
from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.errors import HarError

FORMAT_VERSION = 2
STARTER = storage.BUNDLED / "starter.npz"
# A stored kind must mean the same numbers for ever: changed features get a new entry.
FEATURE_KINDS: dict[str, Callable[..., Features]] = {
    "default": DefaultFeatures,
    "paper": PaperFeatures,
    "described": lambda base_kind, base, descriptions, description_vectors, **arrays: (
        DescribedFeatures.restored(
            FEATURE_KINDS[base_kind](**base, **arrays), descriptions, description_vectors
        )
    ),
}


def taught_model_path() -> Path:
    return storage.home() / "model.npz"


def default_model_path() -> Path:
    """Return the taught model, or the starter if there is none or every lesson on it was taken back."""
    taught = taught_model_path()
    about = storage.stored_facts(taught).get("about", {})
    return taught if taught.exists() and (about.get("taught"), about.get("base")) != ([], "") else STARTER


@dataclass(frozen=True, eq=False)
class Model:
    features: Features
    activity: Head
    posture: Head | None = None
    about: Mapping[str, Any] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[str, ...]:
        """The activities that can be reported."""
        return tuple(label for label in self.activity.labels if label != BACKGROUND)

    def save(self, path: Path) -> None:
        facts: dict[str, Any] = {"feature_kind": self.features.kind, "about": dict(self.about)}
        arrays = {}
        for name in ("features", "activity", "posture"):
            if (part := getattr(self, name)) is not None:
                facts[name], own = part.stored()
                arrays.update({f"{name}.{key}": array for key, array in own.items()})
        storage.save_arrays(path, "model", FORMAT_VERSION, facts, arrays)

    @classmethod
    def load(cls, path: Path | None = None) -> Model:
        path = path or default_model_path()
        facts, arrays = storage.load_arrays(path, "model", FORMAT_VERSION)

        def own(name: str) -> dict[str, np.ndarray]:
            return {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(name)}

        try:
            features = FEATURE_KINDS[facts["feature_kind"]](**facts["features"], **own("features"))
            activity = Head.restored(facts["activity"], own("activity"), features.size)
            posture = facts.get("posture") and Head.restored(facts["posture"], own("posture"), features.size)
            return cls(features, activity, posture, dict(facts["about"]))
        except (LookupError, TypeError, ValueError) as error:
            raise HarError(f"{path}: the model is damaged ({error}); train it again") from error
