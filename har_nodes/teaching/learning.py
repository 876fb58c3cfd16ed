"""A base model's statistics, plus the sums of some lessons, solved again by Eq. (5)."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from har_nodes.classifier.features.described import DescribedFeatures
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import Model
from har_nodes.classifier.statistics import Statistics
from har_nodes.errors import HarError
from har_nodes.teaching.sums import Sums
from har_nodes.training.examples import Examples, examples_of
from har_nodes.training.fit import refit

_DESCRIPTION_WEIGHT = 1.0
# Words give no frames to measure a distance from. Their likeness is their test of familiarity.
_DESCRIBED_WIDTH = 100.0
# At a score of 0, a label still takes some probability from every answer. Ten would cost two points.
_DESCRIBED_BIAS = -0.3
_SHARPENINGS = np.geomspace(1, 2, 128).tolist()


class Learner:
    """What the base knew of a `forgotten` label stays as an example of none of the others."""

    def __init__(self, base: Model, forgotten: Collection[str] = ()) -> None:
        self.base, self.forgotten = base, set(forgotten)

    @cached_property
    def examples(self) -> Examples:
        """The base's ordinary footage and activities."""
        return examples_of(self.base.activity, self._statistics)

    @property
    def ordinary(self) -> np.ndarray:
        return self.examples.x[self.examples.labels == BACKGROUND]

    def solve(self, lessons: Sequence[Sums]) -> Model:
        if not (lessons or self.forgotten):
            return self.base
        descriptions = [lesson.description for lesson in lessons if lesson.description]
        features = DescribedFeatures(self.base.features, descriptions) if descriptions else self.base.features
        statistics = self._statistics
        # A label that is taught again cannot be its own counter-example, so it gets the base's frames back.
        for label in sorted(self.forgotten.intersection(statistics.labels) - {one.label for one in lessons}):
            statistics = statistics.merged(label, BACKGROUND)
        statistics = statistics.widened(len(descriptions))
        if lessons:
            parts = [self._shown(lessons, features), self._described(lessons, statistics)]
            x, labels, weights = map(np.concatenate, zip(*parts, strict=True))
            full_weight = np.median(list(self._statistics.class_weights.values()))
            statistics.add(x, labels.tolist(), weights * full_weight)
        head = refit(features, self.base.activity, statistics)
        # The limits of familiarity were measured in the base's metric, so that stays, and ignores the words.
        more, earlier = (0, len(descriptions)), self.base.activity
        head = replace(
            head, precisions=np.pad(earlier.precisions, more), axes=np.pad(earlier.axes, (more, (0, 0)))
        )
        described = {lesson.label for lesson in lessons if lesson.description}
        widths = {**head.widths, **dict.fromkeys(described, _DESCRIBED_WIDTH)}
        biases = dict.fromkeys(sorted(described - set(earlier.labels)), _DESCRIBED_BIAS)
        head = self._as_confident(replace(head, widths=widths, label_biases=biases))
        return replace(self.base, features=features, activity=head)

    def _as_confident(self, head: Head) -> Head:
        """Each new label takes some probability from every answer. Sharpen until they have it back."""
        x = self.examples.x
        padded = np.pad(x, ((0, 0), (0, len(head.weights) - x.shape[1])))
        sharper = [replace(head, sharpness=head.sharpness * factor) for factor in _SHARPENINGS]
        wanted = self.base.activity.probabilities(x).max(axis=1).mean()
        index = bisect_left(sharper, wanted, key=lambda one: one.probabilities(padded).max(axis=1).mean())
        return sharper[max(index - 1, 0)]

    @property
    def _statistics(self) -> Statistics:
        if (statistics := self.base.activity.statistics) is None:
            raise HarError("this model holds no statistics to add to: teach the model that it was made from")
        return statistics

    def _shown(self, lessons: Sequence[Sums], features: object) -> tuple[np.ndarray, ...]:
        """However many lessons a label has, together they weigh no more than one of the base's labels."""
        totals: dict[str, float] = defaultdict(float)
        for lesson in lessons:
            totals[lesson.label] += lesson.weights[lesson.rows.labels == lesson.label].sum()
        weights = np.concatenate([lesson.weights / max(totals[lesson.label], 1) for lesson in lessons])
        x, labels = Examples.joined([lesson.rows for lesson in lessons])
        if isinstance(features, DescribedFeatures):
            x = features.extended(x)
            # Like the base's frames, a lesson's count as unlike every description that came after them.
            known = np.cumsum([lesson.description is not None for lesson in lessons])
            known = known.repeat([len(lesson.weights) for lesson in lessons])
            # And none counts as more like them than their own row, which would weaken them for other people.
            most = np.arange(len(features.descriptions)) < known[:, None]
            x[:, features.base.size :] = np.minimum(x[:, features.base.size :], most)
        return x, labels, weights

    def _described(self, lessons: Sequence[Sums], statistics: Statistics) -> tuple[np.ndarray, ...]:
        """Return a row for each description: the average frame of no activity, but just like the words."""
        labels = [lesson.label for lesson in lessons if lesson.description]
        x, names = np.zeros((len(labels), len(statistics.gram.xx))), np.array(statistics.labels)
        for index, label in enumerate(labels):
            others = names == BACKGROUND if label != BACKGROUND else names != BACKGROUND
            x[index] = statistics.class_means[others if others.any() else slice(None)].mean(axis=0)
            x[index, self.base.features.size + index] = 1
        return x, np.array(labels, str), np.full(len(labels), _DESCRIPTION_WEIGHT)
