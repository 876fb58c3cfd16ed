"""The motion node's logic: frames in, the state of the counter out."""

import math

import numpy as np

from har_nodes.counter.actions import Actions
from har_nodes.counter.calibration import Calibration
from har_nodes.counter.camera_motion import Landmarks, View, robot_moved
from har_nodes.counter.gallery import Gallery
from har_nodes.counter.inventory import Inventory
from har_nodes.counter.look import Look
from har_nodes.counter.motion import MotionDetector, reduced
from har_nodes.counter.placement import Placement
from har_nodes.counter.scene import StillScene
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.sightings import Sightings
from har_nodes.counter.stocktaking import take_detections, take_islands
from har_nodes.records import Action, Counter, CounterObject, Frame, Objects, RobotPose, Skeletons

LOOK_EVERY_S = 0.085
"""A little under a tenth of a second, so that cameras at 10 and at 30 Hz are looked at alike."""

REPORT_EVERY_S = 0.25
STEADY_S = 0.28
AFTERMATH_S = 0.7
IDLE_LOOK_S = 1.0
LOST_S = 3.0


class CounterWatcher:
    def __init__(self, settings: CounterSettings, gallery: Gallery, calibration: Calibration | None) -> None:
        self.settings = settings
        self._gallery, self._calibration = gallery, calibration
        self._inventory = Inventory()
        self.reset()

    def reset(self) -> None:
        self._frame: Frame | None = None
        self._pose: RobotPose | None = None
        self._driving = False
        self._viewpoint: _Viewpoint | None = None
        self._suspended = False
        self._looked_s = self._reported_s = -math.inf
        self._reported: tuple = ()

    def update(self, record: Frame | Skeletons | Objects | RobotPose) -> Counter | None:
        """Return the counter, for a frame only: when something changed, and otherwise four times a second."""
        if isinstance(record, Frame):
            return self._see(record)
        if isinstance(record, RobotPose):
            self._driving |= robot_moved(self._pose, record) and not self.settings.counter_fixed
            self._pose = record
        elif self._viewpoint is not None:
            self._viewpoint.hear(record)
        return None

    def finish(self) -> Counter | None:
        """Return the counter at the end of the input, which counts as the end of all motion."""
        if self._frame is None or self._viewpoint is None or self._suspended:
            return None
        self._viewpoint.see(self._frame, self.settings, last=True)
        return self._report(self._frame, self._viewpoint)

    def _see(self, frame: Frame) -> Counter | None:
        stamp_s, previous = frame.header.stamp_s, self._frame
        if previous is not None and (
            stamp_s < previous.header.stamp_s
            or frame.image_bgr.shape != previous.image_bgr.shape
            or frame.header.frame_id != previous.header.frame_id
        ):
            self.reset()
        self._frame = frame
        if stamp_s - self._looked_s < LOOK_EVERY_S:
            return None
        self._looked_s = stamp_s
        viewpoint = self._viewpoint
        if viewpoint is None or self._driving or not viewpoint.see(frame, self.settings):
            self._suspended, self._driving = viewpoint is not None or self._driving, False
            self._inventory.clear()
            viewpoint = self._viewpoint = _Viewpoint(frame, self._inventory, self._gallery, self._calibration)
        self._suspended &= not viewpoint.steady
        return self._report(frame, viewpoint) if viewpoint.steady or self._suspended else None

    def _report(self, frame: Frame, viewpoint: "_Viewpoint") -> Counter | None:
        placement, listed = viewpoint.placement, list(self._inventory.report())
        summary = (self._suspended, placement.metric, *((x.id, x.name, action) for x, action in listed))
        news = any(action > Action.UNCHANGED for _, action in listed)
        if (
            not news
            and summary == self._reported
            and frame.header.stamp_s - self._reported_s < REPORT_EVERY_S
        ):
            return None
        self._reported, self._reported_s = summary, frame.header.stamp_s
        objects = (
            CounterObject(x.id, x.name, *placement.position_mm(x.region), action, placement.box_px(x.region))
            for x, action in listed
        )
        return Counter(frame.header, placement.metric, self._suspended, tuple(objects))


class _Viewpoint:
    """All that holds for as long as the camera stays where it is."""

    def __init__(
        self, frame: Frame, inventory: Inventory, gallery: Gallery, calibration: Calibration | None
    ) -> None:
        picture = reduced(frame.image_bgr)
        self._boost = _boost(picture)
        picture = self._picture(frame)
        self._header, self._inventory, self._gallery = frame.header, inventory, gallery
        self._motion = MotionDetector(picture, frame.header.stamp_s)
        self._scene = StillScene(picture)
        self._landmarks = Landmarks(picture)
        self._sightings = Sightings(frame.image_bgr.shape[1::-1], picture.shape[:2])
        self.placement = Placement(frame, picture.shape[:2], calibration)
        self._actions: Actions | None = None
        self._differed_s = self._judged_s = self._surveyed_s = self._found_s = frame.header.stamp_s

    @property
    def steady(self) -> bool:
        return self._actions is not None

    def hear(self, record: Skeletons | Objects) -> None:
        header = record.header
        if header.frame_id == self._header.frame_id and header.stamp_ns >= self._header.stamp_ns:
            self._sightings.update(record)

    def _picture(self, frame: Frame) -> np.ndarray:
        import cv2

        picture = reduced(frame.image_bgr)
        return picture if self._boost == 1 else cv2.convertScaleAbs(picture, alpha=self._boost)

    def see(self, frame: Frame, settings: CounterSettings, last: bool = False) -> bool:
        """Bring the inventory up to date, or return False if the camera has moved."""
        stamp_s, picture = frame.header.stamp_s, self._picture(frame)
        if self._motion.differs(picture):
            self._differed_s = stamp_s
        waiting = self._actions is None or (self._actions.busy and stamp_s - self._judged_s > IDLE_LOOK_S)
        awake = last or waiting or stamp_s - self._differed_s < AFTERMATH_S
        if awake:
            self._judged_s = stamp_s
            self._motion.update(picture, stamp_s)
            view = self._landmarks.view(picture, None)
            if view is View.SHIFTED or (view is View.LOST and not self.steady):
                return False
            if view is View.LOST:
                for item in self._inventory.items:
                    item.hidden = True
                return stamp_s - self._found_s < LOST_S
            self._scene.compare(picture)
        self._found_s = stamp_s
        if not self.steady and not last and stamp_s - self._header.stamp_s < STEADY_S:
            return True
        self.placement.check(frame)
        look = Look(
            stamp_s,
            frame.image_bgr,
            self._scene,
            self._motion,
            self._sightings,
            self.placement,
            self._gallery,
            settings,
            last,
        )
        first = self._actions is None
        self._actions = self._actions or Actions(self._inventory, look)
        take_detections(look, self._inventory)
        if awake:
            self._actions.update(look)
            if first or stamp_s - self._surveyed_s > 0.5:
                self._surveyed_s = stamp_s
                take_islands(look, self._inventory, self._actions.uncovered)
        return True


def _boost(picture: np.ndarray) -> float:
    return float(np.clip(170 / max(np.percentile(picture[::4, ::4], 95), 1), 1, 4))
