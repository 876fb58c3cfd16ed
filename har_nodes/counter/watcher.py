"""The motion node's logic: frames in, the state of the counter out."""

import math
from collections.abc import Callable, Sequence

from har_nodes.counter.actions.inventory import Inventory
from har_nodes.counter.actions.looks import ObjectLooks
from har_nodes.counter.background.camera_motion import robot_moved
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.gallery import Gallery, Segment
from har_nodes.counter.settings import CounterSettings
from har_nodes.counter.viewpoint import Viewpoint
from har_nodes.records import Action, Counter, CounterObject, Frame, Objects, RobotPose, Skeletons

FRAME_PERIOD_S = 0.085
"""A little under a tenth of a second, so that cameras at 10 and at 30 Hz are looked at alike."""

RELAXED_PERIOD_S = 0.18
REPORT_EVERY_S = 0.25
ODOMETRY_LASTS_S = 2.0


class CounterWatcher:
    def __init__(self, settings: CounterSettings, gallery: Gallery, calibration: Calibration | None) -> None:
        self.settings = settings
        self.may_relax = False
        """Whether to halve the rate while the camera moves, or someone in view handles no listed object."""
        self._inventory = Inventory()
        self.looks = ObjectLooks(self._inventory)
        self.use(gallery, calibration)

    def use(self, gallery: Gallery, calibration: Calibration | None) -> None:
        """Survey the counter afresh with these. No id is given twice."""
        self._gallery, self._given_calibration = gallery, calibration
        self.looks.gallery = gallery
        self.reset()

    def reset(self) -> None:
        self._calibration = self._given_calibration
        self._frame: Frame | None = None
        self._pose: RobotPose | None = None
        self._driving = self._drove = False
        self._pose_s = -math.inf
        self._viewpoint: Viewpoint | None = None
        self._suspended = False
        self._processed_s = self._reported_s = -math.inf
        self._reported: tuple = ()

    def update(self, record: Frame | Skeletons | Objects | RobotPose) -> Counter | None:
        """Return the counter, for a frame only: when something changed, and otherwise four times a second."""
        if isinstance(record, Frame):
            return self._see(record)
        if isinstance(record, RobotPose):
            self._driving = robot_moved(self._pose, record) and not self.settings.counter_fixed
            self._drove |= self._driving
            # Odometry has a clock of its own, so its age is told by the camera's.
            self._pose, self._pose_s = record, self._processed_s
        elif self._viewpoint is not None:
            self._viewpoint.hear(record)
        return None

    def finish(self, embed: Callable[[Sequence[Segment]], object] = lambda segments: None) -> Counter | None:
        """Return the counter at the end of the input, which counts as the end of all motion.

        `embed` takes the last looks, for which there is no later frame to wait.
        """
        if self._frame is None or self._viewpoint is None or self._suspended:
            return None
        self._viewpoint.is_relaxed = False
        self._viewpoint.see(self._frame, self.settings, self.looks.enabled, last=True)
        self._update_looks(self._frame, self._viewpoint)
        embed([look.segment for look in self.looks.take()])
        return self._report(self._frame, self._viewpoint, last=True)

    def cut_out(self, object_id: int) -> Segment:
        """Return the part of the last frame that shows a listed object, and its mask."""
        assert self._frame is not None and self._viewpoint is not None
        item = next(item for item in self._inventory.items if item.id == object_id)
        return Segment(*self._viewpoint.placement.cut_out(self._frame.image_bgr, item.region))

    def _see(self, frame: Frame) -> Counter | None:
        stamp_s, previous = frame.header.stamp_s, self._frame
        if previous is not None and (
            stamp_s < previous.header.stamp_s
            or frame.image_bgr.shape != previous.image_bgr.shape
            or frame.header.frame_id != previous.header.frame_id
        ):
            self.reset()
        self._frame = frame
        if stamp_s - self._processed_s < FRAME_PERIOD_S:
            return None
        viewpoint = self._viewpoint
        if viewpoint:
            is_idle = viewpoint.shows_someone(stamp_s) and not self._inventory.is_in_use
            viewpoint.is_relaxed = self.may_relax and (is_idle or self._suspended)
            if viewpoint.is_relaxed and stamp_s - self._processed_s < RELAXED_PERIOD_S:
                return None
        self._processed_s = stamp_s
        driven = self._drove or (self._driving and stamp_s - self._pose_s < ODOMETRY_LASTS_S)
        if viewpoint is None or driven or not viewpoint.see(frame, self.settings, self.looks.enabled):
            self._suspended, self._drove = viewpoint is not None or driven, False
            self._inventory.clear()
            self.looks.reset()
            if self._suspended and self._calibration and not len(self._calibration.landmarks):
                self._calibration = None  # Nothing in its view could show that the camera is back.
            viewpoint = self._viewpoint = Viewpoint(frame, self._inventory, self._gallery, self._calibration)
        self._suspended &= not viewpoint.steady
        return self._report(frame, viewpoint) if viewpoint.steady or self._suspended else None

    def _update_looks(self, frame: Frame, viewpoint: Viewpoint) -> bool:
        stamp_s, cut_out = frame.header.stamp_s, viewpoint.placement.cut_out
        is_still = self.looks.enabled and viewpoint.is_still(stamp_s)
        return self.looks.update(
            lambda region: Segment(*cut_out(frame.image_bgr, region)), stamp_s, is_still, viewpoint.is_relaxed
        )

    def _report(self, frame: Frame, viewpoint: Viewpoint, last: bool = False) -> Counter | None:
        suspended, placement = self._suspended or viewpoint.lost, viewpoint.placement
        metric = placement.metric and not suspended
        hold_news = not suspended and self._update_looks(frame, viewpoint) and not last
        listed = (
            []
            if suspended
            else [x for x in self._inventory.report(hold_news) if not self.looks.is_pending(x[0])]
        )
        summary = (suspended, metric, *((x.id, self.looks.name(x), action) for x, action in listed))
        news = any(action > Action.UNCHANGED for _, action in listed)
        if (
            not news
            and summary == self._reported
            and frame.header.stamp_s - self._reported_s < REPORT_EVERY_S
        ):
            return None
        self._reported, self._reported_s = summary, frame.header.stamp_s
        objects = []
        for item, action in listed:
            (x_mm, y_mm), box_px = placement.position_mm(item.region).tolist(), placement.box_px(item.region)
            objects.append(CounterObject(item.id, self.looks.name(item), x_mm, y_mm, action, box_px))
        return Counter(frame.header, metric, suspended, tuple(objects))
