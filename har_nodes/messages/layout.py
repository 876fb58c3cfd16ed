"""The fields of each record, read once from its type hints: the one table behind every conversion."""

import dataclasses
import typing
from enum import Enum, IntEnum, auto
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from har_nodes.errors import HarError
from har_nodes.records import TOPICS, Header

MAX_ITEMS = 8192
MAX_VALUES = 1 << 16
MAX_TEXT_LENGTH = 1024


class Kind(Enum):
    SCALAR = auto()
    CONSTANT = auto()
    ARRAY = auto()
    TEXTS = auto()
    HEADER = auto()
    RECORD = auto()
    RECORDS = auto()


class Field(NamedTuple):
    """`detail` is an array's shape, and otherwise the type of the value or of its items."""

    name: str
    kind: Kind
    detail: Any


@cache
def layout(record_type: type) -> tuple[Field, ...]:
    hints = typing.get_type_hints(record_type, include_extras=True)
    return tuple(_describe(field.name, hints[field.name]) for field in dataclasses.fields(record_type))


def _describe(name: str, hint: Any) -> Field:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return Field(name, Kind.ARRAY, arguments[1])
    if origin is tuple:
        return Field(name, Kind.TEXTS if arguments[0] is str else Kind.RECORDS, arguments[0])
    if dataclasses.is_dataclass(hint):
        return Field(name, Kind.HEADER if hint is Header else Kind.RECORD, hint)
    return Field(name, Kind.CONSTANT if issubclass(hint, IntEnum) else Kind.SCALAR, hint)


def message_type(record_type: type) -> str:
    """Return the full name of the message that carries this record."""
    foreign = {"Label": "std_msgs/msg/String", "Point": "geometry_msgs/msg/Point"}
    return foreign.get(record_type.__name__, f"har_nodes/msg/{record_type.__name__}")


def read_array(shape: tuple[int, ...], values: Any) -> np.ndarray:
    """Return a float32 copy of `values` in `shape`."""
    array = np.array(within(MAX_VALUES, values), np.float32)
    if shape[0] > 0 and array.size != shape[0]:
        raise HarError(f"has {array.size} values, not {shape[0]}")
    if len(shape) == 2 and (array.size % shape[1] or array.shape[1:] not in ((), shape[1:])):
        raise HarError(f"needs {shape[1]} values for each joint")
    return array.reshape(shape)


def read_constant(constants: type[IntEnum], value: Any) -> IntEnum:
    """Return the constant with this number, or with this name in any case."""
    try:
        return constants[value.strip().upper()] if isinstance(value, str) else constants(value)
    except (KeyError, ValueError):
        raise HarError(f"{value!r:.40} is none of {', '.join(constants.__members__)}") from None


def within(limit: int, values: Any) -> Any:
    if len(values) > limit:
        raise HarError(f"has a length of {len(values)}; the limit is {limit}")
    return values


@lru_cache(maxsize=256)
def split_topic(topic: str) -> tuple[str, type | None]:
    """Return the namespace and record type: "/a/har/objects" gives "/a" and Objects; None if not ours."""
    topic = "/" + topic.lstrip("/")
    for record_type, name in TOPICS.items():
        if topic.endswith(f"/{name}"):
            return topic.removesuffix(f"/{name}"), record_type
    return "", None
