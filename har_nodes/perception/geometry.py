"""From pixels to meters: with depth where there is any, and from the size of a body where not."""

import math

import cv2
import numpy as np

from har_nodes.body import BONES_M, TORSO
from har_nodes.records import COCO_JOINTS, SEEN, Frame, Intrinsics

_STARTS, _ENDS = (np.array([COCO_JOINTS.index(bone[end]) for bone in BONES_M]) for end in (0, 1))
_LENGTHS_M = np.array(list(BONES_M.values()))

_PATCH = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2), axis=-1).reshape(-1, 2)
_JOINT_RADIUS_M = 0.05
_REACH_M = 0.9
_MIN_READINGS = 3
_ANGLES_RAD = np.radians(np.arange(90.0))
_ITERATIONS = (cv2.TERM_CRITERIA_COUNT, 30, 0.0)  # The default of five is degrees off on a wide lens.


def camera_of(frame: Frame, field_of_view_deg: float) -> Intrinsics:
    """Return the frame's own intrinsics, or those of a typical camera."""
    if frame.intrinsics:
        return frame.intrinsics
    height, width = frame.image_bgr.shape[:2]
    focal_px = (height if frame.sideways else width) / 2 / math.tan(math.radians(field_of_view_deg) / 2)
    return Intrinsics(focal_px, focal_px, width / 2, height / 2)


def pixels_per_meter(joints_px: np.ndarray, confidences: np.ndarray) -> float:
    """Return how large this body looks, or NaN when no bone is seen.

    Turning only ever shortens a bone, so the longest-looking ones tell the truth; the very longest
    is left out because one misplaced joint would decide it.
    """
    seen = (confidences[_STARTS] >= SEEN) & (confidences[_ENDS] >= SEEN)
    ratios = np.sort((np.hypot(*(joints_px[_STARTS] - joints_px[_ENDS]).T) / _LENGTHS_M)[seen])
    return float(ratios[len(ratios) * 3 // 4]) if len(ratios) and ratios[-1] > 0 else math.nan


def back_project(points_px: np.ndarray, depths_m: np.ndarray | float, camera: Intrinsics) -> np.ndarray:
    """(..., 2) pixels at (...) depths to (..., 3) meters in the optical frame."""
    points_m = np.empty((*points_px.shape[:-1], 3), np.float32)
    points_m[..., :2] = _undistorted(_normalized(points_px, camera), camera) * np.expand_dims(depths_m, -1)
    points_m[..., 2] = depths_m
    return points_m


def bearing_rad(point_px: np.ndarray, camera: Intrinsics) -> float:
    """Return the angle from the optical axis to a pixel, positive to the left."""
    return -math.atan(_undistorted(_normalized(point_px, camera), camera)[0])


def depth_from_size(center_px: np.ndarray, scale_px_m: float, camera: Intrinsics) -> float:
    """Return the depth of a body that looks this large. A lens that draws it inward shrinks it as much."""
    seen = _normalized(center_px, camera)
    radius = math.hypot(*_undistorted(seen, camera))
    magnification = math.hypot(*seen) / radius if radius > 1e-6 else 1.0
    return math.sqrt(camera.fx * camera.fy) * magnification / max(scale_px_m, 1.0)


def _normalized(points_px: np.ndarray, camera: Intrinsics) -> np.ndarray:
    return (np.asarray(points_px, float) - (camera.cx, camera.cy)) / (camera.fx, camera.fy)


def _undistorted(points: np.ndarray, camera: Intrinsics) -> np.ndarray:
    """Return x/z and y/z of the rays that the lens shows at (..., 2) normalized image points."""
    if camera.fisheye:
        # A table of the lens's curve, since OpenCV's iteration fails toward the rim.
        radii = _ANGLES_RAD * np.polyval([*camera.distortion[::-1], 1.0], _ANGLES_RAD**2)
        seen = np.fmax(np.linalg.norm(points, axis=-1, keepdims=True), 1e-9)
        return points / seen * np.tan(np.interp(seen, np.maximum.accumulate(radii), _ANGLES_RAD))
    if not camera.distortion or not points.size:
        return points
    lens = np.eye(3), np.array(camera.distortion), np.eye(3), np.eye(3)
    return cv2.undistortPointsIter(points.reshape(-1, 1, 2), *lens, _ITERATIONS).reshape(points.shape)


def joint_depths(
    frame: Frame, joints_px: np.ndarray, confidences: np.ndarray, scale_px_m: float
) -> tuple[np.ndarray, float]:
    """Return each joint's depth and the body's, NaN where unknown.

    A patch on a thin limb also holds the wall behind it. So readings beyond a body's reach are
    dropped, and the nearer part of the rest counts.
    """
    radius_px = np.fmax(_JOINT_RADIUS_M * scale_px_m, 2.0)
    patches = _patches(frame, joints_px, radius_px)
    patches[confidences < SEEN] = np.nan
    rough = _quantile(patches, 0.3)
    body = rough[TORSO] if np.isfinite(rough[TORSO]).sum() >= 2 else rough
    body = body[np.isfinite(body)]
    if not len(body):
        return rough, math.nan
    body_m = float(np.sort(body)[(len(body) - 1) // 2])
    patches[np.abs(patches - body_m) > _REACH_M] = np.nan
    return _quantile(patches, 0.3), body_m


def box_depths(frame: Frame, boxes_px: np.ndarray) -> np.ndarray:
    """Return the depth of the middle of each of (N, 4) boxes, NaN where unknown."""
    centers, sizes = (boxes_px[:, :2] + boxes_px[:, 2:]) / 2, boxes_px[:, 2:] - boxes_px[:, :2]
    return _quantile(_patches(frame, centers, sizes[:, None] / 4), 0.3)


def _patches(frame: Frame, centers_px: np.ndarray, radii_px: np.ndarray) -> np.ndarray:
    """Return (N, 81) depth readings around (N, 2) centers, NaN outside the image."""
    depth_m = frame.depth_m
    assert depth_m is not None
    size = np.array(depth_m.shape[::-1])
    samples = (centers_px[:, None] + _PATCH * radii_px) * (size / frame.image_bgr.shape[1::-1])
    inside = ((samples >= 0) & (samples < size)).all(axis=-1)
    columns, rows = np.moveaxis(np.where(inside[..., None], samples, 0).astype(int), -1, 0)
    return np.where(inside, depth_m[rows, columns], np.nan)


def _quantile(readings: np.ndarray, fraction: float) -> np.ndarray:
    counts = np.isfinite(readings).sum(axis=1)
    values = np.sort(readings, axis=1)[np.arange(len(readings)), (counts * fraction).astype(int)]
    return np.where(counts >= _MIN_READINGS, values, np.nan)
