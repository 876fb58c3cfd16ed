"""Images, with odometry, skeletons and objects if there are any, in; /har/counter out."""

import time
from collections.abc import Sequence

from pydantic import Field

from har_nodes.counter.calibration.calibration import Calibration, default_calibration_path
from har_nodes.counter.naming.classes import producible_names
from har_nodes.counter.naming.gallery import Gallery, Segment, default_gallery_path
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.errors import HarError
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.fusion.stages.stage import CameraSettings, Job, NetworkSettings, RecipeFileSettings, Stage
from har_nodes.fusion.stages.watched_files import WatchedFiles, load_book, optional_path
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import detector_classes, network_path, weights_folder
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import Counter, Frame, Header, Objects, RobotPose, Skeletons


class MotionStageSettings(CounterSettings, NetworkSettings, RecipeFileSettings, CameraSettings):
    gallery: str = Field("", description="Enrolled objects. Empty: what `har enroll` stored.")
    calibration: str = Field("", description="Counter calibration. Empty: what `har calibrate` stored.")
    counter_words: bool = Field(
        True, description="Name objects on the counter with the encoder, if this host has it."
    )


class MotionStage(Stage[MotionStageSettings]):
    SETTINGS, CPU_SHARE = MotionStageSettings, 0.1
    TAKES, GIVES = (Frame, RobotPose, Skeletons, Objects), (Counter,)

    def start(self) -> None:
        settings = self.settings
        self._finder: ObjectFinder | None = None
        if settings.counter_camera:
            # The other nodes describe another view, so this one detects for itself.
            self.takes, self.own_camera = (Frame, RobotPose), True
            runtime = {name: getattr(settings, name) for name in RuntimeSettings.model_fields}
            self._finder = ObjectFinder(optional_path(settings.weights), ObjectSettings(**runtime))
        self._class_names = detector_classes(optional_path(settings.weights))
        self._book_file, self._book = load_book(settings.recipes)
        self._watcher = CounterWatcher(settings, Gallery(), None)
        self._worded_book: RecipeBook | None = None
        self._cpu_s = 0.0
        self._find_encoder()
        self._load(settings)

    def apply(self, settings: MotionStageSettings) -> None:
        old = self.settings
        book_file, book = self._book_file, self._book
        if settings.recipes != old.recipes:
            book_file, book = load_book(settings.recipes)
        if (settings.gallery, settings.calibration) != (old.gallery, old.calibration):
            self._load(settings)
        self._watcher.settings = settings
        self._use_book(book_file, book)

    def update(self, record: Frame | RobotPose | Skeletons | Objects) -> list[Counter | Job]:
        self._watcher.looks.enabled, self._watcher.may_relax = self._uses_encoder, not self._is_set_up
        if not isinstance(record, Frame):
            self._watcher.update(record)
            return []
        # Whoever has neither recipes nor a gallery of their own is not watching a counter.
        if not self.mode.live and (self.settings.recipes or self._gallery.names):
            self.health.report("recipe names", self._unknown_names)
        if not (self._is_set_up or self.mode.affords("counter", self._cpu_s)):
            return []
        before_s = time.thread_time()
        counter = self._watcher.update(record)
        self._cpu_s += time.thread_time() - before_s
        if self._finder and (objects := self._finder.update(record)):
            self._watcher.update(objects)
        return [each for each in (counter, self._next_job()) if each]

    def reset(self, kind: type) -> tuple[()]:
        if kind is Frame:
            self._watcher.reset()
            if self._finder:
                self._finder.reset()
        return ()

    def wants(self, kind: type) -> bool:
        return kind is Frame or not self.settings.counter_fixed

    def tick(self, now: Header) -> tuple[()]:
        self._files.reload(lambda: self._load(self.settings), self.health)
        self._book_file.reload(lambda: self._use_book(*load_book(self.settings.recipes)), self.health)
        self._encoder_file.reload(self._start_with_encoder, self.health)
        self.health.report("recipe names", self._unknown_names)
        return ()

    def finish(self) -> list[Counter]:
        counter = self._watcher.finish(self._embed)
        return [counter] if counter else []

    def cut_out(self, object_id: int) -> Segment:
        """Return a listed object as the last frame shows it."""
        return self._watcher.cut_out(object_id)

    def _load(self, settings: MotionStageSettings) -> None:
        gallery_path, calibration_path = optional_path(settings.gallery), optional_path(settings.calibration)
        files = WatchedFiles(
            "counter files",
            gallery_path or default_gallery_path(),
            calibration_path or default_calibration_path(),
        )
        gallery, calibration = Gallery.load(gallery_path), Calibration.load(calibration_path)
        if self._encoder:
            gallery.use_encoder(self._encoder.id)
        self._files, self._gallery = files, gallery
        self._watcher.use(gallery, calibration)
        self._use_book(self._book_file, self._book)

    def _use_book(self, book_file: WatchedFiles, book: RecipeBook) -> None:
        self._book_file, self._book = book_file, book
        self._unnamed_without_encoder = book.unknown_names(producible_names(self._class_names, self._gallery))

    @property
    def _is_set_up(self) -> bool:
        """A counter that the user has set up gets every frame. Otherwise people come first."""
        settings = self.settings
        return bool(
            settings.recipes or settings.counter_camera or settings.counter_fixed or self._gallery.names
        )

    @property
    def _uses_encoder(self) -> bool:
        return self._encoder is not None and self.settings.counter_words

    @property
    def _unknown_names(self) -> str:
        return "" if self._uses_encoder else self._unnamed_without_encoder

    def _find_encoder(self) -> None:
        weights = optional_path(self.settings.weights)
        description = network_path(weights_folder(weights), "encoder").with_suffix(".json")
        self._encoder_file = WatchedFiles("encoder file", description)
        self._encoder = CounterEncoder.if_there(weights, self.settings)
        self.health.report("encoder", "")

    def _start_with_encoder(self) -> None:
        self._find_encoder()
        self._load(self.settings)

    def _next_job(self) -> Job | None:
        """Live, the book's words are read at once, so that the first object need not wait for them; and
        a job is one look, so that the looks at people can come in between.
        """
        if not (self._uses_encoder and self.mode.can_take_job()):
            return None
        segments = [look.segment for look in self._watcher.looks.take(1 if self.mode.live else None)]
        if not segments and (self._worded_book is self._book or not self.mode.live):
            return None
        return Job(lambda: self._embed(segments, words_anyway=True))

    def _embed(self, segments: Sequence[Segment], words_anyway: bool = False) -> tuple[()]:
        """Runs beside the frames, so it only assigns what the watcher reads at its next frame."""
        encoder, book = self._encoder, self._book
        if encoder and (segments or words_anyway):
            try:
                if self._worded_book is not book:
                    self._watcher.looks.vocabulary, self._worded_book = encoder.vocabulary(book.objects), book
                encoder.embed(segments)
            except HarError as error:
                self._encoder = None
                self.health.report("encoder", f"going on without naming objects from words: {error}")
        return ()
