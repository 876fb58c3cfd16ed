"""Training: λ and the confidence are chosen on people or recordings that the weights have not seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import Head, refuse_states
from har_nodes.classifier.model import Model
from har_nodes.classifier.statistics import Statistics
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.training.examples import Examples, local_means, with_examples
from har_nodes.training.folds import ROW_STEP_S, Fold, Sample, deal
from har_nodes.training.problem import Problem
from har_nodes.training.rows import Outline, choose_features, contexts, outline, row_chunks
from har_nodes.training.validation import Validation


@dataclass(frozen=True)
class Options:
    """A λ is Eq. (5)'s, on standardized features and rows of mean weight 1; None is cross-validated."""

    lambda1: float | None = None
    lambda2: float | None = None
    solver: str = "admm"
    kept_share: float = 0.755  # Of held-out frames that count as familiar; 1 turns that test off.
    features: str = "default"
    objects: Sequence[str] | None = None
    in_meters: bool | None = None

    def __post_init__(self) -> None:
        if not all(0 <= value < np.inf for value in (self.lambda1 or 0, self.lambda2 or 0)):
            raise HarError("lambda1 and lambda2 must be finite and not negative")


DEFAULTS = Options()
_CALIBRATION = (
    "sharpness",
    "background_bias",
    "min_confidence",
    "max_distance",
    "widths",
    "rule",
    "start_pace",
    "linger_s",
    "needs_look",
)
_MOST_EXAMPLES = 600
# A feature that is added later was 0 in training. This scale frees it of λ, so that no other weight moves.
_ADDED_SCALE = 300.0


def train(
    clips: Iterable[Clip],
    options: Options = DEFAULTS,
    announce: Callable[[Sequence[Outline]], None] = lambda _: None,
) -> Model:
    """Train an activity model in which every label counts the same.

    `clips` is gone through twice, and held only if it is an iterator. `announce` is called in between.
    """
    clips = list(clips) if isinstance(clips, Iterator) else clips
    outlines, counts = [], []
    for clip in clips:
        outlines.append(outline(clip))
        counts.append(_row_count(clip))
    announce(outlines)
    labels = [one.label for one in outlines]
    refuse_states(labels)
    features = choose_features(outlines, options.features, options.objects, options.in_meters)
    folds = deal(_samples(features, clips, row_weights(labels, counts)), features.size)
    head = fit_folds(features, folds, options)
    held = Examples.joined([Examples(fold.held.x, fold.held.labels) for fold in folds])
    head = with_examples(head, local_means(held, head.scales, _MOST_EXAMPLES))
    if empty := sorted(set(labels) - set(head.labels)):
        raise HarError(f"no joints were seen in {', '.join(empty)}: add recordings, or remove the label")
    always_looked = all(one.encoder for one in outlines if one.first)
    return Model(features, replace(head, needs_look=always_looked and features.looks is not None))


def thinned(stamps_s: np.ndarray) -> np.ndarray:
    """Return which frames to train on: the first in each ROW_STEP_S."""
    return np.diff(np.floor(stamps_s / ROW_STEP_S + 1e-3), prepend=np.nan) != 0


def row_weights(labels: Sequence[str], counts: Sequence[int]) -> list[float]:
    """Weight clips' rows so that labels count the same, and a clip by the square root of its length."""
    totals: dict[str, float] = {}
    for label, count in zip(labels, counts, strict=True):
        totals[label] = totals.get(label, 0.0) + count**0.5
    return [count and 1 / (count**0.5 * totals[label]) for label, count in zip(labels, counts, strict=True)]


def _row_count(clip: Clip) -> int:
    headers = [one.frame.header for one in contexts(clip) if clip.covers(one.frame.header.stamp_ns)]
    return int(thinned(np.array([header.stamp_s for header in headers])).sum())


def _samples(features: Features, clips: Iterable[Clip], weights: Sequence[float]) -> Iterator[Sample]:
    for clip, weight in zip(clips, weights, strict=True):
        for x, stamps_s in row_chunks(features, clip):
            yield Sample(x[thinned(stamps_s)], clip.label, clip.person or clip.source, weight)


def pooled(folds: Sequence[Fold]) -> Statistics:
    """Return the statistics of all folds, with rows of mean weight 1."""
    total = reduce(add, (fold.statistics for fold in folds))
    return Statistics(total.labels, total.gram * (sum(fold.rows for fold in folds) / total.gram.weight))


def fit_head(features: Features, samples: Iterable[Sample], options: Options = DEFAULTS) -> Head:
    return fit_folds(features, deal(samples, features.size), options)


def fit_folds(features: Features, folds: Sequence[Fold], options: Options = DEFAULTS) -> Head:
    if not folds:
        raise HarError("no joints were seen in any frame, so there is nothing to train on")
    statistics, rows = pooled(folds), sum(fold.rows for fold in folds)
    validation = Validation(features, folds)
    given = (None if value is None else value / rows for value in (options.lambda1, options.lambda2))
    per_row = validation.choose_lambdas(*given)
    head = Problem(features, statistics).head(per_row[0] * rows, per_row[1] * rows, options.solver)
    head = validation.calibrated(head, per_row, options.kept_share)
    return replace(head, stored_statistics=statistics.stored())


def refit(features: Features, head: Head, statistics: Statistics) -> Head:
    """Solve again on more frames, labels or features, with the λ, scales and calibration of `head`."""
    scales = np.pad(head.scales, (0, features.size - len(head.scales)), constant_values=_ADDED_SCALE)
    (problem := Problem(features, statistics, scales)).start_from(head)
    solved = problem.head(head.lambda1, head.lambda2)
    kept = {name: getattr(head, name) for name in _CALIBRATION}
    return replace(solved, **kept)
