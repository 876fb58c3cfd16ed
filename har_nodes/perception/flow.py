"""Carries joints from one image to the next, between two runs of the pose network."""

from collections.abc import Sequence

import cv2
import numpy as np

from har_nodes.perception.tracking import PoseDetection
from har_nodes.records import SEEN

_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.05)
_MAX_STEP = 0.15  # Of a body's size; a longer step is a joint that slid onto something else.


def follow(people: Sequence[PoseDetection], before_gray: np.ndarray, gray: np.ndarray, scale: float) -> None:
    """Move everyone's joints and box by Lucas-Kanade flow. The images are `scale` times the frame."""
    starts = np.concatenate([person.keypoints[:, :2] for person in people]) * np.float32(scale)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before_gray, gray, starts, starts.copy(), winSize=(11, 11), maxLevel=2, criteria=_CRITERIA
    )
    all_steps = ((ends - starts) / np.float32(scale)).reshape(len(people), -1, 2)
    for person, steps, followed in zip(people, all_steps, found.reshape(len(people), -1), strict=True):
        seen = person.keypoints[:, 2] >= SEEN
        good = (followed > 0) & (seen | ~seen.any())
        good &= np.hypot(*steps.T) < _MAX_STEP * person.size_px
        if good.any():
            common = np.sort(steps[good], axis=0)[good.sum() // 2]
            person.keypoints[:, :2] += np.where(good[:, None], steps, common)
            person.box_px = (person.box_px.reshape(2, 2) + common).ravel()
