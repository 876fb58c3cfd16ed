"""Who is on the floor, and whether they fell. It goes by heights, which a robot's turn does not change."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from har_nodes.boxes import rise
from har_nodes.classifier.posture import LYING
from har_nodes.fusion.figures import Figure
from har_nodes.records import Skeleton

FALL, ON_FLOOR = "fall", "on_floor"
STEP_S = 0.06  # The least time between two measurements.
_DESCENT_S, _SMOOTHING_S = 4.0, 0.1
# Shares of the way down: where a descent's time starts, where it counts as landed, and where its time ends.
_WAY = (0.25, 0.75, 0.85)
# Whoever lies down brakes, and goes in stages. A fall takes at most this long, or covers this share in this.
_FALL_S, _SUDDEN_SHARE, _SUDDEN_S = 1.25, 0.75, 1.0
# Depths: the least that counts, the least of a fall, and the usual ones down to a bed and to the floor.
_LEAST_DEPTH, _LEAST_FALL, _TO_A_BED, _TO_THE_FLOOR = 0.25, 0.45, 0.45, 0.7
_LIFTED = 0.12  # Of their height: the whole body is this far above where their feet were.
# A fall is told this long after the landing, when it is plain that no further stage follows.
_LANDED_S = 1.45
# How long someone lies before it is told: after a fall, otherwise, and while the encoder has yet to look.
_FALLEN_S, _LYING_S, _LOOK_WAIT_S = 0.3, 2.0, 3.0
_PLAINLY_LYING = 0.8  # What a look must show where the pose network has no say.
_RISEN, _UP_S = 0.3, 1.0


class Height(NamedTuple):
    """A figure's box at one time. A head that fills the picture, or a coat, is no body."""

    stamp_s: float
    top_px: float
    bottom_px: float
    is_body: bool
    is_detected: bool


class Descent(NamedTuple):
    """`depth` is a share of the body's height before it."""

    depth: float = 0.0
    is_sudden: bool = False
    landed_s: float = -math.inf
    is_lifted: bool = False
    was_detected: bool = (
        False  # The pose network saw them low. Pixels alone may follow a bag that was put down.
    )

    @property
    def lowness(self) -> float:
        """0 down to the height of a bed, and 1 at the floor."""
        return min(max((self.depth - _TO_A_BED) / (_TO_THE_FLOOR - _TO_A_BED), 0.0), 1.0)

    @property
    def is_fall(self) -> bool:
        return self.is_sudden and self.depth > _LEAST_FALL


def descent(heights: Sequence[Height]) -> Descent:
    """Measure how the top of a body came down to where it is."""
    stamps_s, tops, bottoms, is_body, is_detected = np.array(heights).T
    start = int(np.where(is_body, tops, np.inf).argmin())
    height = bottoms[start] - tops[start]
    if not is_body[start] or tops[-1] - tops[start] < _LEAST_DEPTH * height:
        return Descent()
    stamps_s, highest = stamps_s[start:], tops[start]
    near = np.abs(stamps_s - stamps_s[:, None]) <= _SMOOTHING_S
    drops = np.sort(np.where(near, tops[start:] - highest, np.inf))[
        np.arange(len(near)), near.sum(axis=1) // 2
    ]
    if drops[-1] < _LEAST_DEPTH * height:
        return Descent()
    # Legs that swing up after the landing do not undo it.
    shares = np.maximum.accumulate(np.minimum(drops / drops[-1], 1))
    first_s, landed_s, last_s = np.interp(_WAY, shares, stamps_s).tolist()
    quickest = (np.interp(stamps_s + _SUDDEN_S, stamps_s, shares) - shares).max()
    is_sudden = last_s - first_s < _FALL_S or quickest > _SUDDEN_SHARE
    is_lifted = bottoms[start] - np.median(bottoms[start:][stamps_s >= landed_s]) > _LIFTED * height
    was_detected = (drops * is_detected[start:]).max() > _LEAST_DEPTH * height
    return Descent(float(drops[-1] / height), bool(is_sudden), landed_s, bool(is_lifted), bool(was_detected))


class FloorWatch:
    """`state` is FALL or ON_FLOOR while one person is down, and else empty."""

    def __init__(self) -> None:
        self.state = ""
        self.descent = Descent()
        self._heights: deque[Height] = deque()
        self._low_px = self._down_px = np.full(4, np.nan)
        self._upright_s = self._down_s = -math.inf

    def measure(self, person: Skeleton, is_body: bool, now_s: float) -> None:
        """Keep the last descent for as long as the figure stays where it ended."""
        box_px = person.box_px
        top_px, bottom_px = box_px[1::2].tolist()
        if not 0 < bottom_px - top_px < math.inf or (self._heights and now_s - self._heights[-1][0] < STEP_S):
            return
        self._heights.append(Height(now_s, top_px, bottom_px, is_body, person.confidence > 0))
        while now_s - self._heights[0].stamp_s > _DESCENT_S:
            self._heights.popleft()
        latest = descent(self._heights)
        if latest.depth >= self.descent.depth or not rise(box_px, self._low_px) < _RISEN:
            self.descent, self._low_px = latest, box_px

    def update(self, figure: Figure, posture: str, now_s: float, has_encoder: bool) -> None:
        if posture != "lying" or self._upright_s == -math.inf:
            self._upright_s = now_s
        if not self.state:
            wait_s = _FALLEN_S if self.descent.is_fall else _LYING_S
            if has_encoder and not figure.current_sight:
                wait_s = _LOOK_WAIT_S
            is_rising = rise(figure.skeleton.box_px, self._low_px) > _RISEN / 2 and self.descent.lowness < 0.5
            has_landed = now_s - self.descent.landed_s > _LANDED_S and not is_rising
            if has_landed and now_s - self._upright_s > wait_s and self._floor_odds(figure) > 0:
                self.state = FALL if self.descent.is_fall else ON_FLOOR
                self._down_s, self._down_px = now_s, figure.skeleton.box_px
        elif not self._has_left_the_floor(figure, posture):
            self._down_s = now_s
        elif now_s - self._down_s > _UP_S:
            self.state = ""

    def _floor_odds(self, figure: Figure) -> float:
        """Return the log of the odds that someone who lies is on the floor, and not on a bed or a sofa."""
        odds = 3 * self.descent.lowness - 1.5 if self.descent.depth else -0.5
        odds -= 1.5 * self.descent.is_lifted
        sight = figure.current_sight
        was_seen = self.descent.was_detected or (
            not self.descent.depth and self._heights and self._heights[-1].is_body
        )
        if not was_seen and not (sight and sight.of(*LYING) > _PLAINLY_LYING):
            return -math.inf
        if sight:
            odds += math.log((sight.of("lying_on_floor") + 0.01) / (sight.of("lying_on_furniture") + 0.01))
        return odds

    def _has_left_the_floor(self, figure: Figure, posture: str) -> bool:
        """To sit up is not yet to be up."""
        risen = rise(figure.skeleton.box_px, self._down_px)
        if posture == "lying":
            return risen > _RISEN and -math.inf < self._floor_odds(figure) < -2
        return bool(posture) and risen > _RISEN * (1 if posture in ("standing", "walking") else 2)
