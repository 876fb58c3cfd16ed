"""Stamped pictures into a video file that plays at the speed at which they were taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from har_nodes.errors import HarError
from har_nodes.recordings import video  # noqa: F401  Keeps FFmpeg quiet.
from har_nodes.storage import replacing

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG", ".webm": "VP80"}
_PICTURES_TO_LEARN_RATE = 12
_MAX_PAUSE_S = 2.0
_USUAL_RATE_HZ = 30.0


class VideoWriter:
    """The first pictures set the rate and size. Later ones are repeated, dropped or scaled to fit."""

    def __init__(self, scratch: Path, path: Path) -> None:
        self._scratch, self._path = str(scratch.absolute()), path
        self._count = 0
        self._first: list[tuple[float, np.ndarray]] = []
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)
        self._period_s = 1 / _USUAL_RATE_HZ
        self._next_s = 0.0
        self._previous: tuple[float, np.ndarray] | None = None

    def write(self, time_s: float, image_bgr: np.ndarray) -> None:
        if self._writer is not None:
            self._append(self._writer, time_s, image_bgr)
            return
        self._first.append((time_s, image_bgr))
        if len(self._first) == _PICTURES_TO_LEARN_RATE:
            self._open()

    def finish(self) -> None:
        if self._writer is None:
            if not self._first:
                raise HarError(f"cannot write {self._path}: the source has nothing to draw")
            self._open()
        self.release()
        # OpenCV reports no failed write, so count the pictures in the file, without decoding them.
        capture = cv2.VideoCapture(self._scratch, cv2.CAP_FFMPEG)
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        if sum(iter(capture.grab, False)) < self._count:
            raise HarError(f"cannot write {self._path}: it was cut off; is the disk full?")

    def release(self) -> None:
        if self._writer is not None:
            self._writer.release()

    def _open(self) -> None:
        steps_s = np.diff([time_s for time_s, _ in self._first])
        steps_s = steps_s[(steps_s > 0) & (steps_s <= _MAX_PAUSE_S)]
        if steps_s.size:
            self._period_s = 1 / round(float(np.clip(1 / steps_s.mean(), 1, 120)), 1)
        self._next_s, image_bgr = self._first[0]
        height, width = image_bgr.shape[:2]
        self._size = width + width % 2, height + height % 2  # Codecs take even sides only.
        codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
        self._writer = cv2.VideoWriter(self._scratch, codec, 1 / self._period_s, self._size)
        if not self._writer.isOpened():
            raise HarError(f"cannot write {self._path}: this OpenCV lacks its codec; try .avi")
        for time_s, image_bgr in self._first:
            self._append(self._writer, time_s, image_bgr)
        self._first = []

    def _append(self, writer: cv2.VideoWriter, time_s: float, image_bgr: np.ndarray) -> None:
        if image_bgr.shape[1::-1] != self._size:
            image_bgr = cv2.resize(image_bgr, self._size)
        if self._previous is not None:
            previous_s, previous_bgr = self._previous
            if time_s <= previous_s:  # Stamps that stand still say nothing about speed.
                self._next_s = time_s
            self._next_s = max(self._next_s, time_s - _MAX_PAUSE_S)
            while self._next_s < time_s - self._period_s:
                self._put(writer, previous_bgr)
        if self._next_s <= time_s + self._period_s:
            self._put(writer, image_bgr)
        self._previous = time_s, image_bgr

    def _put(self, writer: cv2.VideoWriter, image_bgr: np.ndarray) -> None:
        writer.write(image_bgr)
        self._next_s += self._period_s
        self._count += 1


@contextmanager
def writing_video(path: Path) -> Iterator[VideoWriter]:
    """Yield a writer whose file replaces `path` if the block succeeds."""
    if path.suffix.lower() not in CODECS:
        raise HarError(f"cannot write {path}: a video's name must end in one of {', '.join(CODECS)}")
    with replacing(path) as scratch:
        scratch.touch()
        writer = VideoWriter(scratch, path)
        try:
            yield writer
            writer.finish()
        finally:
            writer.release()
