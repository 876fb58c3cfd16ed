"""What the hands do, in four cues that any camera and any frame rate give alike."""

import math
from dataclasses import dataclass

import numpy as np

from har_nodes.body import SIDES

GESTURE_JOINTS = (
    "head",
    "neck",
    *(f"{side}_{part}" for part in ("shoulder", "elbow", "wrist") for side in SIDES),
)
GESTURES = ("hand_at_face", "raised_hand", "swinging_hand", "arms_down")
_AT_FACE_M, _SOFTNESS_M = 0.25, 0.04
# A raised hand is this far above its elbow, and no further than this below the neck.
_ABOVE_ELBOW_M, _BELOW_NECK_M = 0.08, 0.12
# An arm hangs if its elbow is this far below the shoulder, and no wrist is seen less far below the elbow.
_HANGING_M = 0.16
# Someone who faces the camera shows this much of their shoulders. A waving hand is this far from the face,
# and from the other hand, unlike one that claps.
_FACING_M, _CLEAR_OF_FACE_M, _APART_M = 0.15, 0.2, 0.3
# A stroke of a wave goes this far sideways, and takes a time between these.
_STROKE_M, _STROKE_S = 0.05, (0.09, 0.7)
_MOST_HIDDEN_S = 0.25


@dataclass
class _Swing:
    """Counts how often in a row one hand has turned back, and forgets once it rests or comes down."""

    extreme_m: float = math.nan
    direction: float = 0.0
    turns: int = 0
    stroke_s: float = 0.0
    hidden_s: float = 0.0

    def update(self, step_s: float, sideways_m: float, shown: bool) -> bool:
        self.stroke_s += step_s
        self.hidden_s = 0.0 if shown else self.hidden_s + step_s
        if self.stroke_s > _STROKE_S[1] or self.hidden_s > _MOST_HIDDEN_S:
            self.extreme_m, self.direction, self.turns, self.stroke_s = math.nan, 0.0, 0, 0.0
        moved_m = sideways_m - self.extreme_m
        if shown and (math.isnan(moved_m) or moved_m * self.direction > 0):
            self.extreme_m = sideways_m
        elif shown and abs(moved_m) > _STROKE_M and self.stroke_s > _STROKE_S[0]:
            self.turns += self.direction != 0
            self.extreme_m, self.direction, self.stroke_s = sideways_m, math.copysign(1, moved_m), 0.0
        return self.turns > 1  # Any reach has one turn.


class Gestures:
    def __init__(self) -> None:
        self._swings = _Swing(), _Swing()

    def update(self, steps_s: np.ndarray, points_m: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Take GESTURE_JOINTS (N, 8, x right and y down), and return GESTURES (N, 4), each from 0 to 1."""
        head, neck, shoulders, elbows, wrists = np.split(points_m, [1, 2, 4, 6], axis=1)
        has_head, has_neck, has_shoulder, has_elbow, has_wrist = np.split(seen, [1, 2, 4, 6], axis=1)
        reach_m = np.linalg.norm(wrists - head, axis=2)
        at_face = _step(_AT_FACE_M - reach_m) * (has_wrist & has_head)
        upright = np.where(has_elbow, _step(elbows[..., 1] - wrists[..., 1] - _ABOVE_ELBOW_M), 1.0)
        raised = upright * _step(neck[..., 1] + _BELOW_NECK_M - wrists[..., 1]) * (has_wrist & has_neck)
        facing = has_shoulder.all(axis=1) & (shoulders[:, 0, 0] - shoulders[:, 1, 0] > _FACING_M)
        apart = ~has_wrist.all(axis=1) | (np.linalg.norm(wrists[:, 0] - wrists[:, 1], axis=1) > _APART_M)
        shown = (raised > 0.5) & (facing & apart)[:, None] & has_head & (reach_m > _CLEAR_OF_FACE_M)
        frames = zip(steps_s.tolist(), (wrists - neck)[..., 0].tolist(), shown.tolist(), strict=True)
        swinging = [
            max(swing.update(step_s, sideways_m[side], up[side]) for side, swing in enumerate(self._swings))
            for step_s, sideways_m, up in frames
        ]
        hanging = _step(elbows[..., 1] - shoulders[..., 1] - _HANGING_M) * (has_elbow & has_shoulder)
        hanging *= np.where(has_wrist, _step(wrists[..., 1] - elbows[..., 1] - _HANGING_M), 1.0)
        cues = (
            at_face.max(axis=1),
            (raised * (1 - at_face)).max(axis=1),
            swinging,
            facing * hanging.min(axis=1),
        )
        return np.column_stack(cues).astype(np.float32)


def _step(excess_m: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(excess_m / _SOFTNESS_M / 2)
