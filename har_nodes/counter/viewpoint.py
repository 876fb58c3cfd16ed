"""Watches the counter for as long as the camera stays where it is."""

import cv2
import numpy as np

from har_nodes.counter.actions import find_actions
from har_nodes.counter.calibration import Calibration
from har_nodes.counter.camera_motion import Landmarks, View
from har_nodes.counter.doubts import Doubts
from har_nodes.counter.gallery import Gallery
from har_nodes.counter.inventory import Inventory
from har_nodes.counter.look import Look
from har_nodes.counter.motion import MotionDetector, reduced
from har_nodes.counter.placement import Placement
from har_nodes.counter.scene import StillScene
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.sightings import Sightings
from har_nodes.counter.stocktaking import name_by_color, take_detections, take_islands
from har_nodes.records import Frame, Objects, Skeletons

STEADY_S = 0.28
AFTERMATH_S = 0.7
"""How long after the last difference between frames the scene is still compared at every look."""

IDLE_LOOK_S = 1.0
SURVEY_EVERY_S = 1.0
LOST_S = 1.0
WHITE = 170
"""A dim camera's picture is brightened until a twentieth of it is above this."""


class Viewpoint:
    def __init__(
        self, frame: Frame, inventory: Inventory, gallery: Gallery, calibration: Calibration | None
    ) -> None:
        self._first, self._inventory, self._gallery = frame.header, inventory, gallery
        self._boost = float(np.clip(WHITE / (np.percentile(frame.image_bgr[::16, ::16], 95) + 1), 1, 4))
        picture = self._picture(frame)
        self._motion = MotionDetector(picture, frame.header.stamp_s)
        self._scene = StillScene(picture, frame.header.stamp_s)
        self._landmarks = Landmarks(picture)
        self._sightings = Sightings(frame.image_bgr.shape[1::-1], picture.shape[:2])
        self.placement = Placement(frame, picture.shape[:2], calibration)
        self._doubts: Doubts | None = None
        self._undecided = False
        self._view = View.SAME
        self._differed_s = self._compared_s = self._found_s = frame.header.stamp_s
        self._surveyed_s = -np.inf

    @property
    def steady(self) -> bool:
        return self._doubts is not None

    @property
    def lost(self) -> bool:
        return self._view is View.LOST

    def hear(self, record: Skeletons | Objects) -> None:
        header = record.header
        if header.frame_id == self._first.frame_id and header.stamp_ns >= self._first.stamp_ns:
            self._sightings.update(record)

    def see(self, frame: Frame, settings: CounterSettings, last: bool = False) -> bool:
        """Bring the inventory up to date, or return False if the camera has moved."""
        stamp_s, picture = frame.header.stamp_s, self._picture(frame)
        awake = self._is_awake(picture, stamp_s) or last
        if awake:
            self._view = self._compare(picture, stamp_s)
        if not self.lost:
            self._found_s = stamp_s
        if self._view is not View.SAME:
            for item in self._inventory.items:
                item.hidden = True
            return self._view is not View.SHIFTED and self.steady and stamp_s - self._found_s < LOST_S
        if self.steady or last or stamp_s - self._first.stamp_s >= STEADY_S:
            self.placement.check(frame)
            if awake or self._sightings.has_unread:
                self._doubts = self._doubts or Doubts(*self._sightings.bodies(stamp_s))
                parts = (
                    self._scene,
                    self._motion,
                    self._doubts,
                    self._sightings,
                    self.placement,
                    self._gallery,
                )
                self._judge(Look(stamp_s, frame.image_bgr, *parts, settings, last), awake)
        return True

    def _picture(self, frame: Frame) -> np.ndarray:
        picture = reduced(frame.image_bgr)
        return picture if self._boost == 1 else cv2.convertScaleAbs(picture, alpha=self._boost)

    def _is_awake(self, picture: np.ndarray, stamp_s: float) -> bool:
        if self._motion.differs(picture):
            self._differed_s = stamp_s
        if not self.steady or stamp_s - self._differed_s < AFTERMATH_S:
            return True
        return self._undecided and stamp_s - self._compared_s > IDLE_LOOK_S

    def _compare(self, picture: np.ndarray, stamp_s: float) -> View:
        view = self._landmarks.view(picture, (item.region for item in self._inventory.items))
        if view is View.SAME and not self.steady and self._landmarks.trembles:
            return View.SHIFTED
        if view is View.SAME:
            self._compared_s = stamp_s
            self._scene.compare(self._landmarks.steadied(picture), stamp_s)
            self._motion.update(picture, self._scene.relit, stamp_s)
        return view

    def _judge(self, look: Look, awake: bool) -> None:
        take_detections(look, self._inventory)
        if not awake:
            return
        self._undecided = find_actions(look, self._inventory)
        # The last look before the watcher idles is a survey too.
        idles = look.stamp_s - self._differed_s > AFTERMATH_S - 0.2 > self._surveyed_s - self._differed_s
        if idles or look.stamp_s - self._surveyed_s > SURVEY_EVERY_S:
            name_by_color(look, self._inventory)
            take_islands(look, self._inventory, first=self._surveyed_s == -np.inf)
            self._surveyed_s = look.stamp_s
        if any(item.news for item in self._inventory.items) or (self._landmarks.worn and not self._undecided):
            self._landmarks.pick(self._scene.before.astype(np.uint8))
