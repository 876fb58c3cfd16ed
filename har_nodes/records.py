"""What passes between folders.

Apart from `Frame` and `RobotPose`, each record has a message of the same name in `msg/`, with the same
fields; the comments there say what each field means. Arrays are float32, and annotated with their shape.
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from typing import Annotated

import numpy as np

from har_nodes.body import COCO_JOINTS

Vector = Annotated[np.ndarray, (-1,)]
Box = Annotated[np.ndarray, (4,)]
Position = Annotated[np.ndarray, (3,)]
Points2D = Annotated[np.ndarray, (-1, 2)]
Points3D = Annotated[np.ndarray, (-1, 3)]

_no_values = partial(np.zeros, 0, np.float32)
_no_box = partial(np.full, 4, np.nan, np.float32)
_no_position = partial(np.full, 3, np.nan, np.float32)

SEEN = 0.5  # The least confidence of a joint that counts as seen.
MAX_COORDINATE = 1e6  # Anything larger is no measurement.
HISTOGRAM_BINS, HOG_BINS = 24, 36


class PositionSource(IntEnum):
    NONE = 0
    BODY_SIZE = 1
    DEPTH = 2


class Action(IntEnum):
    UNDETERMINED = 0
    UNCHANGED = 1
    ADD = 2
    MOVE = 3
    REMOVE = 4


class State(IntEnum):
    NO_INPUT = 0
    NO_PERSON = 1
    UNKNOWN = 2
    RECOGNIZED = 3


class EvidenceKind(IntEnum):
    JOINT = 0
    OBJECT = 1


class EventKind(IntEnum):
    ACTIVITY_STARTED = 0
    ACTIVITY_ENDED = 1
    RECIPE_STARTED = 2
    RECIPE_ENDED = 3
    ITEM_MISSING = 4
    PERSON_ENTERED = 5
    PERSON_LEFT = 6
    PERSON_DOWN = 7
    PERSON_UP = 8


@dataclass(frozen=True, slots=True)
class Header:
    stamp_ns: int = 0
    frame_id: str = ""

    @property
    def stamp_s(self) -> float:
        return self.stamp_ns / 1e9


@dataclass(frozen=True, slots=True)
class Intrinsics:
    """A camera, in pixels of the color image. `distortion` is OpenCV's, and empty for a pinhole camera."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    fisheye: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One image, (H, W, 3) uint8, shared by every reader and never written to.

    `depth_m` is float32, aligned with the image but of any resolution, with NaN for holes. `sideways`
    means that the sensor's rows have become the image's columns.
    """

    header: Header
    image_bgr: np.ndarray
    depth_m: np.ndarray | None = None
    intrinsics: Intrinsics | None = None
    sideways: bool = False


@dataclass(frozen=True, slots=True)
class RobotPose:
    """Odometry. Its stamps may come from another clock than the camera's."""

    header: Header
    x_m: float = 0.0
    y_m: float = 0.0
    yaw_rad: float = 0.0
    speed_m_s: float = 0.0
    turn_rad_s: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Skeleton:
    id: int = 0
    confidence: float = 1.0
    box_px: Box = field(default_factory=_no_box)
    joints_px: Points2D = field(default_factory=partial(np.zeros, (0, 2), np.float32))
    joints_m: Points3D = field(default_factory=partial(np.zeros, (0, 3), np.float32))
    joint_confidences: Vector = field(default_factory=_no_values)
    bearing_rad: float = math.nan
    position_m: Position = field(default_factory=_no_position)
    position_source: PositionSource = PositionSource.NONE
    appearance: Vector = field(default_factory=_no_values)


@dataclass(frozen=True, slots=True, eq=False)
class Skeletons:
    header: Header
    image_width: int = 0
    image_height: int = 0
    joint_names: tuple[str, ...] = COCO_JOINTS
    network: str = ""
    skeletons: tuple[Skeleton, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class DetectedObject:
    name: str = ""
    probability: float = 1.0
    box_px: Box = field(default_factory=_no_box)
    position_m: Position = field(default_factory=_no_position)
    rgb_histogram: Vector = field(default_factory=_no_values)
    hog: Vector = field(default_factory=_no_values)


@dataclass(frozen=True, slots=True, eq=False)
class Objects:
    header: Header
    objects: tuple[DetectedObject, ...] = ()
    class_names: tuple[str, ...] = ()
    class_probabilities: Vector = field(default_factory=_no_values)


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    header: Header
    person_id: int = 0
    network: str = ""
    box_px: Box = field(default_factory=_no_box)
    vector: Vector = field(default_factory=_no_values)


@dataclass(frozen=True, slots=True, eq=False)
class CounterObject:
    id: int = 0
    name: str = ""
    x_mm: float = math.nan
    y_mm: float = math.nan
    action: Action = Action.UNDETERMINED
    box_px: Box = field(default_factory=_no_box)


@dataclass(frozen=True, slots=True, eq=False)
class Counter:
    header: Header
    metric: bool = False
    suspended: bool = False
    objects: tuple[CounterObject, ...] = ()


@dataclass(frozen=True, slots=True)
class RecipeScore:
    name: str = ""
    instant: float = 0.0
    window: float = 0.0
    missing: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class RecipeScores:
    header: Header
    recipe: str = ""
    confidence: float = 0.0
    candidates: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    scores: tuple[RecipeScore, ...] = ()


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: EvidenceKind = EvidenceKind.JOINT
    name: str = ""
    share: float = 0.0


@dataclass(frozen=True, slots=True)
class Point:
    """geometry_msgs/Point."""

    x: float = math.nan
    y: float = math.nan
    z: float = math.nan


@dataclass(frozen=True, slots=True, eq=False)
class Activity:
    header: Header
    state: State = State.NO_INPUT
    label: str = ""
    confidence: float = 0.0
    posture: str = ""
    person_id: int = 0
    labels: tuple[str, ...] = ()
    probabilities: Vector = field(default_factory=_no_values)
    box_px: Box = field(default_factory=_no_box)
    bearing_rad: float = math.nan
    position: Point = Point()
    position_source: PositionSource = PositionSource.NONE
    evidence: tuple[Evidence, ...] = ()
    recipe: str = ""
    recipe_confidence: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class People:
    header: Header
    people: tuple[Activity, ...] = ()


@dataclass(frozen=True, slots=True)
class Event:
    header: Header
    kind: EventKind = EventKind.ACTIVITY_STARTED
    label: str = ""
    person_id: int = 0
    duration_s: float = 0.0
    items: tuple[str, ...] = ()
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Label:
    """std_msgs/String, which has no header of its own."""

    header: Header
    data: str = ""


Observation = Skeletons | Objects | Embedding | Counter
Answer = Activity | People | Event | RecipeScores | Label

TOPICS: dict[type, str] = {
    Skeletons: "har/skeletons",
    Objects: "har/objects",
    Embedding: "har/embeddings",
    Counter: "har/counter",
    Activity: "activity",
    People: "activity/people",
    Event: "activity/events",
    RecipeScores: "activity/recipe",
    Label: "activity/label",
}
