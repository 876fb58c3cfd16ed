"""What RViz shows of each person, as plain descriptions in the camera's optical frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from har_nodes.body import TORSO, bones
from har_nodes.perception.geometry import pixels_per_meter
from har_nodes.records import COCO_JOINTS, Activity, People, Skeleton, Skeletons
from har_nodes.views.bones import joints_of, seen_joints
from har_nodes.views.style import EVIDENCE, WHITE, Rgb, label_color, reasons, verdict

_TEXT_ABOVE_BODY_M = 0.3


class MarkerType(Enum):
    """Named as in visualization_msgs/Marker."""

    LINE_LIST = auto()
    SPHERE_LIST = auto()
    TEXT_VIEW_FACING = auto()


@dataclass(frozen=True, slots=True, eq=False)
class Marker:
    """`points_m` is (N, 3) and finite: pairs for lines, one point for text."""

    namespace: str
    person_id: int
    shape: MarkerType
    points_m: np.ndarray
    size_m: float
    color: Rgb
    text: str = ""


def describe_people(people: People, skeletons: Skeletons | None = None) -> list[Marker]:
    """Return a place and a label for everyone who has a position, and their bones where those are known."""
    names = skeletons.joint_names if skeletons else ()
    bodies = {skeleton.id: skeleton for skeleton in skeletons.skeletons} if skeletons else {}
    markers = (
        marker
        for person in people.people
        for marker in _describe(person, bodies.get(person.person_id), names)
    )
    return [marker for marker in markers if len(marker.points_m)]


def _describe(person: Activity, skeleton: Skeleton | None, names: tuple[str, ...]) -> Iterator[Marker]:
    place_m = np.array([[person.position.x, person.position.y, person.position.z]])
    if not np.isfinite(place_m).all():
        return
    who, color, top_m = person.person_id, label_color(person.label), place_m[0, 1]
    yield Marker("position", who, MarkerType.SPHERE_LIST, place_m, 0.12, color)
    if skeleton is not None:
        joints_m = _joints_m(skeleton, names, place_m)
        seen = np.isfinite(joints_m).all(axis=1)
        drawn = bones(names)[seen[bones(names)].all(axis=1)]
        deciding = [joint for one in reasons(person) for joint in joints_of(one, names) if seen[joint]]
        yield Marker("skeleton", who, MarkerType.LINE_LIST, joints_m[drawn.ravel()], 0.025, color)
        yield Marker("evidence", who, MarkerType.SPHERE_LIST, joints_m[deciding], 0.07, EVIDENCE)
        top_m = joints_m[seen, 1].min(initial=top_m)
    above_m = np.array([[place_m[0, 0], top_m - _TEXT_ABOVE_BODY_M, place_m[0, 2]]])
    text = f"#{who} {verdict(person)}\n{person.posture}".rstrip()
    yield Marker("label", who, MarkerType.TEXT_VIEW_FACING, above_m, 0.14, WHITE, text)


def _joints_m(skeleton: Skeleton, names: tuple[str, ...], place_m: np.ndarray) -> np.ndarray:
    """Return the measured joints or, without depth, a flat figure of life size that stands at `place_m`."""
    joints_m = seen_joints(skeleton, skeleton.joints_m, len(names))
    joints_px = seen_joints(skeleton, skeleton.joints_px, len(names))
    if np.isfinite(joints_m).any() or names != COCO_JOINTS or not np.isfinite(joints_px[TORSO]).any():
        return joints_m
    scale_px_m = pixels_per_meter(skeleton.joints_px, skeleton.joint_confidences)
    offsets_m = (joints_px - np.nanmean(joints_px[TORSO], axis=0)) / scale_px_m
    return place_m + np.pad(offsets_m, ((0, 0), (0, 1)))
