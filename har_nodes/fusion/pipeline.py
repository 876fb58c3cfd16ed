"""The whole pipeline without ROS: the objects that the four nodes call, in the same order."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from har_nodes.classifier.model import Model
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.classes import producible_names
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.fusion.fusion import Fusion
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.perceiver import Perceiver
from har_nodes.recipes.book import RecipeBook
from har_nodes.recordings.sources import read_source, source_kind
from har_nodes.records import Answer, Frame, Observation, RobotPose

_log = logging.getLogger(__name__)


class Pipeline:
    """Feed it frames, odometry or `/har/…` records. The networks load with the first frame."""

    def __init__(
        self,
        *,
        model: Path | None = None,
        recipes: Path | None = None,
        weights: Path | None = None,
        gallery: Path | None = None,
        calibration: Path | None = None,
        every_frame: bool = False,
        runtime: RuntimeSettings | None = None,
    ) -> None:
        book, colors = RecipeBook.load(recipes), Gallery.load(gallery)
        self._fusion = Fusion(Model.load(model), book)
        self._watcher = CounterWatcher(CounterSettings(), colors, Calibration.load(calibration))
        self._network_options = (weights, every_frame, runtime)
        # Whoever has neither recipes nor a gallery of their own is not watching a counter.
        self._to_check = (book, colors) if recipes or colors.names else None
        self._notes: tuple[str, ...] = ()

    def update(self, record: Frame | RobotPose | Observation) -> Iterator[Observation | Answer]:
        if not isinstance(record, Frame | RobotPose):
            yield from self._fuse(record)
            return
        yield from self._fuse(self._watcher.update(record))
        if isinstance(record, Frame):
            for observation in self._perceiver.update(record):
                self._watcher.update(observation)
                yield from self._fuse(observation)

    def photo(self, frame: Frame) -> Iterator[Observation | Answer]:
        """One picture has no earlier frame to take its objects from, so they come first."""
        skeletons, objects = self._perceiver.photo(frame)
        yield from self._fuse(objects)
        yield from self._fuse(skeletons)

    def finish(self) -> Iterator[Observation | Answer]:
        """The end of the input is the end of motion, and of every activity."""
        yield from self._fuse(self._watcher.finish())
        yield from self._fusion.finish()

    @cached_property
    def _perceiver(self) -> Perceiver:
        perceiver = Perceiver(*self._network_options)
        if self._to_check:
            book, colors = self._to_check
            for problem in book.unknown_names(producible_names(perceiver.class_names, colors)):
                _log.warning(problem)
        return perceiver

    def _fuse(self, observation: Observation | None) -> Iterator[Observation | Answer]:
        if observation is None:
            return
        yield observation
        yield from self._fusion.update(observation)
        for note in self._fusion.notes:
            if note not in self._notes:
                self._notes += (note,)
                _log.warning(note)


def replay(
    source: Path | str, *, image_topic: str = "", depth_topic: str = "", **options: Any
) -> Iterator[Frame | Observation | Answer]:
    """Yield every message that the nodes would publish for `source`, each frame before what it caused.

    `options` are those of `Pipeline`.
    """
    records, pipeline = read_source(source, image_topic, depth_topic), Pipeline(**options)
    is_photo = source_kind(Path(source)) == "photo"
    for record in records:
        if isinstance(record, Frame):
            yield record
        yield from (
            pipeline.photo(record) if is_photo and isinstance(record, Frame) else pipeline.update(record)
        )
    yield from pipeline.finish()
