"""Color, depth and camera info to one Frame, the same way live and from a bag."""

import math
from collections import deque
from typing import Any

import numpy as np

from har_nodes.errors import HarError
from har_nodes.messages.camera_info import scaled_intrinsics
from har_nodes.messages.cameras import Camera
from har_nodes.messages.convert import read_header
from har_nodes.messages.images import BitDepth, decode_color, decode_depth
from har_nodes.records import Frame, Header

MAX_DEPTH_OFFSET_NS = 150_000_000
SAME_MOMENT_NS = 15_000_000
KEPT_DEPTH_IMAGES = 8
MAX_FRAMES_FOR_ONE_DEPTH = 8
SHAPE_TOLERANCE = 0.02
_ANY_CAMERA = Camera("")


class FrameAssembler:
    """Keeps the latest depth messages undecoded, and decodes only the one that a frame needs.

    `depth_note` says why the last frame lacked depth that it should have had, and `info_note` why the camera
    info was not used. Each is otherwise empty.
    """

    def __init__(self, camera: Camera = _ANY_CAMERA) -> None:
        self._camera, self._bit_depth = camera, BitDepth()
        self.info_note = ""
        self._info: Any = None
        self.reset()

    def reset(self) -> None:
        self._depths: deque[tuple[Header, Any]] = deque(maxlen=KEPT_DEPTH_IMAGES)
        self._decoded: tuple[Any, np.ndarray] | None = None
        self._frames_since_depth = 0
        self.depth_note = "no depth image has arrived"

    def add_info(self, message: Any) -> None:
        self._info = message

    def add_depth(self, message: Any) -> None:
        self._depths.appendleft((read_header(message.header), message))
        self._frames_since_depth = 0

    def awaits_depth(self, color: Any) -> bool:
        """Tell whether usable depth is flowing, and the image that belongs to `color` is still to come."""
        if not self._depths or self._frames_since_depth > 1:
            return False
        header, depth_header = read_header(color.header), self._depths[0][0]
        return header.stamp_ns - depth_header.stamp_ns > SAME_MOMENT_NS and self._aligned(
            header, depth_header
        )

    def assemble(self, color: Any) -> Frame:
        """Raise HarError for a color image that cannot be read. Bad depth only leaves the frame without."""
        header, image = read_header(color.header), decode_color(color, self._bit_depth)
        height, width = image.shape[:2]
        self._frames_since_depth += 1
        try:
            depth_m, self.depth_note = self._depth_for(header, width, height), ""
        except HarError as error:
            missed = self._depths or not self._camera.depth_optional
            depth_m, self.depth_note = None, str(error) if missed else ""
        intrinsics, self.info_note = None, ""
        if self._info is not None:
            try:
                intrinsics = scaled_intrinsics(self._info, width, height, self._camera.rectified)
            except HarError as error:
                self.info_note = f"{error}; bearings are guessed and depth is not used until it is calibrated"
        optical_frame = self._camera.optical_frame(header.frame_id)
        return Frame(Header(header.stamp_ns, optical_frame), image, depth_m, intrinsics)

    def _aligned(self, color: Header, depth: Header) -> bool:
        """Drivers give registered depth the color camera's frame id. "" and "0" name no frame."""
        if self._camera.depth_aligned is not None:
            return self._camera.depth_aligned
        return color.frame_id.lstrip("/") == depth.frame_id.lstrip("/") not in ("", "0")

    def _depth_for(self, color: Header, width: int, height: int) -> np.ndarray:
        depths = tuple(self._depths)  # Another thread may add to them.
        if not depths:
            raise HarError("no depth image has arrived")
        if self._frames_since_depth > MAX_FRAMES_FOR_ONE_DEPTH:
            raise HarError("depth images have stopped")
        header, message = min(depths, key=lambda depth: abs(depth[0].stamp_ns - color.stamp_ns))
        if not self._aligned(color, header):
            raise HarError(
                f"depth (frame {header.frame_id!r}) is not aligned with color (frame {color.frame_id!r}); "
                "turn on the driver's depth_registration or align_depth, and use the aligned topic"
            )
        if (offset_ns := abs(header.stamp_ns - color.stamp_ns)) > MAX_DEPTH_OFFSET_NS:
            raise HarError(f"the nearest depth image is stamped {offset_ns / 1e9:.1f} s from the color image")
        if self._decoded is None or self._decoded[0] is not message:
            self._decoded = message, decode_depth(message)
        depth_m = self._decoded[1]
        rows, columns = depth_m.shape
        if not math.isclose(columns * height, rows * width, rel_tol=SHAPE_TOLERANCE):
            raise HarError(
                f"depth ({columns}x{rows}) and color ({width}x{height}) differ in shape, so they are not "
                "aligned; give both streams the same aspect ratio"
            )
        return depth_m
