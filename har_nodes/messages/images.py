"""sensor_msgs Image and CompressedImage to pixels. One decoder serves live topics and bags."""

import struct
from typing import Any

import cv2
import numpy as np

from har_nodes.errors import HarError
from har_nodes.messages.image_files import check_size, decode_file

_SAME = -1
# ROS names a Bayer pattern by its first two rows, OpenCV by the second row's second and third pixels.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
_PLAIN = {
    "bgr": (3, _SAME),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
# Encoding: the type of a value, values for each pixel, and OpenCV's conversion to BGR.
COLOR_ENCODINGS: dict[str, tuple[str, int, int]] = {
    **{f"{name}{8 * size}": (f"u{size}", *rest) for name, rest in _PLAIN.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv21": ("u1", 1, cv2.COLOR_YUV2BGR_NV21),
    "nv12": ("u1", 1, cv2.COLOR_YUV2BGR_NV12),
    "8uc1": ("u1", 1, cv2.COLOR_GRAY2BGR),
    "8uc3": ("u1", 3, _SAME),
    "8uc4": ("u1", 4, cv2.COLOR_BGRA2BGR),
}
DEPTH_ENCODINGS = {"16uc1": "u2", "mono16": "u2", "32fc1": "f4"}
MAX_DEPTH_M = 65.0
_SENSOR_BITS = (10, 12, 14, 16)


def is_compressed(message: Any) -> bool:
    return hasattr(message, "format")


def encoding_of(message: Any) -> str:
    """Return the encoding in lower case; for a CompressedImage, the one before compression, if it says."""
    return (message.format.split(";")[0] if is_compressed(message) else message.encoding).strip().lower()


class BitDepth:
    """How many of 16 bits a camera uses. No message says, so its brightest value so far decides."""

    def __init__(self) -> None:
        self._bits = _SENSOR_BITS[0]

    def to_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype != np.uint16:
            return pixels
        needed = max(self._bits, int(pixels.max()).bit_length())
        self._bits = next(bits for bits in _SENSOR_BITS if bits >= needed)
        return cv2.convertScaleAbs(pixels, alpha=255 / (2**self._bits - 1))


def decode_color(message: Any, bit_depth: BitDepth | None = None) -> np.ndarray:
    """Return (H, W, 3) uint8 BGR. For unpadded bgr8 this is the message's own memory."""
    encoding, bit_depth = encoding_of(message), bit_depth or BitDepth()
    if is_compressed(message):
        return _decode_compressed_color(message, encoding, bit_depth)
    if encoding not in COLOR_ENCODINGS:
        raise HarError(
            f"cannot read the encoding {message.encoding!r:.40} as color; set the camera to an rgb, bgr, "
            "mono, YUV 4:2:2, NV12, NV21 or Bayer encoding, or choose another image topic"
        )
    value_type, channels, code = COLOR_ENCODINGS[encoding]
    planar = encoding in ("nv12", "nv21")
    if ((planar or channels == 2) and message.width % 2) or (planar and message.height % 2):
        raise HarError(f"a {encoding} image cannot be {message.width}x{message.height}: it needs even sides")
    pixels = bit_depth.to_8_bits(_pixels(message, value_type, channels, planar))
    return np.ascontiguousarray(pixels) if code == _SAME else cv2.cvtColor(pixels, code)


def decode_depth(message: Any) -> np.ndarray:
    """Return (H, W) float32 meters, with NaN for holes."""
    encoding = encoding_of(message)
    if is_compressed(message):
        return _decode_compressed_depth(message, encoding)
    if encoding not in DEPTH_ENCODINGS:
        raise HarError(f"cannot read the encoding {message.encoding!r:.40} as depth; use 16UC1 or 32FC1")
    return to_meters(_pixels(message, DEPTH_ENCODINGS[encoding], 1)[..., 0])


def to_meters(depth: np.ndarray) -> np.ndarray:
    """Return float32 meters with NaN for holes, from whole millimeters or floating-point meters."""
    depth_m = depth.astype(np.float32)
    if depth.dtype.kind == "u":
        depth_m *= np.float32(0.001)
    np.putmask(depth_m, (depth_m <= 0) | (depth_m > MAX_DEPTH_M), np.nan)
    return depth_m


def _pixels(message: Any, value_type: str, channels: int, planar: bool = False) -> np.ndarray:
    """Return a (rows, W, channels) view of the data without its padding, in this machine's byte order."""
    width, height = message.width, message.height
    check_size(width, height)
    values = np.dtype(value_type).newbyteorder(">" if message.is_bigendian else "<")
    data = np.frombuffer(message.data, np.uint8)
    rows, row_bytes = height * 3 // 2 if planar else height, width * channels * values.itemsize
    step = message.step or row_bytes
    if planar and len(data) == step * height:
        # Some drivers keep step * height equal to the size of the data, and so count both planes in `step`.
        step = step * 2 // 3
    if step < row_bytes or len(data) < step * (rows - 1) + row_bytes:
        raise HarError(
            f"truncated image: {width}x{height} {message.encoding} with step {message.step} "
            f"does not fit its {len(data)} bytes"
        )
    strides = (step, channels * values.itemsize, values.itemsize)
    pixels: np.ndarray = np.ndarray((rows, width, channels), values, data.data, strides=strides)
    return np.require(pixels, values.newbyteorder("="), "A")


def _decode_compressed_color(message: Any, encoding: str, bit_depth: BitDepth) -> np.ndarray:
    if "compresseddepth" in message.format.lower() or encoding in ("16uc1", "32fc1"):
        raise HarError(f"{message.format!r:.60} is depth, not color; choose another image topic")
    what = f"the compressed image ({message.format!r:.60})"
    pattern = encoding.removeprefix("bayer_")[:4]
    # The format ends with what the image was converted to; with nothing there, it is still a mosaic.
    if pattern in _BAYER and message.format.strip().endswith(("compressed", encoding)):
        mosaic = decode_file(message.data, cv2.IMREAD_ANYDEPTH, what)
        return cv2.cvtColor(bit_depth.to_8_bits(mosaic), _BAYER[pattern])
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    image = bit_depth.to_8_bits(decode_file(message.data, flags, what))
    swapped = message.format.strip().endswith(("compressed rgb8", "compressed rgb16"))
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if swapped else image


def _decode_compressed_depth(message: Any, encoding: str) -> np.ndarray:
    """compressedDepth is 12 bytes (a format, then A and B), then a PNG; 32FC1 is stored as A / z + B."""
    what = f"the compressed depth ({message.format!r:.60})"
    if "rvl" in message.format.lower():
        raise HarError(f"cannot read {what}: RVL; set the publisher's compressedDepth format to png")
    data = np.frombuffer(message.data, np.uint8)
    has_header = "compresseddepth" in message.format.lower()
    stored = decode_file(data[12:] if has_header else data, cv2.IMREAD_UNCHANGED, what)
    if stored.dtype != np.uint16 or stored.ndim != 2:
        raise HarError(f"{what} is not a 16-bit PNG; use the compressedDepth transport")
    if not (has_header and encoding == "32fc1"):
        return to_meters(stored)
    a, b = struct.unpack_from("<ff", data.data, 4)
    with np.errstate(all="ignore"):
        return to_meters(np.where(stored, np.float32(a) / (stored - np.float32(b)), np.float32(0)))
