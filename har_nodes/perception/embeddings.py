"""The encoder node's logic: whom to look at, when, and through which crop."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from pydantic import Field

from har_nodes.body import joint_name, part
from har_nodes.perception import geometry
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.records import COCO_JOINTS, SEEN, Embedding, Frame, Header, Objects, Skeleton, Skeletons

_LEG_PARTS = ("knee", "ankle", "foot")
_CROP_MARGIN = 1.35
_OWN_MARGIN = 0.05  # Of the crop: what someone holds sticks out of their box.
_LEAST_JOINTS = 4
_LEAST_CROP_M, _LEAST_CROP_PX = 0.8, 16
_SKELETON_AGE_S = 0.5
# A joint that has moved by this share of the crop is worth another look.
_MOVED_SHARE = 0.08
_CLEAR_OBJECT = 0.4
_STILL_EVERY_S = 4.0
_MAIN_PERSON_PRIORITY = 2.0


class EncoderSettings(RuntimeSettings):
    encoder_rate_hz: float = Field(
        1.0,
        ge=0.05,
        le=30,
        description="Most close looks a second, shared by all. Wide looks are extra.",
    )


@dataclass(frozen=True, eq=False)
class Look:
    """A crop of one person, or of a place, that waits for the encoder."""

    header: Header
    person_id: int
    box_px: np.ndarray
    crop_bgr: np.ndarray


@dataclass(frozen=True, eq=False)
class _Appearance:
    """What a look is compared with, to tell whether another would show anything new."""

    stamp_s: float
    box_px: np.ndarray
    joints_px: np.ndarray
    objects: frozenset[str]

    def differs_from(self, other: "_Appearance") -> bool:
        if self.objects != other.objects or self.joints_px.shape != other.joints_px.shape:
            return True
        moves_px = np.abs(np.append(self.joints_px - other.joints_px, self.box_px - other.box_px))
        return bool((moves_px > _MOVED_SHARE * (self.box_px[2:] - self.box_px[:2]).max()).any())


class PersonEncoder:
    """`next_look` is quick, and goes by stamps alone. `embed` is slow, and may run on another thread."""

    def __init__(self, weights: Path | None, settings: EncoderSettings) -> None:
        self.settings = settings
        self.network = load_encoder(weights, settings)
        self.reset()

    def reset(self) -> None:
        self._looked_s = -math.inf
        self._last: dict[int, _Appearance] = {}
        self._changing: set[int] = set()

    def next_look(
        self,
        frame: Frame,
        skeletons: Skeletons | None,
        objects: Objects | None = None,
        main_id: int = 0,
        photo: bool = False,
    ) -> Look | None:
        """Return the look that is due: at a newcomer, else at whoever has changed and waited longest.

        Someone who has come to rest gets one more look, and then one every few seconds. Other people are
        painted over, except in a `photo`: there they mostly share the activity, and its things.
        """
        now_s = frame.header.stamp_s
        if 0 <= now_s - self._looked_s < 1 / self.settings.encoder_rate_hz - 1e-3:
            return None
        if not skeletons or not _same_view(skeletons.header, frame.header, _SKELETON_AGE_S):
            return None
        people = sorted(
            skeletons.skeletons, key=lambda one: (one.id != main_id, one.box_px[1] - one.box_px[3])
        )
        seen = {one.id: view for one in people if (view := _appearance(frame, skeletons, one, objects))}
        self._last = {key: last for key, last in self._last.items() if key in seen and last.stamp_s <= now_s}
        changed = {key for key in seen if key not in self._last or seen[key].differs_from(self._last[key])}
        waits_s = {key: now_s - self._last[key].stamp_s if key in self._last else math.inf for key in seen}
        due = [key for key in seen if key in changed | self._changing or waits_s[key] >= _STILL_EVERY_S]
        if not due:
            return None
        key = max(due, key=lambda key: waits_s[key] * (_MAIN_PERSON_PRIORITY if key == main_id else 1))
        self._changing = (self._changing & seen.keys()) - {key} | (changed & {key})
        self._looked_s, self._last[key] = now_s, seen[key]
        shown = replace(skeletons, skeletons=()) if photo else skeletons
        return Look(frame.header, key, seen[key].box_px, _crop(frame, seen[key].box_px, shown, key))

    def embed(self, look: Look) -> Embedding:
        # Four decimals are far below the network's own noise, and halve a recording.
        vector = self.network.embed(look.crop_bgr).round(4)
        return Embedding(look.header, look.person_id, self.network.description.id, look.box_px, vector)


def _same_view(header: Header, other: Header, within_s: float = math.inf) -> bool:
    return header.frame_id == other.frame_id and abs(header.stamp_s - other.stamp_s) <= within_s


def frame_scale(frame: Frame, skeletons: Skeletons) -> np.ndarray:
    """Return the frame's pixels for each of the skeletons', across and down."""
    size_px = np.array(frame.image_bgr.shape[1::-1])
    return size_px / np.where(skeletons.image_width, (skeletons.image_width, skeletons.image_height), size_px)


def _crop(frame: Frame, box_px: np.ndarray, skeletons: Skeletons, person_id: int) -> np.ndarray:
    """Paint over the people beside this one, whose activity the encoder would otherwise take for theirs."""
    left, top, right, bottom = box_px.astype(int)
    crop = frame.image_bgr[top:bottom, left:right]
    if len(skeletons.skeletons) < 2:
        return crop
    others, own = np.zeros((2, *crop.shape[:2]), bool)
    for one in skeletons.skeletons:
        corners_px = np.nan_to_num(one.box_px.reshape(2, 2) * frame_scale(frame, skeletons)) - box_px[:2]
        if one.id == person_id:
            corners_px += _OWN_MARGIN * (right - left) * np.array([[-1], [1]])
        (left_px, top_px), (right_px, bottom_px) = corners_px.clip(0, crop.shape[1::-1]).astype(int)
        (own if one.id == person_id else others)[top_px:bottom_px, left_px:right_px] = True
    return np.where((others & ~own)[..., None], np.array(cv2.mean(crop)[:3], np.uint8), crop)


def _appearance(
    frame: Frame, skeletons: Skeletons, person: Skeleton, objects: Objects | None
) -> _Appearance | None:
    """Crop a square around the head, arms and hips, or around the whole box where those say too little."""
    size_px = np.array(frame.image_bgr.shape[1::-1])
    scale = frame_scale(frame, skeletons)
    joints_px = np.full((len(skeletons.joint_names), 2), np.nan)
    if len(person.joints_px) == len(person.joint_confidences) == len(joints_px):
        upper = [part(joint_name(name)) not in _LEG_PARTS for name in skeletons.joint_names]
        used = (person.joint_confidences >= SEEN) & upper
        joints_px[used] = person.joints_px[used] * scale
    points_px = joints_px[np.isfinite(joints_px[:, 0])]
    least_px = math.nan
    if len(points_px) < _LEAST_JOINTS:
        points_px = person.box_px.reshape(2, 2) * scale
    elif skeletons.joint_names == COCO_JOINTS:
        least_px = _LEAST_CROP_M * geometry.pixels_per_meter(
            person.joints_px * scale, person.joint_confidences
        )
    start, end = points_px.min(axis=0), points_px.max(axis=0)
    if not (np.isfinite(start + end).all() and (end > 0).all() and (start < size_px).all()):
        return None
    sides_px = np.minimum(np.nanmax([_CROP_MARGIN * (end - start).max(), least_px, _LEAST_CROP_PX]), size_px)
    corner_px = ((start + end - sides_px) / 2).clip(0, size_px - sides_px)
    box_px = np.concatenate([corner_px, corner_px + sides_px]).round().astype(np.float32)
    return _Appearance(frame.header.stamp_s, box_px, joints_px, _objects_within(box_px, frame, objects))


def _objects_within(box_px: np.ndarray, frame: Frame, objects: Objects | None) -> frozenset[str]:
    if objects is None or not _same_view(objects.header, frame.header):
        return frozenset()
    return frozenset(
        one.name
        for one in objects.objects
        if one.probability >= _CLEAR_OBJECT
        and (one.box_px[:2] >= box_px[:2]).all()
        and (one.box_px[2:] <= box_px[2:]).all()
    )
