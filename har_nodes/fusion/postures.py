"""One person's posture, from their joints, the latest wide look, and how far they have come down."""

import math
from collections import deque
from itertools import takewhile

import numpy as np

from har_nodes.body import part
from har_nodes.boxes import width_per_height
from har_nodes.classifier.features.joints import read_joints
from har_nodes.classifier.features.tracks import FeatureTrack, FrameContext
from har_nodes.classifier.posture import LYING, POSTURES, PostureModel, softmax
from har_nodes.fusion.falls import Descent
from har_nodes.fusion.figures import Figure
from har_nodes.records import Skeletons

_STANDING, _WALKING, _SITTING, _BENDING, _LYING = range(len(POSTURES))
# What the joints' scores are multiplied by, and by how much less without a knee or from a doubtful figure.
_POSE_SHARPNESS, _WITHOUT_LEGS = 7.0, 0.6
_DOUBTFUL_CONFIDENCE, _SURE_CONFIDENCE = 0.3, 0.85
_LOOK_FLOOR = 0.01
_BODY_CONFIDENCE = 0.6
# For someone who has come down: to the floor, at all, and by their box's width over its height.
_LOW_WEIGHT, _SUNK_WEIGHT, _FLAT_SCORES = 3.0, 2.0, ((0.7, 1.0, 1.7), (-3.0, 0.0, 2.0))
# Of a walker's height, in a second: the least that they move sideways, or grow or shrink.
_SIDEWAYS, _NEARER = 0.15, 0.08
_TRAVEL_S, _TRAVEL_SCORES = 1.1, ((0.5, 1.5), (-4.0, 0.5))
_KNEES = ("left_knee", "right_knee")
# By the interquartile range of their gap, of the height. Still knees outweigh all that the joints can score.
_STRIDE_SCORES = ((0.016, 0.022, 0.028), (-9.0, -3.0, 0.0))
_SMOOTHING_S = 0.15
_SURE, _KEPT = 0.6, 0.3
# How long another answer must lead. Between lying and the rest it is urgent.
_SWITCH_S, _SWITCH_LYING_S = 0.4, 0.1


class PostureTrack:
    """`shows_body` tells whether the last frame showed a clear figure, down to the hips at least."""

    def __init__(self, model: PostureModel) -> None:
        self._model, self._track = model, FeatureTrack(model.features)
        parts = np.array([part(joint) for joint in model.features.joints])
        self._needed = np.array([parts == "neck", parts == "pelvis", parts == "knee"])
        self._probabilities = np.zeros(len(POSTURES))
        self._stamp_s, self.shows_body = -math.inf, False
        self._posture, self._against_s = "", 0.0
        self._knee_gaps: deque[tuple[float, ...]] = deque()

    def update(self, frame: Skeletons, figure: Figure, descent: Descent) -> str:
        """Return the posture, or "" when unsure."""
        step_s, self._stamp_s = frame.header.stamp_s - self._stamp_s, frame.header.stamp_s
        scores = self._of_joints(frame, figure)
        if sight := figure.current_sight:
            shares = [sight.of(name) for name in ("standing", "standing", "sitting", "bending")]
            shares.append(sight.of(*LYING))
            # As far as a look shows no person, it says nothing of their posture.
            scores += np.log(np.array(shares) + (1 - sum(shares[1:])) / 4 + _LOOK_FLOOR)
        if descent.depth:
            scores[[_STANDING, _WALKING]] -= _SUNK_WEIGHT
            scores[_LYING] += _LOW_WEIGHT * descent.lowness + np.interp(
                width_per_height(figure.skeleton.box_px), *_FLAT_SCORES
            )
        scores[_WALKING] += np.interp(_travel(figure), *_TRAVEL_SCORES) + self._of_stride(frame, figure)
        blend = 1 - math.exp(-step_s / _SMOOTHING_S)
        self._probabilities += blend * (softmax(scores) - self._probabilities)

        wanted = self._leading()
        self._against_s = max(self._against_s + (-step_s if wanted == self._posture else step_s), 0.0)
        if self._against_s > (_SWITCH_LYING_S if wanted == "lying" else _SWITCH_S):
            self._posture, self._against_s = wanted, 0.0
        return self._posture

    def _of_joints(self, frame: Skeletons, figure: Figure) -> np.ndarray:
        person = figure.skeleton
        (x,), (seen,) = self._track.update([FrameContext(frame, person, None)])
        has_neck, has_hip, has_knee = np.dot(self._needed, seen).tolist()
        self.shows_body = has_hip and person.confidence >= _BODY_CONFIDENCE
        if not (has_neck and has_hip):
            return np.array([0.0, -3.0, 0.0, 0.0, 0.0])
        # A held figure has no confidence, and another tracker may give none.
        trust = np.interp(person.confidence or 0.7, (_DOUBTFUL_CONFIDENCE, _SURE_CONFIDENCE), (0.3, 1))
        return _POSE_SHARPNESS * trust * (1 if has_knee else _WITHOUT_LEGS) * self._model.pose_scores(x)

    def _of_stride(self, frame: Skeletons, figure: Figure) -> float:
        """A turning camera moves a figure too, but only a walker's knees swing against each other."""
        person, now_s = figure.skeleton, frame.header.stamp_s
        (knees_px,), (seen,) = read_joints([person], frame.joint_names, _KNEES, False)
        if seen.all() and (height_px := person.box_px[3] - person.box_px[1]) > 0:
            self._knee_gaps.append((now_s, *((knees_px[0] - knees_px[1]) / height_px).tolist()))
        while self._knee_gaps and now_s - self._knee_gaps[0][0] > _TRAVEL_S:
            self._knee_gaps.popleft()
        if len(self._knee_gaps) < 3:
            return 0.0
        gaps = np.sort(np.array(self._knee_gaps)[:, 1:], axis=0)
        quarter = len(gaps) // 4
        return float(np.interp(np.hypot(*(gaps[-1 - quarter] - gaps[quarter])), *_STRIDE_SCORES))

    def _leading(self) -> str:
        shares = dict(zip(POSTURES, self._probabilities.tolist(), strict=True))
        # Doubt between standing and walking is no doubt that someone is on their feet.
        stepping, other = sorted(("standing", "walking"), key=shares.__getitem__, reverse=True)
        shares[stepping] += shares[other]
        best = max(shares, key=shares.__getitem__)
        if shares[best] >= _SURE:
            return best
        return self._posture if shares.get(self._posture, 0) >= _KEPT else ""


def _travel(figure: Figure) -> float:
    """Return about 1 or more for a figure that moves as a walker does. A reaching arm moves only one side."""
    recent = [*takewhile(lambda one: figure.seen_s - one[0] <= _TRAVEL_S, reversed(figure.boxes))]
    if not recent or (step_s := recent[0][0] - recent[-1][0]) < _TRAVEL_S / 4:
        return 0.0
    box_px, earlier_px = recent[0][1], recent[-1][1]
    left, top, right, bottom = ((box_px - earlier_px) / (box_px[3] - box_px[1]) / step_s).tolist()
    return max((left * right > 0) * min(abs(left), abs(right)) / _SIDEWAYS, abs(bottom - top) / _NEARER)
