"""Photos, upright whatever their EXIF orientation."""

from pathlib import Path

import cv2

from har_nodes.errors import HarError
from har_nodes.messages.image_files import decode_pixels, stated_size
from har_nodes.records import Frame, Header

SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
MAX_FILE_BYTES = 1 << 27
MAX_PIXELS = 1 << 28
MAX_SIDE_PX = 4096


def read_photo(path: Path | str) -> Frame:
    """Return the photo at stamp 0, reduced to MAX_SIDE_PX if it is larger."""
    path = Path(path)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise HarError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB for a photo")
        data = path.read_bytes()
    except OSError as error:
        raise HarError(f"cannot read {path}: {error.strerror or error}") from None
    if not data.startswith((b"BM", b"RIFF", b"II*\0", b"MM\0*")):
        width, height = stated_size(data, str(path))
        if width * height > MAX_PIXELS:
            raise HarError(f"{path} is {width}x{height}; the limit is {MAX_PIXELS // 10**6} million pixels")
    image = decode_pixels(data, cv2.IMREAD_COLOR, str(path))
    if (scale := MAX_SIDE_PX / max(image.shape[:2])) < 1:
        size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return Frame(Header(0, "camera"), image)
