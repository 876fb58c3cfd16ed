"""The skeleton and object nodes' logic together, for replay and training."""

from functools import cached_property
from pathlib import Path

from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import YOLO_TASKS, describe, weights_folder
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Objects, Skeletons

# Raise it whenever the same pixels and networks give other records, so that caches are made anew.
_REVISION = 4


class Perceiver:
    """Loads the networks when it first needs them."""

    def __init__(
        self, weights: Path | None = None, every_frame: bool = False, runtime: RuntimeSettings | None = None
    ) -> None:
        self._weights, self._every_frame, self._runtime = weights, every_frame, runtime or RuntimeSettings()
        pose, detector = (describe(weights_folder(weights), task) for task in YOLO_TASKS)
        self.class_names = detector.class_names
        self.signature = f"{pose.id}-{detector.id}-{_REVISION}{'-every' if every_frame else ''}"

    def reset(self) -> None:
        """Begin another video."""
        for finder in self._for_video:
            finder.reset()

    def update(self, frame: Frame) -> list[Skeletons | Objects]:
        skeleton_finder, object_finder = self._for_video
        skeletons = skeleton_finder.update(frame)
        objects = object_finder.update(frame, skeletons)
        return [skeletons, objects] if objects else [skeletons]

    def photo(self, frame: Frame) -> tuple[Skeletons, Objects]:
        """Look at one picture of a person, which has nothing to do with the last."""
        skeleton_finder, object_finder = self._for_photos
        skeleton_finder.reset()
        object_finder.reset()
        skeletons = skeleton_finder.update(frame, someone_is_there=True)
        objects = object_finder.update(frame, skeletons)
        assert objects is not None
        return skeletons, objects

    @cached_property
    def _for_video(self) -> tuple[SkeletonFinder, ObjectFinder]:
        return self._finders(self._runtime, zoom=True)

    @cached_property
    def _for_photos(self) -> tuple[SkeletonFinder, ObjectFinder]:
        # Photos come in every shape, and OpenVINO would compile the networks anew for each.
        # They get no zoom: a starter that learned from zoomed photos named more activities wrongly in video.
        return self._finders(self._runtime.model_copy(update={"runtime": "onnxruntime"}), zoom=False)

    def _finders(self, runtime: RuntimeSettings, zoom: bool) -> tuple[SkeletonFinder, ObjectFinder]:
        return (
            SkeletonFinder(
                self._weights, SkeletonSettings(**dict(runtime), pose_zoom=zoom), self._every_frame
            ),
            ObjectFinder(self._weights, ObjectSettings(**dict(runtime)), self._every_frame),
        )
