"""The skeleton and object nodes' logic together, for replay and training."""

from pathlib import Path

from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.perception.runtimes import RuntimeSettings
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.records import Frame, Objects, Skeletons

# Raise it whenever the same pixels and networks give other records, so that caches are made anew.
_REVISION = 1


class Perceiver:
    def __init__(
        self, weights: Path | None = None, every_frame: bool = False, runtime: RuntimeSettings | None = None
    ) -> None:
        shared = runtime.model_dump() if runtime else {}
        self._skeletons = SkeletonFinder(weights, SkeletonSettings(**shared), every_frame)
        self._objects = ObjectFinder(weights, ObjectSettings(**shared), every_frame)
        pose, detector = self._skeletons.network.description, self._objects.network.description
        self.class_names = detector.class_names
        self.signature = f"{pose.id}-{detector.id}-{_REVISION}{'-every' if every_frame else ''}"

    def reset(self) -> None:
        self._skeletons.reset()
        self._objects.reset()

    def update(self, frame: Frame) -> list[Skeletons | Objects]:
        skeletons = self._skeletons.update(frame)
        objects = self._objects.update(frame, skeletons)
        return [skeletons, objects] if objects else [skeletons]

    def photo(self, frame: Frame) -> tuple[Skeletons, Objects]:
        """Look at one picture of a person, which has nothing to do with the last."""
        self.reset()
        skeletons = self._skeletons.update(frame, someone_is_there=True)
        objects = self._objects.update(frame, skeletons)
        assert objects is not None
        return skeletons, objects
