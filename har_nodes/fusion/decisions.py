"""From one person's probabilities to a label that does not flicker, or to none."""

import numpy as np
from pydantic import Field

from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.settings import Settings

# A label in force is kept until its confidence or its distance is worse than the threshold by this factor.
_SLACK = 1.05


class DecisionSettings(Settings):
    min_confidence: float = Field(
        0.0, ge=0, le=1, description="Report UNKNOWN below this confidence, or below the model's own minimum."
    )
    novelty_tolerance: float = Field(
        1.0, ge=0.1, le=100, description="Scales how unlike its training an activity may look and be named."
    )
    switch_after_s: float = Field(
        0.4, ge=0, le=10, description="How long another answer must hold before it is reported."
    )


class Decision:
    """One head's answer for one person. The first frame is answered at once, so a photo needs no more."""

    def __init__(self, head: Head) -> None:
        self._head = head
        self._answer: int | None = None
        self._agreed_s: float | None = None

    def update(
        self, stamp_s: float, x: np.ndarray, probabilities: np.ndarray | None, settings: DecisionSettings
    ) -> int | None:
        """Return the index of the label in force, or None for unknown, which no `probabilities` ask for."""
        wanted = None if probabilities is None else self._wanted(x, probabilities, settings)
        if (
            self._agreed_s is None
            or wanted == self._answer
            or stamp_s - self._agreed_s > settings.switch_after_s
        ):
            self._answer, self._agreed_s = wanted, stamp_s
        return self._answer

    def _wanted(self, x: np.ndarray, probabilities: np.ndarray, settings: DecisionSettings) -> int | None:
        head, best = self._head, int(probabilities.argmax())
        slack = _SLACK if best == self._answer else 1.0
        sure = (
            probabilities[best] * slack >= head.min_confidence
            and probabilities[best] >= settings.min_confidence
        )
        if head.labels[best] == BACKGROUND or not sure:
            return None
        familiar = head.distances(x, best) <= head.max_distance * settings.novelty_tolerance * slack
        return best if familiar else None
