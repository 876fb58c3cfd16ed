"""Tells whether a camera is still in a pose, from where a few edges were. Keeps no brightness or color."""

import cv2
import numpy as np

SIDE_PX = 320
COLUMNS, ROWS = 8, 6  # A cell gives at most two landmarks: too few to sketch the scene.
MAX_LANDMARKS = 2 * COLUMNS * ROWS
LEAST_LANDMARKS = 4
REACH_PX = 5
TOLERANCE_PX = 1.0
LEAST_SLOPE = 2.0  # Gray levels a pixel. A quarter of it is enough to find the edge again in dim light.
SHARE_OF_ALL = 0.2
SHARE_OF_SEEN = 0.57


def find_landmarks(image_bgr: np.ndarray, permanence: np.ndarray) -> np.ndarray:
    """Return rows of x, y (at SIDE_PX), the angle toward an edge's brighter side, and a weight.

    `permanence` is an image of how likely each place is to stay as it is, from 0 (do not use) to 1.
    """
    slopes = _slopes(image_bgr)
    height, width = slopes.shape[:2]
    weights = cv2.resize(permanence, (width, height), interpolation=cv2.INTER_NEAREST)
    strength = np.linalg.norm(slopes, axis=2)
    scaled = (slopes * 64).astype(np.int16)
    ridges = cv2.Canny(scaled[..., 0], scaled[..., 1], 64 * LEAST_SLOPE, 64 * LEAST_SLOPE, L2gradient=True)
    margin = REACH_PX + 1
    y, x = np.argwhere((ridges * weights)[margin:-margin, margin:-margin]).T + margin
    # Each cell's best edge is wanted; twenty tries are plenty, and bound the work on a busy texture.
    upright = np.abs(slopes[y, x, 0]) > np.abs(slopes[y, x, 1])
    slots = 2 * (y * ROWS // height * COLUMNS + x * COLUMNS // width) + upright
    candidates = np.column_stack([x, y, np.arctan2(slopes[y, x, 1], slopes[y, x, 0]), weights[y, x]])
    order = np.argsort(-strength[y, x] * weights[y, x], kind="stable")
    landmarks = []
    for slot in np.unique(slots):
        tries = candidates[order[slots[order] == slot][:20]]
        offsets = _offsets_px(slopes, tries)
        for (x_px, y_px, angle, weight), offset in zip(tries, offsets, strict=True):
            if abs(offset) <= TOLERANCE_PX:
                landmarks.append(
                    (x_px + offset * np.cos(angle), y_px + offset * np.sin(angle), angle, weight)
                )
                break
    return np.reshape(landmarks if len(landmarks) >= LEAST_LANDMARKS else [], (-1, 4))


def in_place(image_bgr: np.ndarray, landmarks: np.ndarray) -> bool:
    """Return whether some of all landmarks, and most of those that are not hidden or gone, have not moved.

    A camera that slides along the counter's edge leaves that edge in place, so each direction of travel is
    judged by the landmarks that it would have displaced.
    """
    offsets = np.abs(_offsets_px(_slopes(image_bgr), landmarks))
    directions = np.linspace(0, np.pi, 12, endpoint=False)[:, None]
    evidence = landmarks[:, 3] * (np.cos(landmarks[:, 2] - directions) ** 2 + 0.01)
    needed = np.maximum(SHARE_OF_ALL * evidence.sum(axis=1), SHARE_OF_SEEN * evidence @ (offsets < REACH_PX))
    return bool((evidence @ (offsets <= TOLERANCE_PX) >= needed).all())


def _slopes(image_bgr: np.ndarray) -> np.ndarray:
    """Return the (H, W, 2) brightness gradient at SIDE_PX."""
    gray = cv2.cvtColor(image_bgr, cv2.COLOR_BGR2GRAY)
    scale = SIDE_PX / max(gray.shape)
    size = (max(round(gray.shape[1] * scale), 1), max(round(gray.shape[0] * scale), 1))
    small = cv2.resize(gray, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    smooth = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.2)
    return cv2.merge([cv2.Sobel(smooth, -1, 1, 0, scale=1 / 8), cv2.Sobel(smooth, -1, 0, 1, scale=1 / 8)])


def _offsets_px(slopes: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """Return how far across itself each landmark's edge now lies; infinity where there is none like it."""
    steps = np.linspace(-REACH_PX, REACH_PX, 8 * REACH_PX + 1)
    x, y, angle = landmarks.T[:3, :, None]
    places = np.dstack([x + steps * np.cos(angle), y + steps * np.sin(angle)]).astype(np.float32)
    samples = cv2.remap(slopes, places[..., 0], places[..., 1], cv2.INTER_CUBIC)
    across = samples[..., 0] * np.cos(angle) + samples[..., 1] * np.sin(angle)
    peak = (np.arange(len(landmarks)), across.argmax(axis=1))
    alike = across[peak] >= np.maximum(LEAST_SLOPE / 4, 0.94 * np.linalg.norm(samples[peak], axis=1))
    return np.where(alike, steps[peak[1]], np.inf)
