"""What a record from outside must satisfy, and the sensible value for what its sender left out.

Each function mends the values of one record in place, before the record is built from them.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.records import (
    COCO_JOINTS,
    HISTOGRAM_BINS,
    HOG_BINS,
    MAX_COORDINATE,
    SEEN,
    Activity,
    Counter,
    CounterObject,
    DetectedObject,
    Embedding,
    Objects,
    PositionSource,
    Skeleton,
    Skeletons,
)

MAX_PEOPLE = 64
MAX_JOINTS = 256
MAX_OBJECTS = 512
FIRST_SPARE_ID = 1_000_000
NOMINAL_SIZE_PX = (640, 480)
NOMINAL_FOCAL_WIDTHS = 525 / 640

_canonical = lru_cache(maxsize=1024)(canonical_name)


def _blank_wild(values: np.ndarray) -> np.ndarray:
    """Turn each row that holds anything infinite or absurd into NaN."""
    sane = np.abs(values) < MAX_COORDINATE
    return values if sane.all() else np.where(sane.all(-1, keepdims=True), values, np.float32(np.nan))


def _share(value: float) -> float:
    return min(value, 1.0) if value > 0 else 0.0


def _is_box(box_px: np.ndarray) -> bool:
    left, top, right, bottom = box_px.tolist()
    inside = -MAX_COORDINATE < left <= right < MAX_COORDINATE
    return inside and -MAX_COORDINATE < top <= bottom < MAX_COORDINATE and (left, top) != (right, bottom)


def _is_position(position_m: np.ndarray) -> bool:
    return 0 < sum(map(abs, position_m.tolist())) < MAX_COORDINATE


def _unknown(size: int) -> np.ndarray:
    return np.full(size, np.nan, np.float32)


def _finite(values: np.ndarray) -> np.ndarray:
    return values if np.isfinite(values).all() else values[:0]


def _at_most(limit: int, items: tuple, what: str) -> None:
    if len(items) > limit:
        raise HarError(f"{len(items)} {what}; the limit is {limit}")


def _skeleton(values: dict[str, Any]) -> None:
    values["confidence"] = _share(values["confidence"])
    values["appearance"] = _finite(values["appearance"])
    if not abs(values["bearing_rad"]) <= math.pi:
        values["bearing_rad"] = math.nan
    if values["position_source"] is PositionSource.NONE or not _is_position(values["position_m"]):
        values.update(position_m=_unknown(3), position_source=PositionSource.NONE)


def _project(joints_m: np.ndarray, width: int, height: int) -> np.ndarray:
    """Stand in for the pixels of a tracker that gives only meters, with a Kinect's field of view."""
    width, height = (width, height) if width and height else NOMINAL_SIZE_PX
    range_m = np.where(joints_m[:, 2:] > 1e-3, joints_m[:, 2:], np.nan)
    joints_px = NOMINAL_FOCAL_WIDTHS * width * joints_m[:, :2] / range_m + (width / 2, height / 2)
    return joints_px.astype(np.float32)


def _complete(person: Skeleton, joint_count: int, width: int, height: int) -> Skeleton:
    for name in ("joints_px", "joints_m", "joint_confidences"):
        if (count := len(getattr(person, name))) not in (0, joint_count):
            raise HarError(f"{name} is for {count} joints, but joint_names has {joint_count}")
    joints_px, joints_m, confidences = person.joints_px, person.joints_m, person.joint_confidences
    if len(joints_m):
        joints_m = _blank_wild(np.where(joints_m.any(1, keepdims=True), joints_m, np.float32(np.nan)))
    if not len(joints_px):
        joints_px = _project(joints_m, width, height) if len(joints_m) else _unknown(2 * joint_count)
        joints_px = joints_px.reshape(-1, 2)
    if not len(confidences):
        # OpenPose and its kin put a joint that they did not find at (0, 0).
        confidences = joints_px.any(1).astype(np.float32)
    confidences = np.minimum(np.fmax(confidences, 0), 1)
    if not np.abs(joints_px).max() < MAX_COORDINATE:
        found = (np.abs(joints_px) < MAX_COORDINATE).all(1)
        joints_px, confidences = np.where(found[:, None], joints_px, np.float32(0)), confidences * found
    box_px = person.box_px
    if not _is_box(box_px):
        seen_px = joints_px[confidences >= SEEN]
        box_px = np.concatenate([seen_px.min(0), seen_px.max(0)]) if len(seen_px) else _unknown(4)
    return replace(
        person, box_px=box_px, joints_px=joints_px, joints_m=joints_m, joint_confidences=confidences
    )


def _numbered(items: tuple, what: str) -> tuple:
    """Give spare ids to those with id 0, which means nobody in our answers."""
    if not all(item.id for item in items):
        spare = iter(range(FIRST_SPARE_ID, FIRST_SPARE_ID + len(items)))
        items = tuple(item if item.id else replace(item, id=next(spare)) for item in items)
    if len({item.id for item in items}) < len(items):
        raise HarError(f"two {what} have the same id")
    return items


def _skeletons(values: dict[str, Any]) -> None:
    names = values["joint_names"] = values["joint_names"] or COCO_JOINTS
    _at_most(MAX_JOINTS, names, "joints")
    _at_most(MAX_PEOPLE, values["skeletons"], "people")
    if len(set(names)) < len(names):
        raise HarError("joint_names has a name twice")
    size = values["image_width"], values["image_height"]
    people = _numbered(values["skeletons"], "skeletons")
    values["skeletons"] = tuple(_complete(person, len(names), *size) for person in people)


def _named_box(values: dict[str, Any]) -> None:
    values["name"] = _canonical(values["name"])
    if not _is_box(values["box_px"]):
        values["box_px"] = _unknown(4)


def _detected_object(values: dict[str, Any]) -> None:
    _named_box(values)
    values["probability"] = _share(values["probability"])
    if not _is_position(values["position_m"]):
        values["position_m"] = _unknown(3)
    for name, size in (("rgb_histogram", HISTOGRAM_BINS), ("hog", HOG_BINS)):
        if len(values[name]) not in (0, size):
            raise HarError(f"{name} has {len(values[name])} values; give {size} or none")
        values[name] = _finite(values[name])


def _counter_object(values: dict[str, Any]) -> None:
    _named_box(values)
    for name in ("x_mm", "y_mm"):
        if not abs(values[name]) < MAX_COORDINATE:
            values[name] = math.nan


def _objects(values: dict[str, Any]) -> None:
    _at_most(MAX_OBJECTS, values["objects"], "objects")


def _detections(values: dict[str, Any]) -> None:
    _objects(values)
    names, scores = values["class_names"], values["class_probabilities"]
    if len(names) != len(scores):
        raise HarError(f"class_probabilities: {len(scores)} values for {len(names)} class_names")
    values["class_names"] = tuple(map(_canonical, names))
    values["class_probabilities"] = np.nan_to_num(scores).clip(0, 1)


def _embedding(values: dict[str, Any]) -> None:
    vector = values["vector"]
    length = float(np.linalg.norm(vector.astype(float)))
    if not 0 < length < math.inf:
        raise HarError("vector must hold finite numbers, and not only zeros")
    if not math.isclose(length, 1, abs_tol=0.01):
        values["vector"] = (vector.astype(float) / length).astype(np.float32)


def _activity(values: dict[str, Any]) -> None:
    if len(values["probabilities"]) not in (0, len(values["labels"])):
        raise HarError("probabilities and labels differ in length")


CHECKS: dict[type, Callable[[dict[str, Any]], None]] = {
    Skeleton: _skeleton,
    Skeletons: _skeletons,
    DetectedObject: _detected_object,
    Objects: _detections,
    Embedding: _embedding,
    CounterObject: _counter_object,
    Counter: _objects,
    Activity: _activity,
}
