"""The object node's logic: YOLO on the whole frame, and a closer look around people's hands."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from har_nodes.perception import geometry
from har_nodes.perception.appearance import hands_px
from har_nodes.perception.attributes import attributes
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.yolo import Network, shrink, suppress
from har_nodes.perception.schedule import Schedule, thumbnail
from har_nodes.records import COCO_JOINTS, DetectedObject, Frame, Objects, Skeleton, Skeletons

_RECHECK_S = 1.5
_NEWCOMER_S = 0.7  # A new figure may be a pet or on a screen, which takes a few detections to tell.
_SKELETON_AGE_S = 0.5
_MAX_OBJECTS = 40
_MAX_CLOSE_LOOKS = 4
_AROUND_HANDS_M = 0.25
_MIN_ZOOM = 1.2
_CUT_OFF_PX = 2


class ObjectSettings(RuntimeSettings):
    object_size_px: int = Field(320, ge=96, le=1280, description="Longer side of the detector's input.")
    hand_size_px: int = Field(
        224, ge=0, le=640, description="Side of the closer look around a person's hands; 0 turns it off."
    )
    object_rate_hz: float = Field(
        3.0,
        ge=0.5,
        le=120,
        description="Most runs of the detector a second; beside people a third, down to 1.",
    )
    object_probability: float = Field(0.15, ge=0.01, le=1, description="Least probability that is reported.")

    @property
    def rate_beside_people_hz(self) -> float:
        """People keep the picture changing, and the encoder sees what they do. Under 1 Hz, objects expire."""
        return max(self.object_rate_hz / 3, min(self.object_rate_hz, 1.0))


class ObjectFinder:
    def __init__(self, weights: Path | None, settings: ObjectSettings, every_frame: bool = False) -> None:
        self.settings = settings
        self.network = Network(weights, "detect", settings)
        self._every_frame = every_frame
        self.reset()

    def warm_up(self) -> None:
        self.network.warm_up(self.settings.object_size_px)
        if self.settings.hand_size_px:
            self.network.warm_up(self.settings.hand_size_px, aspect=1)

    def reset(self) -> None:
        self._schedule = Schedule()
        self._ids: set[int] = set()
        self._met_s = -math.inf

    def update(self, frame: Frame, skeletons: Skeletons | None = None) -> Objects | None:
        """Return the frame's objects, or None while the last answer stands."""
        settings, people = self.settings, _people_in(frame, skeletons)
        if not (self._every_frame or self._claim(frame, people)):
            return None

        whole = self.network.detect(frame.image_bgr, settings.object_size_px, settings.object_probability)
        looks = [(whole.boxes_px, whole.probabilities, whole.classes)]
        looks += [self._look_closely(frame, window) for window in self._hand_windows(frame, people)]
        boxes, probabilities, classes = (np.concatenate(column) for column in zip(*looks, strict=True))
        kept = suppress(boxes, probabilities, classes)[:_MAX_OBJECTS]
        objects = self._describe(frame, boxes[kept], probabilities[kept], classes[kept])
        # Five decimals keep the faint scores that the classifier learns from, and a recording short.
        return Objects(
            frame.header, objects, self.network.description.class_names, whole.class_probabilities.round(5)
        )

    def _claim(self, frame: Frame, people: Sequence[Skeleton]) -> bool:
        """Tell whether the detector is due and, if so, count it as run."""
        settings, stamp_s, ids = self.settings, frame.header.stamp_s, {one.id for one in people}
        if ids - self._ids:
            self._met_s = stamp_s
        self._ids = ids
        is_familiar = ids and not 0 <= stamp_s - self._met_s < _NEWCOMER_S
        rate_hz = settings.rate_beside_people_hz if is_familiar else settings.object_rate_hz
        if not self._schedule.rested(stamp_s, rate_hz):
            return False
        gray = cv2.cvtColor(shrink(frame.image_bgr, settings.object_size_px), cv2.COLOR_BGR2GRAY)
        return self._schedule.claim(stamp_s, thumbnail(gray), _RECHECK_S)

    def _hand_windows(self, frame: Frame, people: Sequence[Skeleton]) -> list[tuple[int, int, int]]:
        """Return left, top and side of a square around each person's hands, largest people first."""
        people = sorted(people, key=lambda person: person.box_px[1] - person.box_px[3])
        windows = (self._window(frame, person) for person in people)
        return [window for window in windows if window][:_MAX_CLOSE_LOOKS]

    def _window(self, frame: Frame, person: Skeleton) -> tuple[int, int, int] | None:
        hands = hands_px(person.joints_px, person.joint_confidences)
        margin_px = _AROUND_HANDS_M * geometry.pixels_per_meter(person.joints_px, person.joint_confidences)
        if not len(hands) or not np.isfinite(hands.sum() + margin_px):
            return None
        height, width = frame.image_bgr.shape[:2]
        side = int(min(max(np.ptp(hands, axis=0).max() + 2 * margin_px, 32), height, width))
        zoom = (self.settings.hand_size_px / side) / (self.settings.object_size_px / max(height, width))
        if zoom < _MIN_ZOOM:
            return None
        left, top = (hands.mean(axis=0) - side / 2).clip(0, [width - side, height - side])
        return int(left), int(top), side

    def _look_closely(
        self, frame: Frame, window: tuple[int, int, int]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        left, top, side = window
        crop = frame.image_bgr[top : top + side, left : left + side]
        found = self.network.detect(crop, self.settings.hand_size_px, self.settings.object_probability)
        # What the window cuts off is large enough for the whole frame to show, and is seen whole there.
        whole = ((found.boxes_px > _CUT_OFF_PX) & (found.boxes_px < side - _CUT_OFF_PX)).all(axis=1)
        names = self.network.description.class_names
        whole &= np.array([names[index] != "person" for index in found.classes], bool)
        shift = np.array([left, top, left, top], np.float32)
        return found.boxes_px[whole] + shift, found.probabilities[whole], found.classes[whole]

    def _describe(
        self, frame: Frame, boxes_px: np.ndarray, probabilities: np.ndarray, classes: np.ndarray
    ) -> tuple[DetectedObject, ...]:
        positions_m = np.full((len(boxes_px), 3), np.nan, np.float32)
        if frame.intrinsics and frame.depth_m is not None:
            centers_px = (boxes_px[:, :2] + boxes_px[:, 2:]) / 2
            positions_m = geometry.back_project(
                centers_px, geometry.box_depths(frame, boxes_px), frame.intrinsics
            )
        names = self.network.description.class_names
        return tuple(
            DetectedObject(names[index], float(probability), box, position, *attributes(frame.image_bgr, box))
            for index, probability, box, position in zip(
                classes, probabilities, boxes_px, positions_m, strict=True
            )
        )


def _people_in(frame: Frame, skeletons: Skeletons | None) -> Sequence[Skeleton]:
    """Skeletons of another camera, moment or joint set say nothing about this frame."""
    if (
        skeletons is None
        or skeletons.joint_names != COCO_JOINTS
        or skeletons.header.frame_id != frame.header.frame_id
        or abs(skeletons.header.stamp_s - frame.header.stamp_s) > _SKELETON_AGE_S
    ):
        return ()
    return skeletons.skeletons
