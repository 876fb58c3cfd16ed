"""Images, with odometry, skeletons and objects if there are any, in; /har/counter out."""

from pydantic import Field

from har_nodes.counter.calibration.calibration import Calibration, default_calibration_path
from har_nodes.counter.naming.classes import producible_names
from har_nodes.counter.naming.gallery import Gallery, default_gallery_path
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.fusion.stages.stage import CameraSettings, NetworkSettings, RecipeFileSettings, Stage
from har_nodes.fusion.stages.watched_files import WatchedFiles, load_book, optional_path
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import detector_classes
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import Counter, Frame, Header, Objects, RobotPose, Skeletons


class MotionStageSettings(CounterSettings, NetworkSettings, RecipeFileSettings, CameraSettings):
    gallery: str = Field("", description="Color gallery. Empty: what `har enroll` stored.")
    calibration: str = Field("", description="Counter calibration. Empty: what `har calibrate` stored.")


class MotionStage(Stage[MotionStageSettings]):
    SETTINGS, CPU_SHARE = MotionStageSettings, 0.13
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

    def update(self, record: Frame | RobotPose | Skeletons | Objects) -> list[Counter]:
        # Whoever has neither recipes nor a gallery of their own is not watching a counter.
        if (
            not self.mode.live
            and isinstance(record, Frame)
            and (self.settings.recipes or self._gallery.names)
        ):
            self.health.report("recipe names", self._unknown_names)
        counter = self._watcher.update(record)
        if self._finder and isinstance(record, Frame) and (objects := self._finder.update(record)):
            self._watcher.update(objects)
        return [counter] if counter else []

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
        brief = "" if self.settings.recipes else self._to_enroll  # This user may want no recipes at all.
        self.health.report("recipe names", self._unknown_names, brief=brief)
        return ()

    def finish(self) -> list[Counter]:
        counter = self._watcher.finish()
        return [counter] if counter else []

    def _load(self, settings: MotionStageSettings) -> None:
        gallery_path, calibration_path = optional_path(settings.gallery), optional_path(settings.calibration)
        files = WatchedFiles(
            "counter files",
            gallery_path or default_gallery_path(),
            calibration_path or default_calibration_path(),
        )
        gallery, calibration = Gallery.load(gallery_path), Calibration.load(calibration_path)
        self._files, self._gallery = files, gallery
        self._watcher.use(gallery, calibration)
        self._use_book(self._book_file, self._book)

    def _use_book(self, book_file: WatchedFiles, book: RecipeBook) -> None:
        self._book_file, self._book = book_file, book
        producible = producible_names(self._class_names, self._gallery)
        self._unknown_names = "\n".join(book.unknown_names(producible))
        self._to_enroll = book.to_enroll(producible)
