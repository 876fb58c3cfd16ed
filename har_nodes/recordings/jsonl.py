"""Our recordings: one JSON object for each message, and no pixels. docs/inputs.md has the format."""

import difflib
import gzip
import io
import json
import logging
import re
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any, get_args

from pydantic_core import from_json

from har_nodes.errors import HarError
from har_nodes.messages.json_fields import from_fields, to_fields
from har_nodes.messages.layout import split_topic
from har_nodes.records import TOPICS, Answer, Observation
from har_nodes.storage import replacing

FORMAT_VERSION = 1
MAX_LINE_LENGTH = 1 << 23
MAX_STAMP_S = 1 << 31
SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".json")

_STAMP = re.compile(r'"stamp"\s*:\s*(\d{1,10}\.\d{1,9})\s*[,}]')
_encode = json.JSONEncoder(allow_nan=False, check_circular=False).encode


def to_line(record: Observation | Answer, with_version: bool = False) -> str:
    # Written as digits, since a double cannot hold the nanoseconds of a date.
    stamp = f"{Decimal(int(record.header.stamp_ns)).scaleb(-9):.9f}".rstrip("0")
    stamp += "0" * stamp.endswith(".")
    fields = to_fields(record) | ({"format_version": FORMAT_VERSION} if with_version else {})
    return f'{{"topic": "/{TOPICS[type(record)]}", "stamp": {stamp}, {_encode(fields)[1:]}\n'


@contextmanager
def jsonl_writer(path: Path | str) -> Iterator[Callable[[object], None]]:
    """Yield a function that writes one record, and passes over those without a topic, such as frames.

    The file appears when the block ends without an error. "-" is standard output.
    """
    with ExitStack() as stack:
        file = sys.stdout if str(path) == "-" else _created(Path(path), stack)
        first = True

        def write(record: Any) -> None:
            nonlocal first
            if type(record) in TOPICS:
                file.write(to_line(record, with_version=first))
                first = False
                if file is sys.stdout:
                    file.flush()

        yield write


def write_jsonl(path: Path | str, records: Iterable[object]) -> None:
    with jsonl_writer(path) as write:
        for record in records:
            write(record)


def read_jsonl(
    path: Path | str, record_types: Collection[type] = TOPICS, whole: bool = False
) -> Iterator[Any]:
    """Yield the records of these types in the file's order, and pass over lines of other topics.

    A file without any is an error. One whose end is cut off is read up to there, unless it must be `whole`.
    """
    topics: set[str] = set()
    namespaces: set[str] = set()
    number = 0
    try:
        with (gzip.open if _is_gzip(path) else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_LENGTH), ""), 1):  # noqa: B007
                if len(line) == MAX_LINE_LENGTH:
                    raise HarError(f"longer than the limit of {MAX_LINE_LENGTH >> 20} MiB")
                if not line.isspace() and (record := _from_line(line, record_types, topics, namespaces)):
                    yield record
    except HarError as error:
        raise HarError(f"{path}, line {number}: {error}") from None
    except (EOFError, UnicodeDecodeError) as error:
        if isinstance(error, UnicodeDecodeError) and error.reason != "unexpected end of data":
            raise HarError(f"{path}: not UTF-8 text; save it as UTF-8") from None
        if whole or not namespaces:
            raise HarError(f"{path}: cut off, or not one whole JSON object on each line") from None
        logging.getLogger(__name__).warning("%s: the end is cut off; read up to there", path)
    except (zlib.error, gzip.BadGzipFile):
        raise HarError(f"{path}: not a gzip file, or damaged after line {number}") from None
    except OSError as error:
        raise HarError(f"cannot read {path}: {error.strerror or error}") from None
    if not namespaces:
        wanted = " or ".join(f"/{TOPICS[record_type]}" for record_type in record_types)
        held = ", ".join(sorted(topics))[:500] or "no lines"
        raise HarError(f"{path}: no line has the topic {wanted}; it holds {held}")


def _is_gzip(path: Path | str) -> bool:
    return str(path).lower().endswith(".gz")


def _created(path: Path, stack: ExitStack) -> IO[str]:
    is_stream = path.is_char_device() or path.is_fifo()  # /dev/null must be written to, not replaced.
    file: Any = stack.enter_context((path if is_stream else stack.enter_context(replacing(path))).open("wb"))
    if _is_gzip(path):
        file = gzip.GzipFile("", "wb", 6, file, mtime=0)  # The same records give the same bytes.
    return stack.enter_context(io.TextIOWrapper(file, "utf-8"))


def _from_line(line: str, record_types: Collection[type], topics: set[str], namespaces: set[str]) -> Any:
    """Return the line's record, if it is wanted. EOFError says that the file ends within the line."""
    try:
        fields = from_json(line)
    except ValueError as error:
        # After a power loss, a file may also end in zeros.
        if not line.endswith("\n") and (str(error).startswith("EOF") or line.endswith("\0")):
            raise EOFError from None
        problem = str(error).replace("line 1 ", "").split(" at line 2")[0]
        raise HarError(f"not one whole JSON object ({problem})") from None
    if not isinstance(fields, dict) or not isinstance(topic := fields.pop("topic", None), str):
        raise HarError('not a JSON object with a "topic"')
    if (version := fields.pop("format_version", 1)) not in range(1, FORMAT_VERSION + 1):
        problem = "needs a newer har_nodes" if isinstance(version, int) else "is not a whole number"
        raise HarError(f"format {version!r:.20} {problem}")
    namespace, record_type = split_topic(topic)
    if record_type is None and topic not in topics:
        _refuse_misspelling(topic)
    topics.add(topic)
    if record_type is None or record_type not in record_types:
        return None
    namespaces.add(namespace or "/")
    if len(namespaces) > 1:
        raise HarError(f"holds two robots, {' and '.join(sorted(namespaces))}; keep the lines of one")
    return from_fields(record_type, fields, _stamp_ns(fields.pop("stamp", None), line))


def _refuse_misspelling(topic: str) -> None:
    """Other topics are passed over, but a misspelled input of ours would be lost in silence."""
    ending = "/".join(topic[-100:].casefold().strip("/ ").split("/")[-2:])
    inputs = [TOPICS[record_type] for record_type in get_args(Observation)]
    for meant in difflib.get_close_matches(ending, inputs, n=1, cutoff=0.75):
        raise HarError(f"unknown topic {topic!r:.100}; did you mean /{meant}?")


def _stamp_ns(stamp: Any, line: str) -> int:
    if type(stamp) not in (int, float) or not abs(stamp) < MAX_STAMP_S:
        raise HarError(f'"stamp" must be a number of seconds under {MAX_STAMP_S}, not {stamp!r:.40}')
    digits = _STAMP.search(line)
    return round(Decimal(digits[1] if digits and float(digits[1]) == stamp else repr(stamp)).scaleb(9))
