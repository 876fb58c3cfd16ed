"""Whether an MP4 or QuickTime file is to be shown mirrored. OpenCV tells only the rotation."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_Range = tuple[int, int]
_MAX_BOXES = 1000


def is_mirrored(path: Path) -> bool:
    """Tell whether the display matrices of the movie and its first video track add up to a reflection."""
    with path.open("rb") as file:
        for movie in _boxes(file, (0, path.stat().st_size), b"moov"):
            for track in _boxes(file, movie, b"trak"):
                if _content(file, track, b"mdia", b"hdlr")[8:12] == b"vide":
                    # ISO/IEC 14496-12: 28 bytes follow the movie header's matrix, and 8 the track header's.
                    matrices = _content(file, movie, b"mvhd")[-64:], _content(file, track, b"tkhd")[-44:]
                    return sum(map(_reflects, matrices)) == 1
    return False


def _reflects(matrix: bytes) -> bool:
    a, b, _, c, d = struct.unpack_from(">5i", matrix.ljust(20, b"\0"))
    return a * d < b * c


def _content(file: BinaryIO, box: _Range, *kinds: bytes) -> bytes:
    """Return the beginning of the small box that `kinds` lead to, or nothing."""
    for kind in kinds:
        box = next(_boxes(file, box, kind), (0, 0))
    file.seek(box[0])
    return file.read(min(box[1] - box[0], 256))


def _boxes(file: BinaryIO, parent: _Range, kind: bytes) -> Iterator[_Range]:
    """Yield where the content of each box of this kind begins and ends."""
    start, end = parent
    for _ in range(_MAX_BOXES):
        file.seek(start)
        size, found, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, size = (16, long_size) if size == 1 else (8, size or end - start)
        if not header <= size <= end - start:
            return
        if found == kind:
            yield start + header, start + size
        start += size
