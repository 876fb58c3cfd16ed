"""Records to and from the fields of a JSON object. The stamp travels beside them, not in `header`."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from har_nodes.errors import HarError
from har_nodes.messages.checks import CHECKS
from har_nodes.messages.layout import (
    MAX_ITEMS,
    MAX_TEXT_LENGTH,
    Field,
    Kind,
    layout,
    read_array,
    read_constant,
    within,
)
from har_nodes.records import Header

_JSON_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


def to_fields(record: Any) -> dict[str, Any]:
    """Return what `json` can write strictly: constants by name, arrays flat, and None for NaN."""
    return {name: write(getattr(record, name)) for name, write in _writers(record.__class__)}


def from_fields(record_type: type, fields: Any, stamp_ns: int = 0) -> Any:
    """Return the checked record; a field that is left out, or null, takes its default."""
    with np.errstate(over="ignore"):
        return _read_record(record_type, fields, stamp_ns)


def _read_record(record_type: type, fields: Any, stamp_ns: int) -> Any:
    readers = _readers(record_type)
    values = {}
    for name, value in _expect(dict, fields).items():
        if name not in readers:
            raise HarError(f"unknown field {name!r:.40}; the fields are {', '.join(readers)}")
        try:
            if value is not None:
                values[name] = readers[name](value, stamp_ns)
        except HarError as error:
            raise HarError(f"{name}: {error}") from None
    if "header" in readers and "header" not in values:
        values["header"] = Header(stamp_ns)
    if record_type in CHECKS:
        values = _defaults(record_type) | values
        CHECKS[record_type](values)
    return record_type(**values)


@cache
def _defaults(record_type: Any) -> dict[str, Any]:
    return {
        field.name: field.default_factory() if callable(field.default_factory) else field.default
        for field in dataclasses.fields(record_type)
    }


def _short(value: float) -> float | None:
    """Return the number with the fewest digits that is the same float32."""
    short = float(str(np.float32(value)))
    return short if math.isfinite(short) else None


def _short_list(values: np.ndarray) -> Sequence[float | None]:
    if not values.size:
        return []
    values = np.asarray(values, np.float32).ravel()
    short = list(map(float, map(str, values)))
    return short if math.isfinite(sum(short)) else [x if math.isfinite(x) else None for x in short]


@cache
def _writers(record_type: type) -> list[tuple[str, Callable[[Any], Any]]]:
    by_kind: dict[Kind, Callable[[Any], Any]] = {
        Kind.HEADER: lambda header: {"frame_id": header.frame_id},
        Kind.CONSTANT: lambda constant: constant.name,
        Kind.ARRAY: _short_list,
        Kind.TEXTS: list,
        Kind.RECORD: to_fields,
        Kind.RECORDS: lambda records: list(map(to_fields, records)),
    }
    return [
        (field.name, _short if field.detail is float else by_kind.get(field.kind, field.detail))
        for field in layout(record_type)
    ]


def _expect(json_type: type, value: Any) -> Any:
    if type(value) is not json_type:
        raise HarError(f"{value!r:.40} is not {_JSON_NAMES[json_type]}")
    return value


def _read_text(value: Any) -> str:
    return within(MAX_TEXT_LENGTH, _expect(str, value))


def _read_count(value: Any) -> int:
    if type(value) not in (int, float) or not 0 <= value < 1 << 32 or value % 1:
        raise HarError(f"{value!r:.40} is not a whole number from 0 to 4294967295")
    return int(value)


def _read_float(value: Any) -> float:
    if type(value) not in (int, float):
        raise HarError(f"{value!r:.40} is not a number")
    return float(np.float32(value)) if abs(value) < 3.4e38 else math.nan


def _read_numbers(shape: tuple[int, ...], value: Any) -> np.ndarray:
    try:
        return read_array(shape, _expect(list, value))
    except (TypeError, ValueError, OverflowError):
        raise HarError("not a list of numbers") from None


def _read_header(value: Any, stamp_ns: int) -> Header:
    return Header(stamp_ns, _read_text(_expect(dict, value).get("frame_id") or ""))


def _read_items(read: Callable[[Any], Any], value: Any) -> tuple:
    return tuple(map(read, within(MAX_ITEMS, _expect(list, value))))


def _field_reader(field: Field) -> Callable[[Any, int], Any]:
    read: Callable[[Any], Any]
    match field.kind:
        case Kind.HEADER:
            return _read_header
        case Kind.RECORD:
            return partial(_read_record, field.detail)
        case Kind.RECORDS:
            return lambda items, at: _read_items(partial(_read_record, field.detail, stamp_ns=at), items)
        case Kind.CONSTANT:
            read = partial(read_constant, field.detail)
        case Kind.ARRAY:
            read = partial(_read_numbers, field.detail)
        case Kind.TEXTS:
            read = partial(_read_items, _read_text)
        case _:
            scalars: dict[type, Any] = {str: _read_text, int: _read_count, float: _read_float}
            read = scalars.get(field.detail, partial(_expect, bool))
    return lambda value, _: read(value)


@cache
def _readers(record_type: type) -> dict[str, Callable[[Any, int], Any]]:
    return {field.name: _field_reader(field) for field in layout(record_type)}
