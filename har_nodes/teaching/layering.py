"""New labels from video, laid over a head that was solved without them.

A video of one person is so tight a cluster that solving with it lowers every other label's score wherever a
pose resembles it. Here the earlier labels keep their scores, and lose a frame only to a clear likeness.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from har_nodes.classifier.head import BACKGROUND, Head

# A likeness is about 1 on a label's own lesson. It wins over no activity from _LEAST_LIKENESS on, and over
# an earlier activity from as much higher as that one leads no activity, divided by _GAIN.
_LEAST_LIKENESS, _GAIN = 0.4, 2.5
# Each further label takes a little of the others' scores, and gives this much of its own back to them.
_SHARED = 0.2
# However sure the earlier head is of something else, a lesson has no more than this lead to make up.
_MOST_LEAD = 0.6
# A label needs this much more likeness than what was taught as no activity has.
_MARGIN = 0.15
_FAINTEST_SCORE = 0.1


def layered(
    earlier: Head, whole: Head, new: Collection[str], means: Sequence[tuple[str, np.ndarray]]
) -> Head:
    """`whole` was solved with the `new` labels, and `earlier` without. `means` has each lesson's mean row.

    An earlier activity that has lessons too takes its scores from the head that could compare them all.
    """
    kept, solved = _columns(earlier), _columns(whole)
    labels = np.array([label for label, _ in means])
    rows = np.array([np.append(mean, np.float32(1)) for _, mean in means])
    columns = solved | {label: kept[label] for label in kept if label == BACKGROUND or label not in labels}
    together = np.sum([solved[label] for label in sorted(new)], axis=0)
    for label in new:
        x = rows[labels == label].mean(axis=0)
        score = solved[label] + _SHARED * (together - solved[label])
        # A short lesson, or one that shares its frames with another, scores well under 1.
        likeness = score / max(float(x @ solved[label]), _FAINTEST_SCORE) ** 0.5
        likeness[-1] -= np.max(rows[labels == BACKGROUND] @ likeness + _MARGIN, initial=_LEAST_LIKENESS)
        columns[label] = _GAIN * likeness + _level(kept, x)
    table = np.column_stack([columns[label] for label in whole.labels])
    return replace(whole, weights=table[:-1], intercept=table[-1], min_confidence=earlier.min_confidence)


def _columns(head: Head) -> dict[str, np.ndarray]:
    """Return each label's weights, followed by its intercept."""
    return dict(zip(head.labels, np.vstack([head.weights, head.intercept]).T, strict=True))


def _level(columns: Mapping[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """Return the background's column, moved toward the winner's until that leads by _MOST_LEAD at most."""
    winner = max(columns.values(), key=lambda column: float(x @ column))
    lead = winner - columns.get(BACKGROUND, 0)
    return winner - lead * (_MOST_LEAD / max(float(x @ lead), _MOST_LEAD))
