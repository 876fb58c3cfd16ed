"""Skeletons and objects of any file, with the networks' output kept so that they run once for each."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.recordings.jsonl import read_jsonl, write_jsonl
from har_nodes.recordings.sources import read_source, source_kind
from har_nodes.records import Embedding, Frame, Objects, Skeletons

if TYPE_CHECKING:
    from har_nodes.perception.perceiver import Perceiver

Seen = Skeletons | Objects | Embedding


class BadFile(HarError):
    """This file cannot be used, although others may be."""


@contextmanager
def blaming_the_file() -> Iterator[None]:
    try:
        yield
    except (HarError, OSError) as error:
        raise BadFile(str(error)) from error


class Observer:
    """`tick` is called for each frame that goes through the networks."""

    def __init__(self, weights: Path | None, tick: Callable[[], object] = lambda: None) -> None:
        self._weights = weights
        self._tick = tick

    @cached_property
    def _perceiver(self) -> "Perceiver":
        from har_nodes.perception.perceiver import Perceiver  # Recordings need no networks.

        return Perceiver(self._weights)

    def observe(self, path: Path) -> list[Seen]:
        """Return what a video, bag, photo or recording shows, in the order of `har replay`."""
        records = _records(path)
        seen = []
        for record in records:
            if isinstance(record, Frame):
                frames = chain([record], (later for later in records if isinstance(later, Frame)))
                return self.perceive(frames, digest(path), photo=source_kind(path) == "photo")
            if isinstance(record, Seen):
                seen.append(record)
        return seen

    def mirrored(self, photo: Path) -> list[Seen]:
        """The networks see other things in a mirror, which makes it a second example."""
        frames = (frame for frame in _records(photo) if isinstance(frame, Frame))
        flipped = (replace(frame, image_bgr=frame.image_bgr[:, ::-1].copy()) for frame in frames)
        return self.perceive(flipped, f"{digest(photo)}-mirrored", photo=True)

    def perceive(self, frames: Iterable[Frame], key: str, photo: bool) -> list[Seen]:
        """Return the networks' output for the pixels that `key` names; `frames` is read only once ever."""
        perceiver = self._perceiver
        path = storage.home() / "cache" / perceiver.signature / f"{key}.jsonl.gz"
        with suppress(HarError):
            if seen := list(read_jsonl(path, whole=True)):
                return seen
        if not photo:
            perceiver.reset()
        seen = []
        for frame in frames:
            # A photo has no later frame for its objects to count for, so they come first.
            seen.extend(reversed(perceiver.photo(frame)) if photo else perceiver.update(frame))
            self._tick()
        write_jsonl(path, seen)
        return seen


def _records(path: Path) -> Iterator[object]:
    with blaming_the_file():
        yield from read_source(path.absolute())


def digest(path: Path) -> str:
    """Name a file or a bag's folder by its content, so that moving it to another label costs nothing."""
    return storage.sha256(*sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path])[:32]
