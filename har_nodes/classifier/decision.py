"""From one person's probabilities to a label that does not flicker, or to none."""

import math

import numpy as np
from pydantic import Field

from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.novelty import episodes, lead
from har_nodes.settings import Settings

# The way from one activity to the next looks like neither, so a label outlasts this much unfamiliarity.
_PATIENCE_S = 4.0


class DecisionSettings(Settings):
    min_confidence: float = Field(
        0.0, ge=0, le=1, description="Report UNKNOWN below this confidence, or below the model's own minimum."
    )
    novelty_tolerance: float = Field(
        1.0,
        ge=0.1,
        le=100,
        description="Only for models from `har train`: scales how unlike training an activity may look.",
    )
    switch_after_s: float = Field(
        0.7, ge=0, le=10, description="How long a clearly better answer must hold before it is reported."
    )


class Decision:
    """One head's answer for one person. A photo is answered at once.

    In video, the time in which frames speak against the answer is summed, less the time in which they speak
    for it. So a clear change is followed soon, and a close call never flickers. A label that falls under the
    least confidence ends, after the head's `linger_s`.
    """

    def __init__(self, head: Head, photo: bool = False) -> None:
        self._head, self._episodes, self._photo = head, episodes(head.rule), photo
        self._answer: int | None = None
        self._stamp_s: float | None = None
        self._against_s = self._unfamiliar_s = self._doubted_s = 0.0
        self.confidence = 0.0
        """The probability of the label in force, when it was last sure; 0 without one."""

    def update(
        self,
        stamp_s: float,
        x: np.ndarray,
        probabilities: np.ndarray,
        settings: DecisionSettings,
        readable: bool = True,
    ) -> int | None:
        """Return the index of the label in force, or None. A frame that is not `readable` asks for None."""
        step_s = 0.0 if self._stamp_s is None else max(stamp_s - self._stamp_s, 0.0)
        at_once = self._photo and self._stamp_s is None
        self._stamp_s = stamp_s
        if self._answer is not None and not self._is_sure(self._answer, probabilities, settings):
            self._doubted_s += step_s
            if self._doubted_s >= self._head.linger_s or self.confidence < settings.min_confidence:
                self._answer = None
        wanted, familiar, strength = None, True, 1.0
        if readable:
            best = int(probabilities.argmax())
            familiar = self._is_familiar(step_s, x, probabilities, settings)
            wanted = best if self._is_sure(best, probabilities, settings) else None
            if self._answer is None:
                wanted, strength = wanted if familiar else None, self._head.start_pace
            elif wanted is not None:
                strength = lead(probabilities, best, self._answer)
        self._against_s = max(self._against_s + step_s * (-1 if wanted == self._answer else strength), 0.0)
        self._unfamiliar_s = max(self._unfamiliar_s + (-step_s if familiar else step_s), 0.0)
        if at_once or self._against_s > settings.switch_after_s:
            self._answer, self._against_s = wanted, 0.0
        if self._answer is None or self._unfamiliar_s > _PATIENCE_S:
            self._answer, self._unfamiliar_s, self.confidence = None, 0.0, 0.0
        elif self._is_sure(self._answer, probabilities, settings):
            self.confidence, self._doubted_s = float(probabilities[self._answer]), 0.0
        return self._answer

    def _is_familiar(
        self, step_s: float, x: np.ndarray, probabilities: np.ndarray, settings: DecisionSettings
    ) -> bool:
        head, tolerance = self._head, settings.novelty_tolerance
        if head.max_distance == math.inf:
            return True
        for episode in self._episodes:
            episode.update(step_s, x, probabilities)
        return any(head.distance(one) <= head.limit(one.leader) * tolerance for one in self._episodes)

    def _is_sure(self, index: int, probabilities: np.ndarray, settings: DecisionSettings) -> bool:
        least = max(self._head.min_confidence, settings.min_confidence)
        return float(probabilities[index]) >= least and self._head.labels[index] != BACKGROUND
