"""Images, with odometry, skeletons and objects if there are any, in; /har/counter out."""

from pydantic import Field

from har_nodes.counter.calibration import Calibration, default_calibration_path
from har_nodes.counter.gallery import Gallery, default_gallery_path
from har_nodes.counter.naming import producible_names
from har_nodes.counter.watcher import CounterSettings, CounterWatcher
from har_nodes.errors import HarError
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.perception.runtimes import RuntimeSettings
from har_nodes.perception.weights import STOCK_CLASS_NAMES, describe, weights_folder
from har_nodes.recipes.book import RecipeBook
from har_nodes.records import Counter, Frame, Objects, RobotPose, Skeletons
from har_nodes.ros.node import HarNode, optional_path
from har_nodes.ros.parameters import CameraSettings, RecipeFileSettings, WeightsSettings
from har_nodes.ros.watched_files import WatchedFiles


class MotionNodeSettings(
    CounterSettings, RuntimeSettings, RecipeFileSettings, WeightsSettings, CameraSettings
):
    counter_camera: str = Field(
        "", description="Preset or color topic of a second camera for the counter. Empty: the main camera."
    )
    gallery: str = Field("", description="Color gallery. Empty: what `har enroll` stored.")
    calibration: str = Field("", description="Counter calibration. Empty: what `har calibrate` stored.")


class MotionNode(HarNode[MotionNodeSettings]):
    NAME, SETTINGS = "motion_node", MotionNodeSettings
    TAKES, GIVES = (Frame, RobotPose, Skeletons, Objects), (Counter,)

    def start(self) -> None:
        settings = self.settings
        self._finder: ObjectFinder | None = None
        if settings.counter_camera:
            # The other nodes describe another view, so this one detects for itself.
            self.takes = (Frame, RobotPose)
            runtime = {name: getattr(settings, name) for name in RuntimeSettings.model_fields}
            self._finder = ObjectFinder(optional_path(settings.weights), ObjectSettings(**runtime))
        self._load(settings)

    def apply(self, settings: MotionNodeSettings) -> None:
        if (settings.gallery, settings.calibration) != (self.settings.gallery, self.settings.calibration):
            self._load(settings)
        else:
            self._check_names(settings, self._gallery)
            self._watcher.settings = settings

    def update(self, record: Frame | RobotPose | Skeletons | Objects) -> list[Counter]:
        counter = self._watcher.update(record)
        if self._finder and isinstance(record, Frame) and (objects := self._finder.update(record)):
            self._watcher.update(objects)
        return [counter] if counter else []

    def wants(self, kind: type) -> bool:
        return kind is Frame or not self.settings.counter_fixed

    def tick(self) -> None:
        with self.lock:
            self._files.reload(lambda: self._load(self.settings), self.health)
            self._book_file.reload(lambda: self._check_names(self.settings, self._gallery), self.health)

    def finish(self) -> list[Counter]:
        counter = self._watcher.finish()
        return [counter] if counter else []

    def _load(self, settings: MotionNodeSettings) -> None:
        gallery_path, calibration_path = optional_path(settings.gallery), optional_path(settings.calibration)
        files = WatchedFiles(
            gallery_path or default_gallery_path(), calibration_path or default_calibration_path()
        )
        gallery, calibration = Gallery.load(gallery_path), Calibration.load(calibration_path)
        self._check_names(settings, gallery)
        self._files, self._gallery = files, gallery
        self._watcher = CounterWatcher(settings, gallery, calibration)

    def _check_names(self, settings: MotionNodeSettings, gallery: Gallery) -> None:
        book_file, book = (
            WatchedFiles(optional_path(settings.recipes)),
            RecipeBook.load(optional_path(settings.recipes)),
        )
        self._book_file = book_file
        try:
            class_names = describe(weights_folder(optional_path(settings.weights)), "detect").class_names
        except HarError:
            # Alone on its host, this node needs no networks; the object node has them.
            class_names = STOCK_CLASS_NAMES
        self.health.report(
            "recipe names", "\n".join(book.unknown_names(producible_names(class_names, gallery)))
        )
