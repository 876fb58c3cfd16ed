"""What a person looks like: inner features for the classifier, and clothing colors for the tracker."""

import cv2
import numpy as np

from har_nodes.body import TORSO
from har_nodes.perception.attributes import square_patch
from har_nodes.perception.networks.yolo import Detections
from har_nodes.records import COCO_JOINTS, SEEN

_HEAD = slice(0, 5)
_WRISTS = [COCO_JOINTS.index("left_wrist"), COCO_JOINTS.index("right_wrist")]
_ELBOWS = [COCO_JOINTS.index("left_elbow"), COCO_JOINTS.index("right_elbow")]
_HAND_PAST_WRIST = 0.3
_REGION_RADIUS_M = 0.1


def hands_px(joints_px: np.ndarray, confidences: np.ndarray) -> np.ndarray:
    """Return (0 to 2, 2): where the seen hands are, a little past the wrists."""
    wrists = joints_px[_WRISTS]
    forearms = (wrists - joints_px[_ELBOWS]) * (confidences[_ELBOWS, None] >= SEEN)
    return (wrists + _HAND_PAST_WRIST * forearms)[confidences[_WRISTS] >= SEEN]


def inner_features(found: Detections, index: int, scale_px_m: float) -> np.ndarray:
    """Average the finer feature map over the hands, the head and the body, and the coarser over the body.

    A region that is unseen gives zeros.
    """
    fine, coarse = found.feature_maps
    joints_px, confidences = found.keypoints[index, :, :2], found.keypoints[index, :, 2]
    fine_px, cell_px = _cells(fine, found.seen_px)
    radius_px = np.fmax(_REGION_RADIUS_M * scale_px_m, 0.6 * cell_px)
    start_px, end_px = found.boxes_px[index].reshape(2, 2)

    def around(points_px: np.ndarray) -> np.ndarray:
        across, down = (
            np.exp(-0.5 * ((fine_px[axis] - points_px[:, axis, None]) / radius_px) ** 2) for axis in (0, 1)
        )
        return _average(fine, down.T @ across)

    def over_body(feature_map: np.ndarray) -> np.ndarray:
        centers_px, side_px = _cells(feature_map, found.seen_px)
        across, down = (
            (centers_px[axis] > start_px[axis] - side_px / 2)
            & (centers_px[axis] < end_px[axis] + side_px / 2)
            for axis in (0, 1)
        )
        return _average(feature_map, np.outer(down, across))

    hands, head = hands_px(joints_px, confidences), joints_px[_HEAD][confidences[_HEAD] >= SEEN]
    # Two decimals lose nothing that the classifier uses, and halve a recording.
    return np.concatenate([around(hands), around(head), over_body(fine), over_body(coarse)]).round(2)


def _cells(feature_map: np.ndarray, seen_px: np.ndarray) -> tuple[list[np.ndarray], float]:
    """Return the x and the y of the map's cell centers in the image, and the side of a cell."""
    side_px = (seen_px[2] - seen_px[0]) / feature_map.shape[2]
    return [seen_px[axis] + side_px * np.arange(0.5, feature_map.shape[2 - axis]) for axis in (0, 1)], side_px


def _average(feature_map: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares = (weights.ravel() / max(weights.sum(), 1e-6)).astype(np.float32)
    return feature_map.reshape(len(feature_map), -1) @ shares


def clothing(image_bgr: np.ndarray, box_px: np.ndarray, keypoints: np.ndarray) -> np.ndarray:
    """Return the square root of the torso's color histogram, so that a dot product compares two."""
    torso = keypoints[TORSO]
    if (torso[:, 2] >= SEEN).all():
        start, end = torso[:, :2].min(axis=0), torso[:, :2].max(axis=0)
    else:
        start, end = (3 * box_px[:2] + box_px[2:]) / 4, (box_px[:2] + 3 * box_px[2:]) / 4
    patch = square_patch(image_bgr, start, end, 16)
    counts = cv2.calcHist([patch], [0, 1, 2], None, [4, 4, 4], [0, 256] * 3)
    return np.sqrt(counts.ravel() / 256)
