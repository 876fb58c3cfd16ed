"""Clips that do not fit in memory wait in a nameless file, which is far quicker to read than their source."""

import io
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from operator import attrgetter
from typing import IO, Any

import numpy as np

from har_nodes import storage
from har_nodes.recordings.clips import Clip
from har_nodes.records import DetectedObject, Embedding, Header, Objects, Skeleton, Skeletons


def _by_fields(kind: Any) -> Callable[[Any], tuple]:
    values = attrgetter(*(field.name for field in fields(kind)))
    return lambda record: (kind, values(record))


# Twice as fast as pickle's own ways, which are made for large arrays and for any class.
_REDUCERS: dict[type, Any] = {
    np.ndarray: lambda array: (np.ndarray, (array.shape, array.dtype, array.tobytes())),
    **{kind: _by_fields(kind) for kind in (Header, Skeleton, Skeletons, DetectedObject, Objects, Embedding)},
}


class Spool:
    """Only this process ever reads or writes the file, and it is gone with this object."""

    @cached_property
    def _file(self) -> IO[bytes]:
        (folder := storage.home() / "cache").mkdir(parents=True, exist_ok=True)  # /tmp may be memory.
        return tempfile.TemporaryFile(buffering=0, dir=folder)

    def put(self, clips: list[Clip]) -> Callable[[], list[Clip]]:
        """Return a function that gives them back, with read-only arrays."""
        with suppress(OSError):  # A home that is read-only or full only costs memory.
            place, content = os.fstat(self._file.fileno()).st_size, io.BytesIO()
            pickler = pickle.Pickler(content, pickle.HIGHEST_PROTOCOL)
            pickler.dispatch_table = _REDUCERS
            pickler.dump(clips)
            if (size := self._file.write(content.getbuffer())) == content.tell():
                return lambda: pickle.loads(os.pread(self._file.fileno(), size, place))
        return clips.copy
