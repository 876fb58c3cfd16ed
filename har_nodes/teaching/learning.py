"""A base model's statistics, plus the rows of some lessons, solved again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import Model
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.records import Skeletons
from har_nodes.teaching.layering import layered
from har_nodes.training.cache import Seen
from har_nodes.training.fit import refit, thinned
from har_nodes.training.rows import clip_rows
from har_nodes.training.variations import augmented, without

_VIEWS = 6
_VIEW_STEP_S = 0.19
_ROWS_PER_VIEW = 100
# A label weighs as much as one of the base model's from this many frames, at 10 a second, or photos on.
_FULL_FRAMES, _FULL_PHOTOS = 100, 40


@dataclass(frozen=True, eq=False)
class Lesson:
    label: str
    x: np.ndarray
    """(N, d): the frames as they were seen."""
    varied: np.ndarray
    """(M, d): from other angles, and without the appearance that would tie the label to a room or a shirt."""
    amount: float
    """1 for enough."""
    photos: bool


def study(features: Features, label: str, recordings: Sequence[Sequence[Seen]]) -> Lesson:
    """Return a lesson's rows, the same every time."""
    rng = np.random.default_rng(0)
    seen, varied, amount = [], [], 0.0
    photos = True
    for recording in recordings:
        clip = Clip(f"the recording of {label}", label, recording)
        x, stamps_s = clip_rows(features, clip)
        seen.append(x[thinned(stamps_s)])
        amount += len(seen[-1]) / (_FULL_PHOTOS if clip.photo else _FULL_FRAMES)
        photos &= clip.photo
        sparse = _sparse(recording)
        for view in range(_VIEWS):
            x = clip_rows(features, replace(clip, observations=augmented(sparse, rng, flicker=0.004))).x
            x = x[:: len(x) // _ROWS_PER_VIEW + 1]
            varied.append(without(features, x, objects=view in (0, 2), appearance=not clip.photo or view < 2))
    return Lesson(label, np.concatenate(seen), np.concatenate(varied), amount, photos)


def learn(base: Model, lessons: Sequence[Lesson], forgotten: Collection[str]) -> Head:
    """Return the activity head with `lessons` added, and the base's `forgotten` labels as background."""
    filmed = {lesson.label for lesson in lessons if not lesson.photos} - {*base.labels, BACKGROUND}
    earlier = _solved(base, [lesson for lesson in lessons if lesson.label not in filmed], forgotten)
    if not filmed:
        return earlier
    means = [(lesson.label, lesson.x.mean(axis=0)) for lesson in lessons]
    return layered(earlier, _solved(base, lessons, forgotten), filmed, means)


def _solved(base: Model, lessons: Sequence[Lesson], forgotten: Collection[str]) -> Head:
    """Solve Eq. (5) on the base's statistics and the lessons' rows.

    What the base knew of a forgotten label stays as an example of none of the others. A label that is
    forgotten and then taught again cannot be its own counter-example, so it gets the base's frames back.
    """
    if not (lessons or forgotten):
        return base.activity
    if (statistics := base.activity.statistics) is None:
        raise HarError("this model holds no statistics to add to: teach the model that it was made from")
    full_weight = np.median(list(statistics.class_weights.values()))
    statistics = statistics.copy()
    amounts: dict[str, float] = defaultdict(float)
    for lesson in lessons:
        amounts[lesson.label] += lesson.amount
    for label in sorted(set(forgotten).intersection(statistics.labels) - set(amounts)):
        statistics = statistics.merged(label, BACKGROUND)
    parts = [
        (rows, lesson.label, full_weight * lesson.amount / max(amounts[lesson.label], 1) / 2 / len(rows))
        for lesson in lessons
        for rows in (lesson.x, lesson.varied)
        if len(rows)
    ]
    if parts:
        rows, labels, weights = zip(*parts, strict=True)
        counts = list(map(len, rows))
        statistics.add(np.concatenate(rows), np.repeat(labels, counts).tolist(), np.repeat(weights, counts))
    head = refit(base.features, base.activity, statistics)
    return replace(head, min_confidence=_same_threshold(head, len(head.labels) - len(base.activity.labels)))


def _same_threshold(head: Head, added_labels: int) -> float:
    """Lower `min_confidence` by what labels that score 0 take from a winner that is just at it."""
    least = head.min_confidence
    return least / (1 + least * max(added_labels, 0) * float(np.exp(-head.sharpness * least)))


def answer_shares(head: Head, x: np.ndarray) -> dict[str, float]:
    """Return the share of the rows that each label wins, the largest first."""
    probabilities = head.probabilities(x)
    sure = probabilities.max(axis=1) >= head.min_confidence
    answers = np.where(sure, np.array(head.labels)[probabilities.argmax(axis=1)], BACKGROUND)
    return {label: count / len(x) for label, count in Counter(answers.tolist()).most_common()}


def _sparse(recording: Sequence[Seen]) -> list[Seen]:
    kept: list[Seen] = []
    last_s = -np.inf
    for record in recording:
        if not isinstance(record, Skeletons):
            kept.append(record)
        elif not 0 <= record.header.stamp_s - last_s < _VIEW_STEP_S:
            kept.append(record)
            last_s = record.header.stamp_s
    return kept
