"""Video files and webcams, upright and on time."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2

from har_nodes.errors import HarError
from har_nodes.messages.image_files import check_size
from har_nodes.messages.rotation import CLOCKWISE_TURNS
from har_nodes.recordings import mp4
from har_nodes.records import Frame, Header

SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mpg", ".mpeg", ".mts", ".wmv", ".3gp")
_TEXT_CODEC = int.from_bytes(b"ansi", "little")

# OpenCV reads this once, when it first uses FFmpeg. -8 is AV_LOG_QUIET.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@contextmanager
def _capture(source: str | int, backend: int) -> Iterator[cv2.VideoCapture]:
    opencv_log: Any = getattr(cv2.utils, "logging", cv2)  # Where newer OpenCV keeps it.
    level = opencv_log.setLogLevel(0)
    capture = cv2.VideoCapture(source, backend)
    opencv_log.setLogLevel(level)
    try:
        yield capture
    finally:
        capture.release()


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    try:
        path.open("rb").close()
        # FFmpeg takes "name:" for a protocol. A path from the root is always a file, and a file can only
        # refer to other files, so a playlist opens no connection either.
        with _capture(str(path.absolute()), cv2.CAP_FFMPEG) as capture:
            if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
                raise HarError("not a video, or one that was cut off before its index was written")
            yield capture
    except OSError as error:
        raise HarError(f"cannot read {path}: {error.strerror or error}") from None
    except HarError as error:
        raise HarError(f"{path}: {error}") from None


def _period_s(capture: cv2.VideoCapture) -> float:
    rate_hz = capture.get(cv2.CAP_PROP_FPS)
    return 1 / (rate_hz if 0.01 <= rate_hz <= 1000 else 30)


def _stated_s(capture: cv2.VideoCapture) -> float:
    return max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0) * _period_s(capture)


def _upright_turn(capture: cv2.VideoCapture) -> int | None:
    """Take the rotation over from OpenCV, whose 4.6 (the one of ROS 2 Jazzy) turns the wrong way."""
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
    degrees = round(capture.get(cv2.CAP_PROP_ORIENTATION_META))
    return CLOCKWISE_TURNS.get((-degrees if cv2.__version__.startswith("4.6.") else degrees) % 360)


def video_duration_s(path: Path) -> float:
    """Return the length that the file states, or 0."""
    with _opened(path) as capture:
        return _stated_s(capture)


def read_video(path: Path | str) -> Iterator[Frame]:
    """Yield every frame, stamped with the time at which a player shows it; the first is at 0."""
    with _opened(Path(path)) as capture:
        check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
        turn, step_ns = _upright_turn(capture), round(_period_s(capture) * 1e9)
        mirrored = Path(path).is_file() and mp4.is_mirrored(Path(path))
        start_ns, stamp_ns, count = 0, -step_ns, 0
        while (image := capture.read()[1]) is not None:
            shown_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e3) * 1000
            start_ns = start_ns if count else shown_ns
            # Raw streams have no times, and older OpenCV gives 0 for the frames that end a file.
            if shown_ns - start_ns > stamp_ns:
                step_ns = shown_ns - start_ns - stamp_ns
            stamp_ns, count = stamp_ns + step_ns, count + 1
            if mirrored:  # The turn is that of the x axis, so what is left to reflect is y.
                image = cv2.flip(image, 0)
            yield Frame(Header(stamp_ns, "camera"), image if turn is None else cv2.rotate(image, turn))
        if not count:
            raise HarError("no frame can be decoded; convert the video to H.264")
        # Not an error, since a trimmed video, or one whose sound goes on, also states more than it shows.
        if max(count * _period_s(capture), stamp_ns / 1e9) < 0.9 * _stated_s(capture) - 0.5:
            message = "%s: the picture ends at %.1f s of %.1f s; the file may be cut off"
            logging.getLogger(__name__).warning(message, path, stamp_ns / 1e9, _stated_s(capture))


def read_webcam(number: int) -> Iterator[Frame]:
    """Yield frames until the reader stops, stamped with the time since the first."""
    with _capture(number, cv2.CAP_ANY) as capture:
        if not capture.isOpened():
            raise HarError(f"cannot open webcam {number}: is /dev/video{number} there, yours and not in use?")
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        start_ns = None
        while (image := capture.read()[1]) is not None:
            now_ns = time.monotonic_ns()
            start_ns = start_ns or now_ns
            yield Frame(Header(now_ns - start_ns, "camera"), image)
    raise HarError(f"webcam {number} gives no more images: was it unplugged?")
