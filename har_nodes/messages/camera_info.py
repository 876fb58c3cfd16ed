"""A sensor_msgs/CameraInfo as the intrinsics of one image, and back."""

import math
from typing import Any

from har_nodes.errors import HarError
from har_nodes.records import Intrinsics

# Of the image's side. Real lenses are within a few percent; the K of half the size is off by a quarter.
MAX_OFF_CENTER = 0.15
# Of the image's width. A 220° fisheye has 0.15; a focal length in millimeters has far less.
MIN_FOCAL_LENGTH = 0.08
_FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")
_OPENCV_LENGTHS = (4, 5, 8, 12, 14)


def scaled_intrinsics(info: Any, width: int, height: int, rectified: bool = False) -> Intrinsics | None:
    """Return the intrinsics for an image of this size, or None for a camera that was never calibrated.

    An image of another shape than the calibrated one is taken to be cut from its middle. Intrinsics that
    cannot belong to the size that they state are a HarError.
    """
    matrix = [*info.p[:3], *info.p[4:7]] if rectified and info.p[0] else info.k[:6]
    fx, _, cx, _, fy, cy = map(float, matrix)
    if not (1 < fx < 1e6 and 1 < fy < 1e6 and abs(cx) < 1e6 and abs(cy) < 1e6):
        return None
    full_width, full_height = info.width or width, info.height or height
    if max(abs(cx / full_width - 0.5), abs(cy / full_height - 0.5)) > MAX_OFF_CENTER:
        raise HarError(
            f"the camera info's center ({cx:.0f}, {cy:.0f}) does not fit its size, {full_width}x{full_height}"
        )
    if min(fx, fy) < MIN_FOCAL_LENGTH * full_width:
        raise HarError(
            f"the camera info's focal length ({min(fx, fy):.1f} pixels) does not fit its size, "
            f"{full_width}x{full_height}"
        )
    if info.roi.width and info.roi.height:
        full_width, full_height = info.roi.width, info.roi.height
        cx, cy = cx - info.roi.x_offset, cy - info.roi.y_offset
    scale = max(width / full_width, height / full_height)
    cx, cy = (cx - full_width / 2) * scale + width / 2, (cy - full_height / 2) * scale + height / 2
    distortion, fisheye = ((), False) if rectified else _lens(info)
    return Intrinsics(fx * scale, fy * scale, cx, cy, distortion, fisheye)


def info_fields(camera: Intrinsics) -> dict[str, Any]:
    """Return the fields of a CameraInfo from which `scaled_intrinsics` gives `camera`."""
    model = "rational_polynomial" if len(camera.distortion) > 5 else "plumb_bob"
    return {
        "k": [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0],
        "d": list(camera.distortion),
        "distortion_model": "equidistant" if camera.fisheye else model,
    }


def _lens(info: Any) -> tuple[tuple[float, ...], bool]:
    distortion = tuple(map(float, info.d))
    fisheye = info.distortion_model.lower() in _FISHEYE_MODELS
    if not all(map(math.isfinite, distortion)):
        raise HarError("the camera info's distortion is not finite")
    if fisheye or not any(distortion):
        return distortion[:4] if fisheye else (), fisheye
    if len(distortion) not in _OPENCV_LENGTHS:
        raise HarError(f"cannot use the distortion {info.distortion_model!r:.40} of {len(distortion)} values")
    return distortion, False
