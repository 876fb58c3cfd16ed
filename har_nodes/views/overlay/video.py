"""A replay's stream of records as overlay pictures, one for each frame."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from har_nodes.records import Counter, Frame, Skeletons
from har_nodes.views.overlay.picture import Overlay
from har_nodes.views.overlay.video_writer import VideoWriter, writing_video


class OverlayVideo:
    """A frame comes before what it causes, so each is drawn when the next one arrives.

    Without pixels, the skeleton messages stand for frames, and without those the counter messages.
    """

    _PACEMAKERS = (Counter, Skeletons, Frame)

    def __init__(self, writer: VideoWriter) -> None:
        self._writer = writer
        self._overlay = Overlay()
        self._rank = 0
        self._waiting: tuple[float, Frame | None] | None = None

    def update(self, record: object, time_s: float) -> None:
        if isinstance(record, self._PACEMAKERS[self._rank :]):
            rank = self._PACEMAKERS.index(type(record))
            if rank == self._rank:
                self.finish()
            self._rank, self._waiting = rank, (time_s, record if isinstance(record, Frame) else None)
        self._overlay.update(record)

    def finish(self) -> None:
        if self._waiting is not None:
            time_s, frame = self._waiting
            self._writer.write(time_s, self._overlay.draw(frame))
            self._waiting = None


@contextmanager
def filming(path: Path) -> Iterator[Callable[[object, float], None]]:
    """Yield a function that takes each record and its time. The video appears if the block succeeds."""
    with writing_video(path) as writer:
        film = OverlayVideo(writer)
        yield film.update
        film.finish()
