"""Stable ids: matches each detection of a person to a track, by place, pace, size and clothing."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from har_nodes.boxes import area, overlap
from har_nodes.records import SEEN

_MEMORY_S = 2.5
_COAST_S = 0.25
_FALLING_S = 1.0
_MAX_PREDICTION_S = 0.6
# In body sizes: how far a person may be from where they were expected, and how fast that grows.
_GATE = 0.45
_GATE_PER_S = 1.3
# A turn of the camera moves everyone much faster than that. Only someone's double may follow it.
_TURN_PER_S = 6.0
_DOUBLE_UNLIKE, _DOUBLE_GROWTH = 0.35, 0.3
_LAST_RESORT = 100.0
_CLOTHING_WEIGHT = 1.2
_DUPLICATE_DISTANCE = 0.06
# A detection goes to a held track, or to what may be a part of someone, only if no other track suits it.
_HELD_COST, _PART_COST = 0.3, 1.0
_BESIDE, _BESIDE_CONFIDENCE = 0.4, 0.75
_WITHIN = 0.85
_SPREAD = np.array([(0.5, 0.5), *itertools.product((0.2, 0.4, 0.6, 0.8), repeat=2)])


@dataclass
class PoseDetection:
    """One person as the pose network saw them."""

    confidence: float
    box_px: np.ndarray  # (4,)
    keypoints: np.ndarray  # (17, 3)
    scale_px_m: float
    clothing: np.ndarray
    appearance: np.ndarray
    window: np.ndarray | None = None  # (2, 2): the corners of the zoom that showed them

    @property
    def center_px(self) -> np.ndarray:
        return (self.box_px[:2] + self.box_px[2:]) / 2

    @property
    def size_px(self) -> float:
        return max(float((self.box_px[2:] - self.box_px[:2]).max()), 1.0)

    def unseen_in(self, box_px: np.ndarray) -> "PoseDetection":
        """Return this person somewhere in a box. Joints are spread over it, for optical flow to follow."""
        points_px = box_px[:2] + _SPREAD * (box_px[2:] - box_px[:2])
        keypoints = np.column_stack([points_px, np.zeros(len(points_px))]).astype(np.float32)
        return replace(self, box_px=box_px, keypoints=keypoints, appearance=self.appearance[:0])


@dataclass(eq=False)
class Track:
    id: int
    now: PoseDetection  # Optical flow moves it between detections.
    detected_s: float
    seen_s: float  # Later than `detected_s` while the person is held.
    seen_center_px: np.ndarray
    # Someone who is down, beside whom this figure appeared and has stayed. It may be a part of them.
    part_of: "Track | None" = None
    velocity_px_s: np.ndarray = field(default_factory=lambda: np.zeros(2))
    in_view: bool = True
    is_down: bool = False
    _size_px: float = 0.0  # At the last detection before they were held: a held box may show only a part.

    @property
    def size_px(self) -> float:
        return max(self.now.size_px, self._size_px)

    def take(self, detection: PoseDetection, stamp_s: float) -> None:
        elapsed_s = max(stamp_s - self.seen_s, 1e-3)
        blend = 1 - math.exp(-elapsed_s / 0.25)
        velocity = (detection.center_px - self.seen_center_px) / elapsed_s
        self.velocity_px_s = self.velocity_px_s + blend * (velocity - self.velocity_px_s)
        if math.isfinite(self.now.scale_px_m):
            step = blend * (detection.scale_px_m - self.now.scale_px_m)
            detection.scale_px_m = self.now.scale_px_m + (step if math.isfinite(step) else 0.0)
        # Slowly, so that a moment behind someone else does not put their clothes on this track.
        colors = self.now.clothing + (1 - math.exp(-elapsed_s / 2)) * (detection.clothing - self.now.clothing)
        detection.clothing = colors / np.linalg.norm(colors)
        self.now, self.seen_s, self.seen_center_px = detection, stamp_s, detection.center_px
        self.detected_s, self._size_px = stamp_s, 0.0

    def hold(self, person: PoseDetection, stamp_s: float) -> None:
        """Keep someone in view whom the network has missed."""
        self._size_px = self._size_px or self.now.size_px
        self.now, self.seen_s, self.seen_center_px = (
            replace(person, confidence=0.0),
            stamp_s,
            person.center_px,
        )
        self.velocity_px_s, self.in_view = np.zeros(2), True

    def cost(self, detection: PoseDetection, stamp_s: float, confident: bool) -> float:
        is_held = self.seen_s > self.detected_s
        has_landed = self.is_down and self.seen_s - self.detected_s > _FALLING_S
        if has_landed and not overlap(self.now.box_px, detection.box_px):
            return math.inf
        elapsed_s = stamp_s - self.seen_s
        expected = self.seen_center_px + self.velocity_px_s * min(elapsed_s, _MAX_PREDICTION_S)
        size_px = max(self.size_px, detection.size_px)
        distance = float(np.hypot(*(detection.center_px - expected))) / size_px
        unlike = math.sqrt(max(1 - float(self.now.clothing @ detection.clothing), 0))
        growth = abs(math.log(detection.size_px / self.size_px))
        # Someone in other clothes must be where the track is, not merely within walking distance of it.
        if distance <= _GATE + _GATE_PER_S * elapsed_s * max(1 - unlike / 0.8, 0):
            doubt = 0.1 * elapsed_s + 0.3 * (not confident) + _HELD_COST * is_held
            return (
                distance + 0.3 * growth + _CLOTHING_WEIGHT * unlike + doubt + _PART_COST * bool(self.part_of)
            )
        is_double = unlike < _DOUBLE_UNLIKE and growth < _DOUBLE_GROWTH
        if self.in_view and confident and is_double and distance <= _GATE + _TURN_PER_S * elapsed_s:
            return _LAST_RESORT + distance
        return math.inf


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)

    @property
    def in_view(self) -> list[Track]:
        return [track for track in self._tracks if track.in_view]

    def forget(self) -> None:
        """Drop every track. Ids are not used again."""
        self._tracks = []

    def update(self, detections: Sequence[PoseDetection], stamp_s: float, new_confidence: float) -> None:
        """Take the detections of one image, most confident first. Doubtful ones only continue a track."""
        detections = without_duplicates(detections, _DUPLICATE_DISTANCE)
        tracks = [track for track in self._tracks if track.in_view or stamp_s - track.seen_s <= _MEMORY_S]
        pairs = sorted(
            (track.cost(detection, stamp_s, detection.confidence >= new_confidence), row, column)
            for row, track in enumerate(tracks)
            for column, detection in enumerate(detections)
        )
        free_tracks, free_sightings = set(range(len(tracks))), set(range(len(detections)))
        for cost, row, column in pairs:
            if cost < math.inf and row in free_tracks and column in free_sightings:
                tracks[row].take(detections[column], stamp_s)
                free_tracks.remove(row)
                free_sightings.remove(column)
        tracks = [track for track in tracks if not _joins_its_whole(track, stamp_s)]
        down = [track for track in tracks if track.is_down and track.in_view and not track.part_of]
        for track in tracks:
            track.in_view = stamp_s - track.seen_s <= _COAST_S
        for track in tracks:
            if track.part_of and not (track.part_of in down and _is_beside(track.now, track.part_of)):
                track.part_of = None
        for detection in (detections[column] for column in sorted(free_sightings)):
            # The network reads one lying body as several, each with joints of its own.
            whole = next((track for track in down if _is_beside(detection, track)), None)
            if whole and _is_within(detection, whole.now):
                continue
            if detection.confidence >= max(new_confidence, _BESIDE_CONFIDENCE if whole else 0):
                tracks.append(Track(next(self._ids), detection, stamp_s, stamp_s, detection.center_px, whole))
        self._tracks = tracks


def _is_beside(detection: PoseDetection, body: Track) -> bool:
    reach_px = (body.now.box_px[2:] - body.now.box_px[:2]) / 2 + _BESIDE * body.size_px
    return bool((np.abs(detection.center_px - body.now.center_px) < reach_px).all())


def _is_within(detection: PoseDetection, body: PoseDetection) -> bool:
    return area(detection.box_px) < area(body.box_px) and overlap(detection.box_px, body.box_px) > _WITHIN


def _joins_its_whole(part: Track, stamp_s: float) -> bool:
    """A figure that is found where its whole is missed is that person, who must not be left lying there."""
    whole = part.part_of
    if not whole or not whole.detected_s < part.detected_s == stamp_s:
        return False
    if joins := overlap(part.now.box_px, whole.now.box_px) > 0:
        whole.take(part.now, stamp_s)
    return joins


def without_duplicates(detections: Sequence[PoseDetection], distance: float) -> list[PoseDetection]:
    """Box suppression leaves a whole body and its upper half as two people; their joints give them away."""
    kept: list[PoseDetection] = []
    for detection in detections:
        if not any(_same_joints(detection, other, distance) for other in kept):
            kept.append(detection)
    return kept


def _same_joints(first: PoseDetection, second: PoseDetection, distance: float) -> bool:
    shared = (first.keypoints[:, 2] >= SEEN) & (second.keypoints[:, 2] >= SEEN)
    gaps = np.sort(np.hypot(*(first.keypoints[shared, :2] - second.keypoints[shared, :2]).T))
    return len(gaps) > 0 and gaps[len(gaps) // 2] < distance * min(first.size_px, second.size_px)
