"""YOLO's pre- and post-processing, as Ultralytics does it."""

import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from har_nodes.perception.networks import runtimes
from har_nodes.perception.networks.weights import Task, describe, network_path, weights_folder

_STRIDE = 32
_PADDING = (114, 114, 114)
_SAME_THING_IOU = 0.6


@dataclass(frozen=True)
class Detections:
    """N things, most probable first, in pixels of the image that the network was given."""

    boxes_px: np.ndarray  # (N, 4)
    probabilities: np.ndarray  # (N,)
    classes: np.ndarray  # (N,)
    class_probabilities: np.ndarray  # Each class's best score anywhere, under the threshold too
    keypoints: np.ndarray  # (N, K, 3): x, y, confidence; K is 0 for a detector
    feature_maps: tuple[np.ndarray, ...]  # Each (C, rows, columns), valid until the network's next call
    seen_px: np.ndarray  # (4,): the box that those maps cover, padding included


def shrunk_size(shape: tuple[int, ...], size: int) -> tuple[int, int]:
    """Return the width and height of an image of this shape, with its longer side at `size`."""
    scale = size / max(shape[:2])
    return max(round(shape[1] * scale), 1), max(round(shape[0] * scale), 1)


def shrink(image_bgr: np.ndarray, size: int) -> np.ndarray:
    if max(image_bgr.shape[:2]) == size:
        return image_bgr
    return cv2.resize(image_bgr, shrunk_size(image_bgr.shape, size))


def suppress(boxes_px: np.ndarray, probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the indices that survive non-maximum suppression within each class, most probable first."""
    apart = (classes * 20_000.0)[:, None]
    rectangles = np.hstack([boxes_px[:, :2] + apart, boxes_px[:, 2:] - boxes_px[:, :2]])
    kept = cv2.dnn.NMSBoxes(rectangles.tolist(), probabilities.tolist(), 0.0, _SAME_THING_IOU)
    return np.asarray(kept, int).ravel()


class Network:
    def __init__(self, weights: Path | None, task: Task, settings: runtimes.RuntimeSettings) -> None:
        folder = weights_folder(weights)
        self.description = describe(folder, task)
        self._runtime = runtimes.choose_runtime(settings)
        self._run = runtimes.load(network_path(folder, task), settings)
        self._threads = settings.inference_threads
        self.cpu_s = 0.0  # What its runs have taken in all.

    def __str__(self) -> str:
        return f"{self.description.source} on {self._runtime}"

    def warm_up(self, size: int, aspect: float = 4 / 3) -> None:
        """Compile for this shape now, and not while frames are waiting."""
        self.detect(np.zeros((round(size / aspect), size, 3), np.uint8), size, 1.0)

    def detect(self, image_bgr: np.ndarray, size: int, min_probability: float) -> Detections:
        """Look at the image with its longer side at `size`, padded only to the next stride."""
        small = shrink(image_bgr, size)
        scale = size / max(image_bgr.shape[:2])
        pad_y, pad_x = (-side % _STRIDE for side in small.shape[:2])
        top, left = pad_y // 2, pad_x // 2
        canvas = cv2.copyMakeBorder(
            small, top, pad_y - top, left, pad_x - left, cv2.BORDER_CONSTANT, value=_PADDING
        )
        before_s = time.thread_time()
        anchors, *inner = self._run(cv2.dnn.blobFromImage(canvas, 1 / 255, swapRB=True))
        self.cpu_s += (time.thread_time() - before_s) * self._threads

        scores_end = 4 + len(self.description.class_names)
        best = anchors[0, 4:scores_end].max(axis=0)
        likely = np.flatnonzero(best >= min_probability)
        rows = anchors[0][:, likely].T
        origin = np.array([left, top], np.float32)
        centers, halves = rows[:, :2] - origin, rows[:, 2:4] / 2
        boxes = np.hstack([centers - halves, centers + halves]) / np.float32(scale)
        classes = rows[:, 4:scores_end].argmax(axis=1)
        kept = suppress(boxes, best[likely], classes)

        keypoints = rows[kept, scores_end:].reshape(len(kept), (rows.shape[1] - scores_end) // 3, 3)
        keypoints[..., :2] = (keypoints[..., :2] - origin) / scale
        limits = np.array(image_bgr.shape[1::-1] * 2, np.float32)
        seen_px = np.array([-left, -top, canvas.shape[1] - left, canvas.shape[0] - top]) / scale
        feature_maps = tuple(batch[0] for batch in inner)
        return Detections(
            boxes[kept].clip(0, limits),
            best[likely][kept],
            classes[kept],
            anchors[0, 4:scores_end].max(axis=1),
            keypoints,
            feature_maps,
            seen_px,
        )
