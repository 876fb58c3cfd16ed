"""From one person's probabilities to a label that does not flicker, or to none."""

import math

import numpy as np
from pydantic import Field

from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.novelty import EpisodeMean
from har_nodes.settings import Settings

# A label in force is kept until its confidence or its distance is worse than the threshold by this factor.
_SLACK = 1.05
# The way from one activity to the next looks like neither, so UNKNOWN waits this many times as long.
_DOUBT_FACTOR = 2.5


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
        self._head, self._episode = head, EpisodeMean()
        self._answer: int | None = None
        self._stamp_s: float | None = None
        self._agreed_s = 0.0

    def update(
        self, stamp_s: float, x: np.ndarray, probabilities: np.ndarray | None, settings: DecisionSettings
    ) -> int | None:
        """Return the index of the label in force, or None for unknown, which no `probabilities` ask for."""
        step_s = math.inf if self._stamp_s is None else stamp_s - self._stamp_s
        wanted = None if probabilities is None else self._wanted(step_s, x, probabilities, settings)
        waited = stamp_s - self._agreed_s > settings.switch_after_s * (_DOUBT_FACTOR if wanted is None else 1)
        if wanted == self._answer or waited or self._stamp_s is None:
            self._answer, self._agreed_s = wanted, stamp_s
        self._stamp_s = stamp_s
        return self._answer

    def _wanted(
        self, step_s: float, x: np.ndarray, probabilities: np.ndarray, settings: DecisionSettings
    ) -> int | None:
        head, best = self._head, int(probabilities.argmax())
        confidence, slack = float(probabilities[best]), _SLACK if best == self._answer else 1.0
        if head.max_distance < math.inf:
            distance = head.distance(self._episode.update(step_s, x, best), best)
            if distance > head.max_distance * settings.novelty_tolerance * slack:
                return None
        sure = confidence * slack >= head.min_confidence and confidence >= settings.min_confidence
        return best if sure and head.labels[best] != BACKGROUND else None
