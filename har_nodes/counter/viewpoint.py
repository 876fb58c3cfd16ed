"""Watches the counter for as long as the camera stays where it is, and spends as little on it as it can.

A picture like the last costs one subtraction. Any other gets a coarse comparison and goes to the mixture of
Gaussians. It is compared in full with the still scene when something has come to rest, and now and then.
"""

import math

import cv2
import numpy as np

from har_nodes.counter.actions.context import CounterContext, SceneMemory
from har_nodes.counter.actions.decisions import find_actions
from har_nodes.counter.actions.detections import RecentDetections
from har_nodes.counter.actions.inventory import Inventory
from har_nodes.counter.actions.stocktaking import name_by_color, take_detections, take_islands
from har_nodes.counter.background.camera_motion import CameraState, Corners
from har_nodes.counter.background.motion import MotionDetector, halved, reduced
from har_nodes.counter.background.scene import StillScene
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.calibration.placement import Placement
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.counter.regions import rank
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.thresholds import BOOST_STEP, DARK, LOST_S, PARTLY, WHITE
from har_nodes.records import Frame, Objects, Skeletons

STEADY_S = 0.28
AFTERMATH_S = 0.7
"""For this long after the last difference between frames, each still gets a coarse comparison."""

COMPARE_EVERY_S = 0.65
WHILE_IN_USE_S = 0.15
SURVEY_EVERY_S = 2.0
STILL_S = 2.0
PAUSE_S = 0.3


class Viewpoint:
    def __init__(
        self, frame: Frame, inventory: Inventory, gallery: Gallery, calibration: Calibration | None
    ) -> None:
        self._first, self._inventory, self._gallery = frame.header, inventory, gallery
        self._boost = 1.0
        picture = self._picture(frame)
        self._began_dark = self._dark
        self._motion = MotionDetector(picture, frame.header.stamp_s)
        self._scene = StillScene(picture, frame.header.stamp_s)
        self._corners = Corners(picture)
        self._detections = RecentDetections(frame.image_bgr.shape[1::-1], picture.shape[:2])
        self.placement = Placement(frame, picture.shape[:2], calibration)
        self._memory: SceneMemory | None = None
        self._camera, self._undecided = CameraState.SAME, False
        self._differed_s = self._compared_s = self._found_s = frame.header.stamp_s
        self._surveyed_s = -math.inf
        self.is_relaxed = False
        """While set, full comparisons are rarer, and new places are surveyed only when there is news."""

    @property
    def steady(self) -> bool:
        return self._memory is not None

    @property
    def lost(self) -> bool:
        return self._camera is CameraState.LOST

    def is_still(self, stamp_s: float) -> bool:
        """Tell whether nothing has stirred for a while, with nobody in view."""
        return stamp_s - self._differed_s > STILL_S and not self._detections.bodies(stamp_s)[1].any()

    def shows_someone(self, stamp_s: float) -> bool:
        return self._detections.has_skeletons(stamp_s)

    def hear(self, record: Skeletons | Objects) -> None:
        header = record.header
        if header.frame_id == self._first.frame_id and header.stamp_ns >= self._first.stamp_ns:
            self._detections.update(record)

    def see(self, frame: Frame, settings: CounterSettings, has_encoder: bool, last: bool = False) -> bool:
        """Bring the inventory up to date, or return False if the camera has moved."""
        stamp_s, picture = frame.header.stamp_s, self._picture(frame)
        if self._motion.differs(picture):
            self._differed_s = stamp_s
        compare = last or self._is_due(stamp_s)
        if compare or not self.steady or stamp_s - self._differed_s < AFTERMATH_S:
            compare = self._compare_coarsely(picture, stamp_s, compare)
        if not self.lost:
            self._found_s = stamp_s
        for item in self._inventory.items:
            item.hidden = (
                self._camera is not CameraState.SAME or item.region.share(self._scene.coarse.changed) > PARTLY
            )
        if self._camera is not CameraState.SAME:
            return (
                self._camera is not CameraState.SHIFTED and self.steady and stamp_s - self._found_s < LOST_S
            )
        if (self.steady or compare) and self.placement.check(frame):
            self._inventory.items = [x for x in self._inventory.items if self.placement.watches(x.region)]
        if compare:
            self._compared_s = stamp_s
            self._scene.compare(self._corners.steadied(picture))
            self._judge(self._context(frame, settings, has_encoder, last))
        elif self.steady and self._detections.has_unread:
            take_detections(self._context(frame, settings), self._inventory)
        return True

    def _picture(self, frame: Frame) -> np.ndarray:
        picture = reduced(frame.image_bgr)
        sample = picture[::4, ::4]
        self._dark, boost = rank(sample, 0.95) < DARK, min(max(WHITE / (rank(sample, 0.999) + 1), 1), 4)
        if abs(math.log(boost / self._boost)) > BOOST_STEP:
            self._boost = boost
        return picture if self._boost == 1 else cv2.convertScaleAbs(picture, alpha=self._boost)

    def _is_due(self, stamp_s: float) -> bool:
        waited_s = stamp_s - self._compared_s
        if not self.steady:
            return waited_s >= STEADY_S
        changed = self._scene.coarse.changed
        someone_close = np.count_nonzero(changed) > PARTLY * changed.size
        if self.is_relaxed:
            waited_s /= 2
        if stamp_s - self._differed_s < AFTERMATH_S and (someone_close or self._inventory.is_in_use):
            return waited_s > WHILE_IN_USE_S
        return (
            self._undecided or self._differed_s > self._compared_s - PAUSE_S
        ) and waited_s > COMPARE_EVERY_S

    def _compare_coarsely(self, picture: np.ndarray, stamp_s: float, compare: bool) -> bool:
        """Follow the motion and, if in doubt, the camera; return whether to compare in full."""
        shaky = self._motion.widespread or self._corners.trembles or self._camera is not CameraState.SAME
        checked = compare or shaky or self._dark != self._began_dark or not self.steady
        if checked and not self._is_in_place(picture):
            return False
        coarse = self._scene.coarse
        coarse.take(halved(self._corners.steadied(picture)), stamp_s, self._motion.noise)
        self._motion.update(picture, coarse.relit, stamp_s)
        if self.steady and not compare:
            compare = coarse.something_came_to_rest(
                self._motion, self._detections.bodies(stamp_s)[0], stamp_s
            )
        if not checked and (compare or self._motion.widespread):
            return self._is_in_place(picture) and compare
        return compare

    def _is_in_place(self, picture: np.ndarray) -> bool:
        if self._dark != self._began_dark:
            self._camera = CameraState.DARK if self._dark else CameraState.SHIFTED
        else:
            self._camera = self._corners.camera_state(
                picture, (item.region for item in self._inventory.items)
            )
        if not self.steady and self._corners.trembles:
            self._camera = CameraState.SHIFTED
        return self._camera is CameraState.SAME

    def _context(
        self, frame: Frame, settings: CounterSettings, has_encoder: bool = False, last: bool = False
    ) -> CounterContext:
        stamp_s = frame.header.stamp_s
        self._memory = self._memory or SceneMemory(*self._detections.bodies(stamp_s))
        state = (self._scene, self._motion, self._memory, self._detections, self.placement, self._gallery)
        return CounterContext(stamp_s, frame.image_bgr, *state, settings, has_encoder, last)

    def _judge(self, context: CounterContext) -> None:
        inventory = self._inventory
        take_detections(context, inventory)
        self._undecided = find_actions(context, inventory)
        self._scene.update_coarse_reference()
        has_news, is_first = any(item.news for item in inventory.items), self._surveyed_s == -math.inf
        is_due = (
            context.stamp_s - self._surveyed_s > SURVEY_EVERY_S
            or context.stamp_s - self._differed_s >= PAUSE_S
        )
        if is_due and (is_first or has_news or not self.is_relaxed):
            name_by_color(context, inventory)
            take_islands(context, inventory, is_first)
            self._surveyed_s = context.stamp_s
        if has_news or (self._corners.worn and not self._undecided):
            self._corners.pick(self._scene.before.astype(np.uint8))
