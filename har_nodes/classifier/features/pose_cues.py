"""Each link's recent past in a few numbers that mean the same at any frame rate."""

from collections.abc import Sequence

import numpy as np

from har_nodes.classifier.features.history import History
from har_nodes.classifier.features.links import Links

# Under a square root, motion smaller than this would be mostly the tracker's jitter.
_JITTER_M = 0.0005
# No body moves further than this between frames: the video was cut, or the tracker swapped two people.
_JUMP_M, _JUMP_M_S = 0.08, 3.0


def cue_shape(links: int, in_meters: bool, memories: int) -> tuple[int, int, int]:
    """Return (kinds, links, coordinates and a length). One flag for each link follows these cues.

    The kinds are the link over the shortest memory, how far that is from its mean over each longer one,
    and the square root of its spread over each memory. All but the first are zero in a photo.
    """
    return 2 * memories, links, 3 + in_meters


class PoseCues:
    """Only frames that show a link count towards its means, and its cues fade with its flag."""

    def __init__(self, body: Links, in_meters: bool, memories_s: Sequence[float]) -> None:
        _, links, width = cue_shape(len(body.links), in_meters, len(memories_s))
        self._body, self._shape = body, (-1, len(memories_s), 3, links * width)
        self._history = History(memories_s, 3 * links * width)
        self._points = np.zeros((1, len(body.joints), width - 1))
        self._seen = np.zeros((1, len(body.joints)), bool)

    def update(
        self, steps_s: np.ndarray, points: np.ndarray, seen: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Take the joints of N frames, and return their cues (N, all of them) and the body's sizes (N,)."""
        vectors, linked, sizes = self._body.vectors(points, seen)
        count, _, width = vectors.shape
        values = vectors.reshape(count, -1)
        powers = np.concatenate([linked.repeat(width, axis=1), values, values * values], axis=1)
        cuts = self._cuts(steps_s, points, seen, sizes)
        sums = self._history.update(steps_s, powers, cuts).reshape(self._shape)
        weights = sums[:, :, 0] + 1e-12
        means = sums[:, :, 1] / weights
        spreads = np.sqrt(np.abs(sums[:, :, 2] / weights - means * means))
        motion = np.sqrt(spreads + _JITTER_M) - _JITTER_M**0.5
        means[:, 1:] -= means[:, :1]
        cues = (np.concatenate([means, motion], axis=1) * weights[:, :1]).reshape(count, -1)
        return np.concatenate([cues, weights[:, 0, ::width]], axis=1, dtype=np.float32), sizes

    def _cuts(
        self, steps_s: np.ndarray, points: np.ndarray, seen: np.ndarray, sizes: np.ndarray
    ) -> list[bool]:
        """Mark the frames in which the joints have, on average, jumped."""
        moves = points - np.concatenate([self._points, points[:-1]])
        both = seen & np.concatenate([self._seen, seen[:-1]])
        self._points, self._seen = points[-1:], seen[-1:]
        limits = sizes * (_JUMP_M + _JUMP_M_S * steps_s)
        excess = (np.sqrt(np.einsum("njd,njd->nj", moves, moves)) - limits[:, None]) * both
        return (excess.sum(axis=1) * sizes > 0).tolist()
