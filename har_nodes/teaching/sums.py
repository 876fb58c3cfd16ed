"""All that Eq. (5) needs of one lesson, in a size that does not grow with its length."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.classifier.features.described import Description
from har_nodes.errors import HarError
from har_nodes.training.examples import Examples

# Raise it whenever the same lesson gives other sums, so that they are made anew.
_REVISION = 1


@dataclass(frozen=True, eq=False)
class Sums:
    """XXᵀ and XY as their factors: a few dozen weighted rows of the base model's features."""

    label: str
    rows: Examples
    """The first `shown` are frames as they were seen. Variations and counter-examples follow."""
    weights: np.ndarray
    """1 is the weight of one of the base model's labels."""
    shown: int
    description: Description | None = None

    @property
    def frames(self) -> Examples:
        return self.rows.at(np.arange(self.shown))

    def save(self, path: Path, origin: str) -> None:
        """`origin` names the base model and the lesson's files."""
        facts = {"origin": [origin, _REVISION], "label": self.label, "shown": self.shown}
        arrays = {"x": self.rows.x, "labels": self.rows.labels, "weights": self.weights}
        if words := self.description:
            facts["description"], arrays["vectors"] = [words.name, words.threshold], words.vectors
        storage.save_arrays(path, "lesson", 1, facts, arrays)

    @classmethod
    def load(cls, path: Path, origin: str) -> Sums | None:
        """Return None if the file is missing or damaged, or was made from something else."""
        try:
            facts, arrays = storage.load_arrays(path, "lesson", 1)
        except HarError:
            return None
        if facts["origin"] != [origin, _REVISION]:
            return None
        words = facts.get("description")
        description = Description(words[0], arrays["vectors"], words[1]) if words else None
        rows = Examples(arrays["x"], arrays["labels"])
        return cls(facts["label"], rows, arrays["weights"], facts["shown"], description)
