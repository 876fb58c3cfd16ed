"""/har/skeletons, /har/objects and /har/counter in; /activity and its sub-topics out."""

import math
import time
from collections.abc import Sequence

from pydantic import Field

from har_nodes.classifier.model import Model, taught_model_path
from har_nodes.errors import HarError
from har_nodes.fusion.fusion import Fusion, FusionSettings
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import (
    TOPICS,
    Activity,
    Answer,
    Counter,
    Event,
    Frame,
    Header,
    Label,
    Objects,
    Observation,
    People,
    RecipeScores,
    Skeletons,
)
from har_nodes.ros.displays import Displays
from har_nodes.ros.node import HarNode
from har_nodes.ros.parameters import CameraSettings, RecipeFileSettings
from har_nodes.ros.teaching import Teaching
from har_nodes.ros.watched_files import WatchedFiles, load_book, optional_path

_NO_INPUT_PERIOD_S = 1.0
# Both on top of `input_timeout_s`: until the lack of objects or the counter is told, and until a recipe ends.
_SLOW_INPUT_GRACE_S = 0.75
_RECIPE_GRACE_S = 3.5
_LOSS_SHOWN_S = 1.25  # So that /diagnostics shows even a loss that a quick restart ends.
_LOSSES = {
    Skeletons: "the state is NO_INPUT; is the skeleton node running, with images?",
    Objects: "activities rest on pose alone; is the object node running?",
    Counter: "no recipe is scored; is the motion node running, with images?",
}


class FusionNodeSettings(FusionSettings, RecipeFileSettings, CameraSettings):
    model: str = Field("", description="Model file. Empty: the taught model, or the starter.")


class FusionNode(HarNode[FusionNodeSettings]):
    NAME, SETTINGS = "fusion_node", FusionNodeSettings
    TAKES, GIVES = (Skeletons, Objects, Counter, Frame), (Activity, People, Event, RecipeScores, Label)

    def start(self) -> None:
        settings = self.settings
        self._model_file, model = self._load_model(settings.model)
        self._book_file, book = load_book(settings.recipes)
        self._fusion, self._labels = Fusion(model, book, settings), model.labels
        self._teaching = Teaching(self, optional_path(settings.model))
        self._displays = Displays(self)
        self._heard_s: dict[type, float] = {}
        self._said_no_input_s = -math.inf

    def apply(self, settings: FusionNodeSettings) -> None:
        loaded_book = load_book(settings.recipes) if settings.recipes != self.settings.recipes else None
        if settings.model != self.settings.model:
            self._use_model(*self._load_model(settings.model))
            self._teaching.model_path = optional_path(settings.model)
        if loaded_book:
            self._use_book(*loaded_book)
        self._fusion.use_settings(settings)

    def update(self, record: Observation | Frame) -> Sequence[Answer]:
        self._displays.update(record)
        if isinstance(record, Frame):
            return ()
        try:
            answers = self._fusion.update(record)
        except HarError as error:
            self.health.refuse(self.resolve_topic_name(TOPICS[type(record)]), error)
            return ()
        self._heard_s[type(record)] = time.monotonic()
        self._teaching.update(record)
        return self._shown(answers)

    def wants(self, kind: type) -> bool:
        return kind is Frame and self._displays.wants_frames

    def tick(self) -> None:
        settings = self.settings
        self._model_file.reload(lambda: self._use_model(*self._load_model(settings.model)), self.health)
        self._book_file.reload(lambda: self._use_book(*load_book(settings.recipes)), self.health)
        if self.health.facts.get("labels") != (labels := ", ".join(self._labels)):
            self.health.facts["labels"] = labels
            self.get_logger().info(f"Activities: {labels}")
        self.health.report("model", "\n".join(self._fusion.notes))
        self.emit(self._check_inputs)

    def finish(self) -> Sequence[Answer]:
        return self._fusion.lose_counter() + self._fusion.lose_skeletons(self._now())

    def _use_model(self, model_file: WatchedFiles, model: Model) -> None:
        with self.lock:
            self._model_file, self._labels = model_file, model.labels
            self._fusion.use_model(model)

    def _use_book(self, book_file: WatchedFiles, book: RecipeBook) -> None:
        with self.lock:
            self._book_file = book_file
            self._fusion.use_book(book)

    def _load_model(self, name: str) -> tuple[WatchedFiles, Model]:
        path = optional_path(name)
        return WatchedFiles("model file", path or taught_model_path()), Model.load(path)

    def _check_inputs(self) -> Sequence[Answer]:
        now_s, timeout_s, enabled = time.monotonic(), self.settings.input_timeout_s, self.settings.enabled
        if not enabled:
            self._heard_s.clear()
        # Patience begins at the first check, since the other nodes' networks load after `start`.
        overdue_s = {kind: now_s - self._heard_s.setdefault(kind, now_s) - timeout_s for kind in _LOSSES}
        no_skeletons = overdue_s[Skeletons] > 0
        lost = {
            Skeletons: no_skeletons,
            Objects: overdue_s[Objects] > _SLOW_INPUT_GRACE_S and not no_skeletons,
            Counter: overdue_s[Counter] > _SLOW_INPUT_GRACE_S,
        }
        for kind in filter(lost.get, lost):
            problem = f"nothing on {self.resolve_topic_name(TOPICS[kind])}: {_LOSSES[kind]}"
            self.health.report(TOPICS[kind], problem, severe=kind is Skeletons, lasts_s=_LOSS_SHOWN_S)
        answers = self._fusion.lose_counter() if overdue_s[Counter] > _RECIPE_GRACE_S or not enabled else []
        if (no_skeletons or not enabled) and now_s - self._said_no_input_s >= _NO_INPUT_PERIOD_S - 0.1:
            self._said_no_input_s = now_s
            answers += self._fusion.lose_skeletons(self._now())
        return self._shown(answers)

    def _shown(self, answers: Sequence[Answer]) -> Sequence[Answer]:
        for answer in answers:
            self._displays.update(answer)
        return answers

    def _now(self) -> Header:
        return Header(self.get_clock().now().nanoseconds)
