"""JPEG and PNG, from a message or a file, with their size checked before any pixel is decoded."""

import struct
import zlib
from contextlib import suppress
from typing import Any

import cv2
import numpy as np

from har_nodes.errors import HarError

MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 4096
_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8"
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MAX_JPEG_SEGMENTS = 4096


def check_size(width: int, height: int) -> None:
    if not (1 < width <= MAX_SIDE_PX and 1 < height <= MAX_SIDE_PX and width * height <= MAX_PIXELS):
        limits = f"2 to {MAX_SIDE_PX} pixels a side and {MAX_PIXELS / 1e6:.1f} million in all"
        raise HarError(f"an image of {width}x{height} is outside the limits of {limits}")


def stated_size(data: bytes, what: str) -> tuple[int, int]:
    """Return the width and height that a whole JPEG or PNG states.

    One that is cut off is refused here, since the decoders would fill it with gray or print to stderr.
    """
    if not data.startswith((_PNG, _JPEG)):
        raise HarError(f"{what} is neither JPEG nor PNG")
    with suppress(struct.error):
        if size := _png_size(data) if data.startswith(_PNG) else _jpeg_size(data):
            return size
    raise HarError(f"{what} is truncated or damaged")


def _png_size(data: bytes) -> tuple[int, int] | None:
    """Check every chunk, since OpenCV allocates whatever length a damaged one states."""
    at, name = len(_PNG), b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", data, at)
        end = at + 8 + length
        if struct.unpack_from(">I", data, end)[0] != zlib.crc32(memoryview(data)[at + 4 : end]):
            return None
        at = end + 4
    return struct.unpack_from(">II", data, 16)


def _jpeg_size(data: bytes) -> tuple[int, int] | None:
    at = len(_JPEG)
    for _ in range(_MAX_JPEG_SEGMENTS):
        marker, length, _, height, width = struct.unpack_from(">xBHBHH", data, at)
        if marker in _JPEG_FRAME_MARKERS:
            return (width, height) if data.rfind(b"\xff\xd9") > at else None
        at += 1 if marker == 0xFF else 2 + length
    return None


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
