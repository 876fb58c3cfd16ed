"""JPEG and PNG, from a message or a file, with their size checked before any pixel is decoded."""

import struct
from typing import Any

import cv2
import numpy as np

from har_nodes.errors import HarError

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 4096
_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MAX_JPEG_SEGMENTS = 4096


def check_size(width: int, height: int) -> None:
    if not (0 < width <= MAX_SIDE_PX and 0 < height <= MAX_SIDE_PX and width * height <= MAX_PIXELS):
        limits = f"1 to {MAX_SIDE_PX} pixels a side and {MAX_PIXELS / 1e6:.1f} million in all"
        raise HarError(f"an image of {width}x{height} is outside the limits of {limits}")


def stated_size(data: bytes, what: str) -> tuple[int, int]:
    """Return the width and height that a whole JPEG or PNG states.

    One that is cut off is refused here, since the decoders would fill it with gray or print to stderr.
    """
    if data.startswith(_PNG):
        if data.rfind(b"IEND") > 24:
            return struct.unpack_from(">II", data, 16)
    elif data.startswith(b"\xff\xd8"):
        at = 2
        for _ in range(_MAX_JPEG_SEGMENTS):
            if at + 9 > len(data):
                break
            marker, length, _, height, width = struct.unpack_from(">xBHBHH", data, at)
            if marker in _JPEG_FRAME_MARKERS and data.rfind(b"\xff\xd9") > at:
                return width, height
            at += 1 if marker == 0xFF else 2 + length
    else:
        raise HarError(f"{what} is neither JPEG nor PNG")
    raise HarError(f"{what} is truncated or damaged")


def decode_pixels(data: bytes, flags: int, what: str) -> np.ndarray:
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        image = None
    if image is None:
        raise HarError(f"{what} is truncated or damaged")
    return image


def decode_file(data: Any, flags: int, what: str) -> np.ndarray:
    """Decode with OpenCV's `flags`; `what` names the image in errors."""
    data = bytes(memoryview(data))
    check_size(*stated_size(data, what))
    return decode_pixels(data, flags, what)
