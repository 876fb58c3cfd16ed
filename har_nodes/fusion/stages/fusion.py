"""The /har/… topics in; /activity and its sub-topics out. Live, it also notices which inputs are missing."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field

from har_nodes.classifier.model import Model, taught_model_path
from har_nodes.fusion.fusion import Fusion, FusionSettings
from har_nodes.fusion.stages.stage import (
    CameraSettings,
    NoInput,
    Photo,
    RecipeFileSettings,
    SkippedFrame,
    Stage,
    WeightsSettings,
)
from har_nodes.fusion.stages.watched_files import WatchedFiles, load_book, optional_path
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import (
    TOPICS,
    Activity,
    Answer,
    Counter,
    Embedding,
    Event,
    Header,
    Label,
    Objects,
    Observation,
    People,
    RecipeScores,
    Skeletons,
)

_NO_INPUT_PERIOD_S = 1.0
REPEATED_NS = 500_000_000
# All on top of `input_timeout_s`: until the lack of objects or the counter is told, until that of embeddings
# is told while someone is in view, and until a recipe ends.
_SLOW_INPUT_GRACE_S = 0.75
_EMBEDDING_GRACE_S = 5.0
_RECIPE_GRACE_S = 3.5
_USUAL_PERIOD_S, _SLOWEST_PERIOD_S = 1.75, 10.0
_LOSS_SHOWN_S = 1.25  # So that /diagnostics shows even a loss that a quick restart ends.
_LOSSES = {
    Skeletons: "the state is NO_INPUT; is the skeleton node running, with images?",
    Objects: "activities do without objects; is the object node running?",
    Embedding: "more activities are UNKNOWN; is the encoder node running, with its network and images?",
    Counter: "no recipe is scored; is the motion node running, with images?",
}


class FusionStageSettings(FusionSettings, RecipeFileSettings, WeightsSettings, CameraSettings):
    model: str = Field("", description="Model file. Empty: the taught model, or the starter.")


class FusionStage(Stage[FusionStageSettings]):
    SETTINGS, CPU_SHARE = FusionStageSettings, 0.07
    TAKES = (Skeletons, Objects, Embedding, Counter, NoInput, SkippedFrame, Photo)
    GIVES = (Activity, People, Event, RecipeScores, Label)

    def start(self) -> None:
        self._model_file, model = _load_model(self.settings.model)
        self._book_file, book = load_book(self.settings.recipes)
        self._fusion, self._labels = Fusion(model, book, self.settings), model.labels
        self._heard_s: dict[type, float] = {}
        self._latest: list[Activity | People] = []
        self._had_counter = False
        self._periods_s = dict.fromkeys((Objects, Embedding, Counter), 0.0)
        self._said_no_input_s = -math.inf

    def update(self, record: Observation | NoInput | SkippedFrame | Photo) -> Sequence[Answer]:
        if isinstance(record, SkippedFrame):
            return self._repeated(record.header.stamp_ns)
        if isinstance(record, Photo):
            self._fusion.photo = True
            return ()
        if isinstance(record, NoInput):
            self._latest = []
            self._said_no_input_s = time.monotonic()
            return self._fusion.lose_skeletons(record.header, forget=record.lasting)
        answers = self._fusion.update(record)
        if isinstance(record, Skeletons):
            self._latest = [answer for answer in answers if isinstance(answer, Activity | People)]
        self._hear(record)
        self.health.report("model", "\n".join(self._fusion.notes))
        return answers

    def reset(self, kind: type) -> Sequence[Answer]:
        if kind is Skeletons:
            return self._fusion.forget_people()
        return self._fusion.forget_recipe() if kind is Counter else ()

    def apply(self, settings: FusionStageSettings) -> None:
        loaded_book = load_book(settings.recipes) if settings.recipes != self.settings.recipes else None
        if settings.model != self.settings.model:
            self._use_model(*_load_model(settings.model))
        if loaded_book:
            self._use_book(*loaded_book)
        self._fusion.use_settings(settings)

    def tick(self, now: Header) -> Sequence[Answer]:
        settings = self.settings
        self._model_file.reload(lambda: self._use_model(*_load_model(settings.model)), self.health)
        self._book_file.reload(lambda: self._use_book(*load_book(settings.recipes)), self.health)
        if self.health.facts.get("labels") != (labels := ", ".join(self._labels)):
            self.health.facts["labels"] = labels
            self.health.tell(f"Activities: {labels}")
        return self._check_inputs(now)

    def finish(self) -> Sequence[Answer]:
        return self._fusion.finish()

    def _use_model(self, model_file: WatchedFiles, model: Model) -> None:
        self._model_file, self._labels = model_file, model.labels
        self._fusion.use_model(model)

    def _use_book(self, book_file: WatchedFiles, book: RecipeBook) -> None:
        self._book_file = book_file
        self._fusion.use_book(book)

    def _repeated(self, stamp_ns: int) -> Sequence[Answer]:
        """Return the latest answers for a later frame, while they are recent."""
        if not (self._latest and 0 < stamp_ns - self._latest[0].header.stamp_ns <= REPEATED_NS):
            return []
        header = Header(stamp_ns, self._latest[0].header.frame_id)
        return [
            People(header, tuple(replace(one, header=header) for one in answer.people))
            if isinstance(answer, People)
            else replace(answer, header=header)
            for answer in self._latest
        ]

    def _hear(self, record: Observation) -> None:
        now_s = time.monotonic()
        if (kind := type(record)) in self._periods_s:
            self._periods_s[kind] = min(now_s - self._heard_s.get(kind, now_s), _SLOWEST_PERIOD_S)
        elif isinstance(record, Skeletons) and not record.skeletons:
            self._heard_s.pop(Embedding, None)  # There is nobody to look at.
        self._had_counter |= isinstance(record, Counter)
        self._heard_s[type(record)] = now_s

    def _check_inputs(self, now: Header) -> Sequence[Answer]:
        now_s, timeout_s, enabled = time.monotonic(), self.settings.input_timeout_s, self.settings.enabled
        if not enabled:
            self._heard_s.clear()
        # Patience begins at the first check, since the other stages' networks load after `start`.
        overdue_s = {kind: now_s - self._heard_s.setdefault(kind, now_s) - timeout_s for kind in _LOSSES}
        if no_skeletons := overdue_s[Skeletons] > 0:
            del self._heard_s[Embedding]
        for kind, period_s in self._periods_s.items():
            overdue_s[kind] -= 2 * period_s * (period_s > _USUAL_PERIOD_S)  # A slow computer is no fault.
        # Whoever names no recipe book may have left the motion node out on purpose.
        needs_counter = self._had_counter or bool(self.settings.recipes)
        lost = {
            Skeletons: no_skeletons,
            Objects: overdue_s[Objects] > _SLOW_INPUT_GRACE_S and not no_skeletons,
            Embedding: overdue_s[Embedding] > _EMBEDDING_GRACE_S and not no_skeletons,
            Counter: overdue_s[Counter] > _SLOW_INPUT_GRACE_S and needs_counter,
        }
        for kind in filter(lost.get, lost):
            problem = f"nothing on {self.mode.topic_name(TOPICS[kind])}: {_LOSSES[kind]}"
            self.health.report(TOPICS[kind], problem, severe=kind is Skeletons, lasts_s=_LOSS_SHOWN_S)
        answers = self._fusion.lose_counter() if overdue_s[Counter] > _RECIPE_GRACE_S or not enabled else []
        if (no_skeletons or not enabled) and now_s - self._said_no_input_s >= _NO_INPUT_PERIOD_S - 0.1:
            answers += self.update(NoInput(now))
        return answers


def _load_model(name: str) -> tuple[WatchedFiles, Model]:
    path = optional_path(name)
    return WatchedFiles("model file", path or taught_model_path()), Model.load(path)
