"""Finds the widest form of a lesson that passes the check. Each form is a solution of Eq. (5)."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from har_nodes.classifier.features.described import DescribedFeatures, Description
from har_nodes.classifier.model import Model
from har_nodes.teaching.check import Check, Harm, answers
from har_nodes.teaching.learning import Learner
from har_nodes.teaching.study import Shown, described, own_words
from har_nodes.teaching.sums import Sums
from har_nodes.training.examples import Examples, spaced

# A description's threshold, in log odds. From _USUAL on it may do all the harm that the check allows.
_THRESHOLDS, _USUAL = np.arange(-5.5, 1.1, 0.25).tolist(), -1.0
# A lower one finds more in dim homes, and may do this share of it: little for words alone, since they are
# quickly given and their harm adds up, and most where a recording bears the words out.
_SHARE_FOR_WORDS, _SHARE_IF_SHOWN = 0.05, 0.8
# Fewer examples of ordinary footage cannot show that a lower threshold is safe.
_ENOUGH_ORDINARY = 100
# The first weight of a lesson's frames, in labels of the base. One person's looks are so alike, and so unlike
# anyone else's, that far less weight learns them.
_WEIGHT, _WEIGHT_WITH_LOOKS, _VARIED_SHARE_WITH_LOOKS = 0.6, 0.2, 0.15
_MOST_SOLUTIONS, _MOST_COUNTER_EXAMPLES = 6, 16
_EASING, _LEAST_BESIDE_WORDS, _KEPT_ALLOWANCE = 0.9, 0.1, 4.0
_LEAST_RECOGNIZED, _WELL_RECOGNIZED = 0.4, 0.85


@dataclass(frozen=True, eq=False)
class Outcome:
    sums: Sums
    model: Model
    harm: Harm
    recognized: float
    """The share of the lesson's own frames that get its label; 1 without any."""
    tightened_for: Harm | None = None
    """What the widest form would have done."""

    @property
    def accepted(self) -> bool:
        return self.harm.excess <= 1 and self.recognized >= _LEAST_RECOGNIZED


class Tightening:
    def __init__(
        self, learner: Learner, earlier: Sequence[Sums], before: Model | None, label: str, kept: bool = False
    ) -> None:
        """`before` is the solution with the `earlier` lessons, if that is at hand.

        A lesson that is `kept` from an earlier base must go on working, and may do more harm for that.
        """
        self._learner, self._earlier, self._label = learner, earlier, label
        no_rows = learner.examples.at(np.zeros(0, int))
        self._empty = Sums(label, no_rows, np.zeros(0), 0)
        # The base's frames of a forgotten label come back with any lesson of it, and are no harm of this one.
        if before is None or (label in learner.base.labels and label not in before.labels):
            before = learner.solve([*earlier, self._empty])
        self._allowance = _KEPT_ALLOWANCE if kept else 1.0
        self._check = Check(before, learner, earlier, label, self._allowance)

    def outcome(self, shown: Shown, texts: Sequence[str], weights: Path | None) -> Outcome:
        """Words come first: those given, or for a new label its own, which are dropped if they do harm."""
        base, label, worded = self._learner.base, self._label, None
        if texts:
            worded = self._of_words(described(base.features, texts, weights), shown)
            if not (worded.accepted and len(shown.x)):
                return worded
        elif label not in {*base.labels, *(one.label for one in self._earlier if one.description)}:
            prior = own_words(base.features, label, shown, self._learner.examples.x, weights)
            worded = self._of_words(prior, shown) if prior else None
        if not (worded and worded.accepted):
            return self._of_frames(shown, None)
        # Words hold for everyone, and frames for one person. So frames count as far as the words fall short.
        missed = float(np.mean(answers(worded.model, shown.x) != label))
        shown = replace(shown, amount=shown.amount * max(missed, _LEAST_BESIDE_WORDS))
        return self._of_frames(shown, worded.sums.description)

    def _of_words(self, words: Description, shown: Shown) -> Outcome:
        """Raise the threshold. It is in none of the sums of words alone, so one solution serves for all."""
        solved, widest = self._learner.solve([*self._earlier, replace(self._empty, description=words)]), None
        assert isinstance(solved.features, DescribedFeatures)
        others = solved.features.descriptions[:-1]

        def at(threshold: float) -> Outcome:
            own = words._replace(threshold=threshold)
            model = replace(solved, features=DescribedFeatures(self._learner.base.features, [*others, own]))
            return Outcome(replace(self._empty, description=own), model, self._check.harm(model), 1.0)

        share = (_SHARE_IF_SHOWN if len(shown.looked) else _SHARE_FOR_WORDS) / self._allowance
        low = [one for one in _THRESHOLDS if one < _USUAL and len(self._learner.ordinary) >= _ENOUGH_ORDINARY]
        if (index := bisect_left(low, True, key=lambda one: at(one).harm.excess <= share)) < len(low):
            return at(low[index])
        for threshold in (one for one in _THRESHOLDS if one >= _USUAL):
            if (outcome := replace(at(threshold), tightened_for=widest)).accepted:
                break
            widest = widest or outcome.harm
        return outcome

    def _of_frames(self, shown: Shown, words: Description | None) -> Outcome:
        """Lower the weight, and add what was spoiled as counter-examples, while the lesson is recognized.

        If no form is accepted, return the one that is best recognized for the harm that it does.
        """
        weight = shown.amount * (_WEIGHT_WITH_LOOKS if shown.has_looks else _WEIGHT)
        varied_share = _VARIED_SHARE_WITH_LOOKS if shown.has_looks else 0.5
        counter, outcomes = self._empty.rows, list[Outcome]()
        too_light, too_heavy = 0.0, math.inf
        for _ in range(_MOST_SOLUTIONS):
            outcomes.append(outcome := self._tried(self._sums(shown, words, weight, varied_share, counter)))
            if outcome.accepted and ((words and shown.has_looks) or outcome.recognized >= _WELL_RECOGNIZED):
                break
            if outcome.accepted or outcome.recognized < _LEAST_RECOGNIZED:
                too_light, weight = weight, min(3 * weight, 1.0)
            else:
                spoiled = outcome.harm.spoiled
                counter = Examples.joined(
                    [counter, spoiled.at(spaced(len(spoiled.x), _MOST_COUNTER_EXAMPLES))]
                )
                if not shown.has_looks and len(counter.x) and outcome.recognized < 1:
                    # A pose is learned only with much weight, so counter-examples must do most of the work.
                    weight *= _EASING
                    continue
                varied_share *= not shown.has_looks
                too_heavy, weight = weight, weight * max(0.5 / outcome.harm.excess, 0.25)
            if not too_light < weight < too_heavy:
                if too_heavy == math.inf:
                    break
                weight = math.sqrt(too_light * too_heavy)
        recognizing = [one for one in outcomes if one.recognized >= _LEAST_RECOGNIZED]
        if not recognizing:
            return outcomes[-1]
        best = min(
            recognizing, key=lambda one: (not one.accepted, max(one.harm.excess, 1) / one.recognized**2)
        )
        first = recognizing[0]
        return best if best is first or first.accepted else replace(best, tightened_for=first.harm)

    def _sums(
        self, shown: Shown, words: Description | None, weight: float, varied_share: float, counter: Examples
    ) -> Sums:
        own = [Examples(x, np.full(len(x), self._label)) for x in (shown.x, shown.varied)]
        parts = zip((*own, counter), (1 - varied_share, varied_share, 1.0), strict=True)
        rows, shares = zip(*((part, share) for part, share in parts if share and len(part.x)), strict=True)
        counts = [len(part.x) for part in rows]
        weights = np.repeat(weight * np.divide(shares, counts), counts)
        return Sums(self._label, Examples.joined(rows), weights, len(shown.x), words)

    def _tried(self, sums: Sums) -> Outcome:
        model = self._learner.solve([*self._earlier, sums])
        recognized = np.mean(answers(model, sums.frames.x) == self._label) if sums.shown else 1.0
        return Outcome(sums, model, self._check.harm(model), float(recognized))
