"""Tries a model with a new lesson on ordinary footage, on the earlier labels and on the earlier lessons."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from har_nodes.classifier.features.described import DescribedFeatures
from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.errors import HarError
from har_nodes.teaching.learning import Learner
from har_nodes.teaching.sums import Sums
from har_nodes.training.examples import Examples, footage_count

# A lesson may give a wrong label to this share of ordinary footage. The starter's is from its own training,
# and other homes show up to twice as much. Any other model has only its user's examples of no activity.
_MOST_OF_FOOTAGE, _MOST_OF_OWN_EXAMPLES = 0.006, 0.02
# It may cost an activity this share of its right answers, and all of them together no more than that one.
_MOST_LOST_OF_ONE, _MOST_LOST_IN_VIDEO = 0.15, 0.015
# Over this range of probability an answer counts in part, since the next person may tip it.
_CLOSE_CALL = 0.6
_SPOILED, _MENDED = 0.25, 0.5
_SAME = 0.97


def _leads(model: Model, x: np.ndarray) -> np.ndarray:
    """Return (N, C): by how much probability each label is named, for rows of the base's features."""
    head, features = model.activity, model.features
    probabilities = head.probabilities(features.extended(x) if isinstance(features, DescribedFeatures) else x)
    second, best = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)[:, -2:, None].transpose(1, 0, 2)
    return probabilities - np.maximum(np.where(probabilities == best, second, best), head.min_confidence)


def answers(model: Model, x: np.ndarray) -> np.ndarray:
    """Return the label of each row, or BACKGROUND where the model is unsure."""
    leads = _leads(model, x)
    return np.where(leads.max(axis=1) >= 0, np.array(model.activity.labels)[leads.argmax(axis=1)], BACKGROUND)


def answer_shares(model: Model, x: np.ndarray) -> dict[str, float]:
    """Return the share of the rows that each label wins, the largest first."""
    return {label: count / len(x) for label, count in Counter(answers(model, x).tolist()).most_common()}


@dataclass(frozen=True, eq=False)
class Harm:
    ordinary: float
    """How much more of the ordinary footage gets a label."""
    lost: dict[str, float]
    """For each other label, the share of its examples or lessons that it loses; the worst first."""
    excess: float
    """The worst figure over its limit: up to 1 is accepted."""
    victim: str | None
    """The label that suffers most, unless ordinary footage does."""
    spoiled: Examples

    def __str__(self) -> str:
        if self.victim is None:
            return f"it would put a wrong label on {self.ordinary:.1%} of ordinary footage"
        what = "what was taught as no activity" if self.victim == BACKGROUND else self.victim
        return f"it would take {self.lost[self.victim]:.0%} of the frames of {what}"


class Check:
    """Compares with the model `before` a lesson of `label`. `allowance` multiplies every limit."""

    def __init__(
        self, before: Model, learner: Learner, earlier: Sequence[Sums], label: str, allowance: float
    ) -> None:
        # A forgotten activity is neither ordinary nor to be kept: a new label may well take its place.
        kept = np.flatnonzero(np.isin(learner.examples.labels, before.activity.labels))
        self._rows = Examples.joined([learner.examples.at(kept), *(lesson.frames for lesson in earlier)])
        places = np.arange(len(self._rows.x))
        self._of_base = places < len(kept)
        self._footage = places < (kept < footage_count(learner.base.activity)).sum()
        self._label, self._allowance = label, allowance
        self._right, self._misnamed = self._judged(before)

    def harm(self, after: Model) -> Harm:
        right, misnamed = self._judged(after)
        losses, truth = self._right - right, self._rows.labels
        # What a lesson mends in one home makes up only in part for what it spoils in another.
        errors = np.maximum(misnamed - self._misnamed, _MENDED * (misnamed - self._misnamed))
        ordinary = self._footage | (self._of_base & (truth == BACKGROUND))
        activities = self._of_base & (truth != BACKGROUND) & (truth != self._label)
        lost = {
            label: max(_mean(losses, (truth == label) & rows) for rows in (activities, ~self._of_base))
            for label in np.unique(truth[truth != self._label]).tolist()
        }
        most_lost = _MOST_LOST_OF_ONE / max(len(np.unique(truth[activities])), 1)
        in_ordinary = _mean(errors, ordinary) / (
            _MOST_OF_FOOTAGE if self._footage.any() else _MOST_OF_OWN_EXAMPLES
        )
        in_activities = max(
            max(_mean(errors, activities), _mean(losses, activities)) / most_lost,
            _mean(losses, activities & self._footage) / _MOST_LOST_IN_VIDEO,
            max(lost.values(), default=0) / _MOST_LOST_OF_ONE,
        )
        worst_first = {
            label: lost[label] for label in sorted(lost, key=lambda one: -lost[one]) if lost[label]
        }
        return Harm(
            _mean(errors, ordinary),
            worst_first,
            max(in_ordinary, in_activities) / self._allowance,
            next(iter(worst_first), None) if in_activities > in_ordinary else None,
            self._rows.at(np.maximum(losses, errors) > _SPOILED),
        )

    def _judged(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each row is answered rightly, and how far by another activity, from 0 to 1."""
        labels, truth = np.array(model.activity.labels), self._rows.labels
        named, own = (0.5 + _leads(model, self._rows.x) / _CLOSE_CALL).clip(0, 1), truth[:, None] == labels
        misnamed = (named * (~own & (labels != BACKGROUND))).max(axis=1)
        return np.where(truth == BACKGROUND, 1 - misnamed, (named * own).sum(axis=1)), misnamed


def refuse_same_words(lesson: Sums, earlier: Sequence[Sums]) -> None:
    """A label from words has no examples to lose, but two with the same words would silence each other."""
    for other in earlier:
        mine, theirs = lesson.description, other.description
        if (
            mine
            and theirs
            and other.label != lesson.label
            and (mine.vectors @ theirs.vectors.T).max() > _SAME
        ):
            raise HarError(
                f'{lesson.label} was not taught: {other.label} is "{theirs.name}" already. Describe '
                f"what sets it apart; or first run `har teach --forget {other.label}`"
            )


def _mean(changes: np.ndarray, rows: np.ndarray) -> float:
    return max(float(changes[rows].sum()) / max(int(rows.sum()), 1), 0.0)
