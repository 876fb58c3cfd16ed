"""The skeleton node's logic: everyone's joints, id and position, for every frame."""

import math
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from har_nodes.body import TORSO
from har_nodes.perception import flow, geometry
from har_nodes.perception.foreground import covered
from har_nodes.perception.holding import Holder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.yolo import Network, shrink
from har_nodes.perception.pace import Pace
from har_nodes.perception.schedule import Schedule, differs, is_change, thumbnail
from har_nodes.perception.search import PersonSearch, PoseDetector
from har_nodes.perception.tracking import PoseDetection, Track, Tracker
from har_nodes.records import COCO_JOINTS, SEEN, Frame, PositionSource, Skeleton, Skeletons

_KEEP_CONFIDENCE = 0.5  # Of `person_confidence`: enough to go on believing in someone.
_BEST_GUESS_CONFIDENCE = 0.02
_RECHECK_S = 1.0
_EMPTY_RECHECK_S = 2.0
_AROUND_PEOPLE = 0.25  # Of a box's size: what changes there may be that person.


class SkeletonSettings(RuntimeSettings):
    pose_size_px: int = Field(320, ge=96, le=1280, description="Longer side of the pose network's input.")
    pose_rate_hz: float = Field(
        10.0, ge=0.5, le=120, description="Most runs of the pose network a second; optical flow fills in."
    )
    pose_zoom: bool = Field(True, description="Look through a zoom at people who are small in the frame.")
    person_confidence: float = Field(0.4, ge=0.05, le=1, description="Confidence that starts a new person.")
    max_people: int = Field(10, ge=1, le=32, description="Most people followed; the clearest are kept.")
    field_of_view_deg: float = Field(
        60.0, ge=10, le=170, description="Horizontal field of view, assumed while there is no camera info."
    )


class SkeletonFinder:
    def __init__(self, weights: Path | None, settings: SkeletonSettings, every_frame: bool = False) -> None:
        self.settings = settings
        self.network = Network(weights, "pose", settings)
        self._every_frame = every_frame
        self._tracker = Tracker()
        self.reset()

    def warm_up(self) -> None:
        self.network.warm_up(self.settings.pose_size_px)

    def reset(self) -> None:
        self._tracker.forget()
        self._schedule, self._search, self._holder = Schedule(), PersonSearch(), Holder()
        self._pace = Pace()
        self._shape: tuple[int, ...] = ()
        self._stamp_s = -math.inf
        self._followed_gray: np.ndarray = np.zeros((0, 0), np.uint8)
        self._followed_view = self._followed_gray

    def update(self, frame: Frame, someone_is_there: bool = False, may_detect: bool = True) -> Skeletons:
        """With `someone_is_there`, as in a labelled photo, the best guess counts however doubtful it is.

        Without `may_detect`, optical flow alone follows those who are known.
        """
        stamp_s = frame.header.stamp_s
        if frame.image_bgr.shape != self._shape or stamp_s < self._stamp_s:
            self.reset()
        self._shape, self._stamp_s = frame.image_bgr.shape, stamp_s
        people = [track.now for track in self._tracker.in_view]
        rate_hz = self.settings.pose_rate_hz
        rested = self._every_frame or self._schedule.rested(stamp_s, rate_hz)
        rested &= may_detect or not self._followed_gray.size  # The first frame must not say "nobody".
        due = rested and (self._every_frame or self._pace.is_due(self._tracker.in_view, stamp_s, rate_hz))
        if due or people:
            self._advance(frame, people, due)
        if someone_is_there and not self._tracker.in_view:
            self._tracker.update(self._sight(frame, _BEST_GUESS_CONFIDENCE)[:1], stamp_s, 0.0)
        height, width = self._shape[:2]
        skeletons = tuple(self._locate(track, frame) for track in self._tracker.in_view)
        return Skeletons(frame.header, width, height, COCO_JOINTS, self.network.description.id, skeletons)

    def _advance(self, frame: Frame, people: list[PoseDetection], due: bool) -> None:
        size, stamp_s = self.settings.pose_size_px, frame.header.stamp_s
        small_bgr, scale = shrink(frame.image_bgr, size), size / max(self._shape[:2])
        gray = cv2.cvtColor(small_bgr, cv2.COLOR_BGR2GRAY)
        view = thumbnail(gray)
        has_changed = self._followed_gray.shape == gray.shape and differs(self._followed_view, view)
        recheck_s = 0.0 if self._every_frame else _RECHECK_S if people else _EMPTY_RECHECK_S
        if due and self._schedule.claim(stamp_s, view, recheck_s):
            confidence, before = self.settings.person_confidence, self._tracker.in_view
            changed, cells_per_px = self._schedule.changed, view.shape[1] / self._shape[1]
            known = covered((one.box_px * cells_per_px for one in people), view.shape, _AROUND_PEOPLE)
            self._search.has_unseen_change |= is_change(changed & ~known)
            self._tracker.update(self._sight(frame, confidence * _KEEP_CONFIDENCE), stamp_s, confidence)
            detected = [track for track in self._tracker.in_view if track.detected_s == stamp_s]
            missed = [track for track in before if track.detected_s != stamp_s]
            if missed and has_changed:
                flow.follow([track.now for track in missed], self._followed_gray, gray, scale)
            self._holder.update(detected + missed, small_bgr, scale, stamp_s)
            self._pace.note_run(self._tracker.in_view, changed, cells_per_px, stamp_s)
        elif people and has_changed:
            flow.follow(people, self._followed_gray, gray, scale)
        else:
            return
        self._followed_gray, self._followed_view = gray, view

    def _sight(self, frame: Frame, min_confidence: float) -> list[PoseDetection]:
        known, settings = [track.now for track in self._tracker.in_view], self.settings
        detector = PoseDetector(
            self.network, frame.image_bgr, settings.pose_size_px, min_confidence, settings.max_people
        )
        return (
            self._search.find(detector, known, frame.header.stamp_s)
            if settings.pose_zoom
            else detector.whole()
        )

    def _locate(self, track: Track, frame: Frame) -> Skeleton:
        person = track.now
        joints_px, confidences = person.keypoints[:, :2].copy(), person.keypoints[:, 2].copy()
        camera = geometry.camera_of(frame, self.settings.field_of_view_deg)
        torso_px = joints_px[TORSO][confidences[TORSO] >= SEEN]
        center_px = torso_px.sum(axis=0) / len(torso_px) if len(torso_px) else person.center_px

        joints_m = np.zeros((0, 3), np.float32)
        range_m = geometry.depth_from_size(center_px, person.scale_px_m, camera)
        source = PositionSource.BODY_SIZE if math.isfinite(range_m) else PositionSource.NONE
        # Meters need the real intrinsics: a guessed focal length would bend the skeleton.
        if frame.intrinsics and frame.depth_m is not None:
            depths_m, body_m = geometry.joint_depths(frame, joints_px, confidences, person.scale_px_m)
            joints_m = geometry.back_project(joints_px, depths_m, camera)
            if math.isfinite(body_m):
                range_m, source = body_m, PositionSource.DEPTH
        return Skeleton(
            id=track.id,
            confidence=person.confidence,
            box_px=person.box_px,
            joints_px=joints_px,
            joints_m=joints_m,
            joint_confidences=confidences,
            bearing_rad=geometry.bearing_rad(center_px, camera),
            position_m=geometry.back_project(center_px, range_m, camera),
            position_source=source,
            appearance=person.appearance,
        )
