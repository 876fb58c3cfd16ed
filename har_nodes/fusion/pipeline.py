"""The whole pipeline without ROS: the nodes' stages, router and parameters."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from har_nodes.fusion.parameters import Parameters
from har_nodes.fusion.router import Router
from har_nodes.fusion.stages.stage import Mode, Photo
from har_nodes.messages.cameras import Camera, preset
from har_nodes.messages.rotation import upright
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.recordings.sources import read_source, source_kind
from har_nodes.records import TOPICS, Answer, Frame, Header, Observation, RobotPose

PERCEPTION = ("skeleton", "object", "encoder")
_PHOTO_LOOKS = 4
_log = logging.getLogger(__name__)


class Pipeline:
    """Feed it frames, odometry or `/har/…` records. The networks load with the first frame.

    `parameters` are the nodes' own, by name, and `nodes` for the stages to run. The other arguments come
    before them.
    """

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
        parameters: Mapping[str, object] | Parameters | None = None,
    ) -> None:
        files = {"model": model, "recipes": recipes, "weights": weights, "gallery": gallery}
        self.parameters = Parameters.of(parameters).overridden(
            {**files, "calibration": calibration, **dict(runtime or {})}
        )
        self._router = Router.offline(self.parameters, Mode(every_frame=every_frame))
        if "skeleton" in self.parameters.nodes and "encoder" not in self.parameters.nodes:
            _log.warning("the encoder is left out of nodes, so more is UNKNOWN")

    def update(self, record: Frame | RobotPose | Observation) -> Iterator[Observation | Answer]:
        """Return the messages that the nodes would publish, in their order."""
        return _published(self._router.route(record))

    def photo(self, frame: Frame) -> Iterator[Observation | Answer]:
        """Return the answer for one picture, which has nothing to do with the last."""
        records = [*self._router.reset()]
        for observation in (Photo(frame.header), *self._photo_router.photo(frame)):
            records += self._router.route(observation)
        return _published(records)

    def finish(self) -> Iterator[Observation | Answer]:
        """The end of the input is the end of motion, and of every activity."""
        return _published(self._router.finish())

    @cached_property
    def _photo_router(self) -> Router:
        nodes = [name for name in self.parameters.nodes if name in PERCEPTION]
        return Router.offline(self.parameters.overridden({"nodes": nodes}), Mode(photo_looks=_PHOTO_LOOKS))


def _published(records: Iterable[Any]) -> Iterator[Observation | Answer]:
    return iter([record for record in records if type(record) in TOPICS])


def replay(
    source: Path | str, *, image_topic: str = "", depth_topic: str = "", **options: Any
) -> Iterator[Frame | Observation | Answer]:
    """Yield every message that the nodes would publish for `source`, each frame before what it caused.

    `options` are those of `Pipeline`.
    """
    pipeline = Pipeline(**options)
    settings = pipeline._router.camera
    records = read_source(source, image_topic or settings.image_topic, depth_topic or settings.depth_topic)
    known = preset(settings.camera) if settings.camera else Camera("")
    frames = {name: frame.format(namespace="") for name, frame in known.optical_frames.items()}
    camera = Camera("", optical_frames=frames | {"*": settings.optical_frame})
    is_photo = source_kind(Path(source)) == "photo"
    for record in records:
        if isinstance(record, Frame):
            header = Header(record.header.stamp_ns, camera.optical_frame(record.header.frame_id))
            record = replace(record, header=header)
        if is_photo and isinstance(record, Frame):
            yield upright(record, settings.rotation_deg, settings.optical_frame)
            yield from pipeline.photo(record)
        else:
            routed = pipeline._router.route(record)
            yield from (one for one in routed if type(one) in TOPICS or isinstance(one, Frame))
    yield from pipeline.finish()
