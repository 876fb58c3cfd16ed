"""Skeletons, objects and embeddings of any file, kept so that the networks run once for each."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.fusion.parameters import Parameters
from har_nodes.fusion.pipeline import PERCEPTION
from har_nodes.fusion.router import Router
from har_nodes.fusion.stages.stage import CameraSettings, Mode
from har_nodes.fusion.stages.watched_files import optional_path
from har_nodes.perception.networks.weights import YOLO_TASKS, describe, weights_folder
from har_nodes.recordings.jsonl import read_jsonl, write_jsonl
from har_nodes.recordings.sources import read_source, source_kind
from har_nodes.records import Embedding, Frame, Objects, Skeletons

Seen = Skeletons | Objects | Embedding
# Raise it whenever the same pixels, networks and parameters give other records, so that caches are made anew.
_REVISION = 7
_WITHOUT_EFFECT = {*CameraSettings.model_fields, "weights", "inference_threads"}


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

    def __init__(
        self,
        weights: Path | None,
        tick: Callable[[], object] = lambda: None,
        parameters: Parameters | Mapping[str, object] | None = None,
    ) -> None:
        given = Parameters.of(parameters)
        nodes = [name for name in given.nodes if name in PERCEPTION]
        self._parameters = given.overridden({"weights": weights, "nodes": nodes, "enabled": True})
        self._tick = tick
        self._for_video = Router.offline(self._parameters, Mode(wide_looks=False))
        self._for_photos = Router.offline(self._parameters, Mode(photo_looks=1, wide_looks=False))

    @cached_property
    def signature(self) -> str:
        """Names the networks and the parameters, and so the folder of the cache."""
        stages = {runner.name: runner.stage.settings for runner in self._for_video.runners}
        folders = {name: weights_folder(optional_path(one.weights)) for name, one in stages.items()}
        folder = next(iter(folders.values()))
        ids = [
            describe(folders.get(name, folder), task).id
            for name, task in zip(("skeleton", "object"), YOLO_TASKS, strict=True)
        ]
        with suppress(HarError, KeyError):
            ids.append(describe(folders["encoder"], "encoder").id)
        values = repr([(name, one.model_dump(exclude=_WITHOUT_EFFECT)) for name, one in stages.items()])
        if rotation_deg := self._for_video.camera.rotation_deg:
            ids.append(f"turned{rotation_deg}")
        return "-".join([*ids, hashlib.sha256(values.encode()).hexdigest()[:8], str(_REVISION)])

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
        path = storage.home() / "cache" / self.signature / f"{key}.jsonl.gz"
        with suppress(HarError):
            if seen := list(read_jsonl(path, whole=True)):
                return seen
        router = self._for_photos if photo else self._for_video
        seen = list(router.reset())
        for frame in frames:
            records = router.photo(frame) if photo else router.route(frame)
            seen += (record for record in records if isinstance(record, Seen))
            self._tick()
        if failed := [runner.name for runner in router.runners if runner.failures]:
            raise HarError(f"the {failed[0]} stage failed, as told above: what it saw cannot be learned from")
        # A home that is read-only or full only costs time on the next run.
        with suppress(HarError, OSError):
            write_jsonl(path, seen)
        return seen


def _records(path: Path) -> Iterator[object]:
    with blaming_the_file():
        yield from read_source(path.absolute())


def digest(path: Path) -> str:
    """Name a file or a bag's folder by its content, so that moving it to another label costs nothing."""
    return storage.sha256(*sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path])[:32]
