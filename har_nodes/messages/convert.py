"""Records to and from message-shaped objects: rclpy's, or those that `rosbags` reads and writes."""

import array
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar, cast

import numpy as np

from har_nodes.errors import HarError
from har_nodes.messages.checks import CHECKS
from har_nodes.messages.layout import (
    MAX_ITEMS,
    MAX_TEXT_LENGTH,
    Field,
    Kind,
    layout,
    message_type,
    read_array,
    read_constant,
    within,
)
from har_nodes.records import DetectedObject, Header, Label, RobotPose, Skeleton, Skeletons

RecordT = TypeVar("RecordT")
Convert = Callable[[Any], Any]


def read_header(header: Any) -> Header:
    return Header(header.stamp.sec * 1_000_000_000 + header.stamp.nanosec, header.frame_id)


def to_robot_pose(odometry: Any) -> RobotPose:
    """Read a nav_msgs/Odometry."""
    pose, twist = odometry.pose.pose, odometry.twist.twist
    x, y, z, w = pose.orientation.x, pose.orientation.y, pose.orientation.z, pose.orientation.w
    yaw_rad = math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    speed_m_s = math.hypot(twist.linear.x, twist.linear.y)
    values = (pose.position.x, pose.position.y, yaw_rad, speed_m_s, twist.angular.z)
    if not all(map(math.isfinite, values)):
        raise HarError("the odometry holds NaN or infinity")
    return RobotPose(read_header(odometry.header), *values)


def to_record(record_type: type[RecordT], message: Any) -> RecordT:
    """Return the checked record of a message, or raise HarError naming the field that is wrong."""
    return _reader(cast(type, record_type))(message)


def _zeros_left_out(record_type: type, values: dict[str, Any]) -> None:
    """A message cannot leave a field out: what its sender never set arrives as zero."""
    if record_type is Skeleton:
        if values["bearing_rad"] == 0 and not values["position_m"].any():
            values["bearing_rad"] = math.nan
    elif record_type is Skeletons and not values["network"]:
        # The skeleton node names its network, and means its zeros: they mark the people whom it holds.
        people = values["skeletons"]
        values["skeletons"] = tuple(replace(one, confidence=one.confidence or 1.0) for one in people)
    elif record_type is DetectedObject:
        values["probability"] = values["probability"] or 1.0


@cache
def _reader(record_type: type) -> Convert:
    if record_type is Label:
        return lambda message: Label(Header(), message.data)
    readers = [(field.name, _field_reader(field)) for field in layout(record_type)]
    check = CHECKS.get(record_type)

    def read(message: Any) -> Any:
        values = {}
        for name, read_field in readers:
            try:
                values[name] = read_field(getattr(message, name))
            except HarError as error:
                raise HarError(f"{name}: {error}") from None
        if check:
            _zeros_left_out(record_type, values)
            check(values)
        return record_type(**values)

    return read


def _field_reader(field: Field) -> Convert:
    match field.kind:
        case Kind.HEADER:
            return read_header
        case Kind.CONSTANT:
            return partial(read_constant, field.detail)
        case Kind.ARRAY:
            return partial(read_array, field.detail)
        case Kind.TEXTS:
            return lambda texts: tuple(within(MAX_ITEMS, texts))
        case Kind.RECORD:
            return _reader(field.detail)
        case Kind.RECORDS:
            read = _reader(field.detail)
            return lambda items: tuple(map(read, within(MAX_ITEMS, items)))
    return partial(within, MAX_TEXT_LENGTH) if field.detail is str else field.detail


def _flat(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32).ravel()


def _sequence(values: np.ndarray) -> array.array:
    """rclpy takes an `array.array` whole, and anything else one element at a time."""
    return array.array("f", np.asarray(values, np.float32).tobytes())


class MessageBuilder:
    """Builds the message of any record.

    `find_class` returns the class for a name such as "std_msgs/msg/Header". The classes of `rosbags`
    need `numpy_sequences`; those of rclpy do not.
    """

    def __init__(self, find_class: Callable[[str], Any], numpy_sequences: bool = False) -> None:
        self._find_class = find_class
        self._sequence = _flat if numpy_sequences else _sequence
        self._header = find_class("std_msgs/msg/Header")
        self._time = find_class("builtin_interfaces/msg/Time")
        self._builder = cache(self._compile)

    def build(self, record: Any) -> Any:
        return self._builder(record.__class__)(record)

    def header(self, header: Header) -> Any:
        sec, nanosec = divmod(int(header.stamp_ns), 1_000_000_000)
        return self._header(stamp=self._time(sec=sec, nanosec=nanosec), frame_id=header.frame_id)

    def _compile(self, record_type: type) -> Convert:
        message_class = self._find_class(message_type(record_type))
        if record_type is Label:
            return lambda record: message_class(data=record.data)
        builders = [(field.name, self._field_builder(field)) for field in layout(record_type)]
        return lambda record: message_class(**{name: to(getattr(record, name)) for name, to in builders})

    def _field_builder(self, field: Field) -> Convert:
        match field.kind:
            case Kind.HEADER:
                return self.header
            case Kind.CONSTANT:
                return int
            case Kind.ARRAY:
                return _flat if field.detail[0] > 0 else self._sequence
            case Kind.TEXTS:
                return list
            case Kind.RECORD:
                return self._builder(field.detail)
            case Kind.RECORDS:
                build = self._builder(field.detail)
                return lambda items: list(map(build, items))
        return field.detail
