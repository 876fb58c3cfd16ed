"""Connects the stages, for the nodes, replay, training, teaching and enrolling alike."""

import logging
import math
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from har_nodes.errors import HarError
from har_nodes.fusion.health import Health
from har_nodes.fusion.parameters import Parameters
from har_nodes.fusion.stages import STAGES
from har_nodes.fusion.stages.stage import CameraSettings, Job, Mode, NoInput, Stage
from har_nodes.messages.clock import Timekeeper
from har_nodes.messages.rotation import upright
from har_nodes.records import TOPICS, Frame, Header, Observation, Skeletons

_RESTART_EVERY_S = 1.0
_FAILURE_SHOWN_S = 10.0
# Photos come in every shape, and OpenVINO would compile the networks anew for each.
# They get no zoom: a starter that learned from zoomed photos named more activities wrongly in video.
_PHOTO_PARAMETERS = {"runtime": "onnxruntime", "pose_zoom": False}
_log = logging.getLogger(__name__)


class Runner:
    """Holds one stage, lets one thread at a time use it, and builds it anew when it fails."""

    def __init__(self, name: str, settings: CameraSettings, health: Health, mode: Mode) -> None:
        self.name, self.health, self._mode = name, health, mode
        self.publish: Callable[[Any], None] = lambda record: None
        self.failures = 0
        self.stage = self._build(settings)
        self._lock = threading.RLock()
        self._stamp_s, self._restarted_s = 0.0, -math.inf

    def take(self, record: Any) -> Sequence[Any]:
        """A paused stage takes nothing, not even what was already on its way."""
        self._stamp_s = record.header.stamp_s
        try:
            return self.call(
                lambda stage: (
                    stage.update(record) if stage.settings.enabled or isinstance(record, NoInput) else ()
                )
            )
        except HarError as error:
            if not self._mode.live:
                raise
            topic = TOPICS.get(type(record))
            self.health.refuse(self._mode.topic_name(topic) if topic else "the camera", error)
            return ()

    def call(self, method: Callable[[Stage], Sequence[Any]]) -> Sequence[Any]:
        """Publish and return what `method` gives, in order with other threads."""
        with self._lock:
            try:
                records = method(self.stage)
            except HarError:
                raise
            except Exception as error:
                records = self._restart(error)
            for record in records:
                if type(record) in TOPICS:
                    self.publish(record)
        return records

    def run(self, job: Job) -> Sequence[Any]:
        """Do a job of the stage's, which meanwhile goes on taking records."""
        try:
            records = job.run()
        except Exception as error:
            failure = error
            return self.call(lambda _: self._restart(failure))
        return self.call(lambda stage: records if stage.settings.enabled else ())

    def apply(self, settings: CameraSettings) -> None:
        """Switch to `settings`, or raise HarError and change nothing."""
        with self._lock:
            self.stage.apply(settings)
            self.stage.settings = settings

    def _build(self, settings: CameraSettings) -> Stage:
        stage = STAGES[self.name](settings, self.health, self._mode)
        if self._mode.live:
            stage.warm_up()
        return stage

    def _restart(self, error: Exception) -> Sequence[Any]:
        """Return the failed stage's last records, if it can still give them, so that events get their end."""
        self.failures += 1
        problem = f"the {self.name} stage failed and was restarted: {type(error).__name__}: {error}"
        details = "".join([problem, "\n", *traceback.format_tb(error.__traceback__)])
        self.health.report("failure", problem, severe=True, lasts_s=_FAILURE_SHOWN_S, brief=details)
        self.health.facts["failures"] = str(self.failures)
        # A fault that comes with every record must not load the networks for every record.
        if abs(self._stamp_s - self._restarted_s) < _RESTART_EVERY_S:
            return ()
        self._restarted_s, failed = self._stamp_s, self.stage
        try:
            self.stage = self._build(failed.settings)
            return failed.finish()
        except Exception:
            _log.debug("the %s stage did not end or start cleanly", self.name, exc_info=True)
            return ()


class Router:
    """Hands each record to the stages that take it, and then what they give, depth first.

    Its methods yield every record on its way, and do nothing until they are read. Several threads may
    route at once, if each type of record and each camera comes from one of them.
    """

    def __init__(self, runners: Iterable[Runner]) -> None:
        self.runners = list(runners)
        self.defer: Callable[[Runner, Job], None] | None = None
        self._times: dict[tuple[type, bool], Timekeeper] = {}

    @classmethod
    def offline(cls, parameters: Parameters | Mapping[str, object], mode: Mode | None = None) -> "Router":
        """Return the stages that the parameter `nodes` names. Each of their problems is logged once."""
        mode, parameters = mode or Mode(), Parameters.of(parameters)
        if mode.photo_looks:
            parameters = parameters.overridden(_PHOTO_PARAMETERS)
        parameters = parameters.overridden({"counter_camera": ""})  # A source is one camera.
        return cls(
            Runner(name, parameters.settings(name), Health.offline(_log.warning), mode)
            for name in parameters.nodes
        )

    @property
    def camera(self) -> CameraSettings:
        """The camera's parameters are the same for every stage."""
        return self.runners[0].stage.settings

    def route(self, record: Any, second_camera: bool = False) -> Iterator[Any]:
        """Yield `record`, upright and with its stamp put in order, and then all that it causes."""
        kind = type(record)
        takers = [runner for runner in self.runners if kind in runner.stage.takes]
        if kind not in TOPICS:
            takers = [runner for runner in takers if runner.stage.own_camera == second_camera]
        if kind is Frame and not second_camera:
            camera = self.camera
            record = upright(record, camera.rotation_deg, camera.optical_frame)
        if isinstance(record, Frame | Observation):
            if (kind, second_camera) not in self._times:
                self._times[kind, second_camera] = Timekeeper(kind)
            stamp_ns, new_start = self._times[kind, second_camera].update(record.header.stamp_ns)
            if stamp_ns != record.header.stamp_ns:
                record = replace(record, header=Header(stamp_ns, record.header.frame_id))
            if new_start:
                yield from self._reset(kind, takers)
        yield record
        for runner in takers:
            yield from self.pass_on(runner, runner.take(record))

    def pass_on(self, giver: Runner, records: Iterable[Any]) -> Iterator[Any]:
        for record in records:
            if not isinstance(record, Job):
                yield from self.route(record)
            elif self.defer:
                self.defer(giver, record)
            else:
                yield from self.pass_on(giver, giver.run(record))

    def reset(self) -> Iterator[Any]:
        """Begin another video or photo, whatever its stamps."""
        times, self._times = self._times, {}
        for kind, _ in times:
            yield from self._reset(kind, [runner for runner in self.runners if kind in runner.stage.takes])

    def photo(self, frame: Frame) -> list[Observation | NoInput]:
        """Return what one picture shows. It has no earlier frame to draw on, so the skeletons come last."""
        seen = [one for one in (*self.reset(), *self.route(frame)) if isinstance(one, Observation | NoInput)]
        return sorted(seen, key=lambda record: isinstance(record, Skeletons))

    def finish(self) -> Iterator[Any]:
        """The end of the input is the end of motion, and of every activity."""
        for runner in reversed(self.runners):
            yield from self.pass_on(runner, runner.call(lambda stage: stage.finish()))

    def _reset(self, kind: type, takers: list[Runner]) -> Iterator[Any]:
        for runner in takers:
            yield from self.pass_on(runner, runner.call(lambda stage: stage.reset(kind)))
