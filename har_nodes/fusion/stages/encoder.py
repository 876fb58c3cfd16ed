"""Images, skeletons and objects in, /har/embeddings out. Without its network it only says so."""

from collections import deque
from dataclasses import replace
from functools import cached_property

from har_nodes.classifier.focus import Focus
from har_nodes.classifier.posture import bundled_posture_model
from har_nodes.errors import HarError
from har_nodes.fusion.stages.stage import CameraSettings, Job, NetworkSettings, Stage
from har_nodes.fusion.stages.watched_files import WatchedFiles, optional_path
from har_nodes.perception.embeddings import EncoderSettings, Look, PersonEncoder
from har_nodes.perception.networks.weights import network_path, weights_folder
from har_nodes.perception.surroundings import NO_PERSON_ID, SurroundingsSchedule, photo_looks
from har_nodes.records import Embedding, Frame, Header, Objects, Skeletons

# On another host, either the frames or their skeletons come later. Each side is kept for about 3 s.
_KEPT_SKELETONS, _KEPT_FRAMES, _FRAME_SPACING_S = 100, 12, 0.25


class EncoderStageSettings(EncoderSettings, NetworkSettings, CameraSettings):
    pass


class EncoderStage(Stage[EncoderStageSettings]):
    SETTINGS, CPU_SHARE, URGENT_JOBS = EncoderStageSettings, 0.42, True
    TAKES, GIVES = (Frame, Skeletons, Objects), (Embedding,)

    def start(self) -> None:
        self._weights = optional_path(self.settings.weights)
        description = network_path(weights_folder(self._weights), "encoder").with_suffix(".json")
        self._file = WatchedFiles("encoder file", description)
        self._frames: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._skeletons: deque[Skeletons] = deque(maxlen=_KEPT_SKELETONS)
        self._objects: Objects | None = None
        self._focus, self._main_id = Focus(), 0
        self._surroundings = SurroundingsSchedule()
        self._answers: deque[Embedding] = deque(maxlen=1)  # The last wide look, from the job's thread.

    @cached_property
    def _encoder(self) -> PersonEncoder | None:
        try:
            encoder = PersonEncoder(self._weights, self.settings)
        except HarError as error:
            self.health.report("encoder", f"going on without the encoder, so more is UNKNOWN: {error}")
            return None
        self.health.report("encoder", "")
        self.health.facts["network"] = str(encoder.network)
        return encoder

    def warm_up(self) -> None:
        self.__dict__.pop("_encoder", None)
        self.apply(self.settings)

    def update(self, record: Frame | Skeletons | Objects) -> list[Job]:
        if isinstance(record, Skeletons):
            self._skeletons.append(record)
            if record.skeletons:
                self._main_id = self._focus.update(record.skeletons, record.header.stamp_s).id
        elif isinstance(record, Objects):
            self._objects = record
        elif (encoder := self._encoder) and (pair := self._pair(record)) and self.mode.can_take_job():
            looks = self._looks(encoder, *pair)
            return [Job(lambda: self._embed(encoder, looks))] if looks else []
        return []

    def reset(self, kind: type) -> tuple[()]:
        if kind is Frame:
            self._frames.clear()
            self._objects, self._surroundings = None, SurroundingsSchedule()
            if self._encoder:
                self._encoder.reset()
        elif kind is Skeletons:
            self._skeletons.clear()
            self._focus = Focus()
        return ()

    def apply(self, settings: EncoderStageSettings) -> None:
        if self._encoder:
            self._encoder.settings = settings

    def wants(self, kind: type) -> bool:
        return kind is Frame and self._encoder is not None

    def tick(self, now: Header) -> tuple[()]:
        if self._encoder is None:
            self._file.reload(self.warm_up, self.health)
        return ()

    def _pair(self, frame: Frame) -> tuple[Frame, Skeletons] | None:
        """Return the newest frame that the skeletons have caught up with, and those nearest to it in time."""
        reached_ns = self._skeletons[-1].header.stamp_ns if self._skeletons else None
        ready = None
        for one in (*self._frames, frame):
            if reached_ns is not None and one.header.stamp_ns <= reached_ns:
                ready = one
        while ready and self._frames and self._frames[0].header.stamp_ns <= ready.header.stamp_ns:
            self._frames.popleft()
        if ready is not frame and (
            not self._frames or frame.header.stamp_s - self._frames[-1].header.stamp_s >= _FRAME_SPACING_S
        ):
            self._frames.append(frame)
        if ready is None:
            return None
        stamp_ns = ready.header.stamp_ns
        nearest = min(reversed(self._skeletons), key=lambda one: abs(one.header.stamp_ns - stamp_ns))
        while self._skeletons[0] is not nearest:
            self._skeletons.popleft()
        if not nearest.header.frame_id:  # Another tracker need not name its camera.
            nearest = replace(nearest, header=Header(nearest.header.stamp_ns, ready.header.frame_id))
        return ready, nearest

    def _embed(self, encoder: PersonEncoder, looks: list[Look]) -> list[Embedding]:
        embeddings = [encoder.embed(look) for look in looks]
        self._answers.extend(one for one in embeddings if one.person_id == NO_PERSON_ID)
        return embeddings

    def _looks(self, encoder: PersonEncoder, frame: Frame, skeletons: Skeletons) -> list[Look]:
        if self.mode.photo_looks:
            return self._photo_looks(encoder, frame, skeletons)
        # Both may be due at once: on a slow computer a close look always is.
        looks = [encoder.next_look(frame, skeletons, self._objects, self._main_id)]
        if self._answers:
            answer = self._answers.pop()
            self._surroundings.answer(answer.header, bundled_posture_model().is_clear(answer))
        if self.mode.wide_looks:
            looks.insert(0, self._surroundings.next_look(frame, skeletons, self.settings.encoder_rate_hz))
        return [look for look in looks if look]

    def _photo_looks(self, encoder: PersonEncoder, frame: Frame, skeletons: Skeletons) -> list[Look]:
        looks = photo_looks(frame, skeletons, self.mode.photo_looks) if self.mode.wide_looks else []
        for _ in range(self.mode.photo_looks):
            encoder.reset()
            if look := encoder.next_look(frame, skeletons, self._objects, self._main_id, photo=True):
                looks.append(look)
                others = tuple(one for one in skeletons.skeletons if one.id != look.person_id)
                skeletons = replace(skeletons, skeletons=others)
        return looks
