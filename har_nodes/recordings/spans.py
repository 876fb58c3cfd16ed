"""A CSV of start, end and label, as a spreadsheet saves it."""

import csv
import io
import math
import re
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from har_nodes.errors import HarError
from har_nodes.names import canonical_name

MAX_FILE_BYTES = 1 << 22
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # What Excel saves. The first that fits is taken.
_TITLES = {
    "start": ("start", "begin", "from"),
    "end": ("end", "stop", "to"),
    "label": ("label", "activity"),
}
_UNIT = re.compile(r"(_?time)?_?[(\[]?(s|secs?|seconds)?[)\]]?$")
_TIME = re.compile(r"(?:(?:(\d{1,4}):)?(\d{1,4}):(?=[0-5]\d(?!\d)))?(\d*[.,]?\d+(?:e[-+]?\d\d?)?)\s*s?", re.I)
_GROUPED = re.compile(r"\d{1,3}(?:([,.])\d{3}(?!\1)[,.]\d+|[\s'’]\d{3}(?:[,.]\d+)?)")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]{3,8}[!?])")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([,.])\d{3}")


@dataclass(frozen=True, slots=True)
class Span:
    """Seconds from the start of the recording, and a canonical label."""

    start_s: float
    end_s: float
    label: str


def read_spans(path: Path | str, moments: bool = False) -> list[Span]:
    """Return the spans in order of their start. They may overlap.

    With `moments`, a row whose end is empty or equal to its start is allowed.
    """
    text = table_text(Path(path))
    try:
        rows, columns, delimiter = _table(text)
    except (HarError, csv.Error) as error:
        raise HarError(f"{path}: {error}") from None
    times = [cell for _, cells in rows for column, cell in enumerate(cells) if column in columns[:2]]
    marks = {
        mark for cell in times if not _AMBIGUOUS.fullmatch(cell) for mark in re.findall(r"([,.])\d+$", cell)
    }
    decimal_marks = "".join(marks) or (",." if delimiter == ";" else ".")
    spans = []
    for line, cells in rows:
        try:
            _check_quotes(cells, delimiter)
            spans.append(_span(cells, columns, decimal_marks, moments))
        except HarError as error:
            raise HarError(f"{path}, line {line}: {error}") from None
    if not spans:
        raise HarError(f"{path}: no rows under start, end and label")
    return sorted(spans, key=lambda span: span.start_s)


def table_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise HarError(f"cannot read {path}: {error.strerror or error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise HarError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not readings:
        raise HarError(f'{path}: not text; save it as "CSV UTF-8"')
    return str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding)))


def _table(text: str) -> tuple[list[tuple[int, list[str]]], list[int], str]:
    """Return the numbered rows of data, the columns of start, end and label, and the separator."""
    tables = {delimiter: table_rows(text, delimiter) for delimiter in ";\t,|"}
    for delimiter, rows in tables.items():
        for index, (_, cells) in enumerate(rows[:20]):
            if columns := _columns(cells):
                return [row for row in rows[index + 1 :] if _columns(row[1]) != columns], columns, delimiter
    for delimiter, rows in tables.items():
        if rows and len(first := rows[0][1]) == 3 and _TIME.fullmatch(first[0]) and _TIME.fullmatch(first[1]):
            return rows, [0, 1, 2, 3], delimiter
    raise HarError("needs a row of titles with start, end and label")


def table_rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, first_line = [], 1
    for cells in reader:
        rows.append((first_line, [cell.strip() for cell in cells]))
        first_line = reader.line_num + 1
    return [(line, cells) for line, cells in rows if any(cells) and not _is_comment(cells)]


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("# ") and not any("\n" in cell or "\r" in cell for cell in cells)


def _check_quotes(cells: list[str], delimiter: str) -> None:
    """A cell may have several lines, but one that holds a start and an end is a row that it swallowed."""
    for lines in map(str.splitlines, cells):
        for line in lines if len(lines) > 1 else ():
            if sum(bool(_TIME.fullmatch(part.strip('" '))) for part in line.split(delimiter)) >= 2:
                raise HarError(
                    'a quote (") opens and is not closed, so the next rows became part of this one'
                )


def _columns(cells: list[str]) -> list[int] | None:
    """Return where start, end and label stand, then the number of columns, if this is the row of titles."""
    titles = [_UNIT.sub("", canonical_name(cell[:40])) for cell in cells]
    found = [next((titles.index(x) for x in names if x in titles), -1) for names in _TITLES.values()]
    return None if -1 in found else [*found, len(cells)]


def _span(cells: list[str], columns: list[int], decimal_marks: str, moments: bool) -> Span:
    *wanted, width = columns
    if any(cells[width:]):
        raise HarError("more cells than columns; put quotes around a cell that holds the separator")
    start, end, label = (cells[column] if column < len(cells) else "" for column in wanted)
    end = end or (start if moments else end)
    span = Span(_seconds(start, decimal_marks), _seconds(end, decimal_marks), canonical_name(label))
    if not span.label:
        raise HarError("the label is empty")
    if _SPREADSHEET_ERROR.fullmatch(label):
        raise HarError(f"the label {label} is a spreadsheet's error; mend its formula")
    if re.search(r"[\x00-\x1f]", span.label):
        raise HarError(f"the label {label!r:.40} holds a control character")
    if span.end_s < span.start_s or (span.end_s == span.start_s and not moments):
        raise HarError(f"the end, {end}, is not after the start, {start}")
    return span


def _seconds(cell: str, decimal_marks: str) -> float:
    if (number := _AMBIGUOUS.fullmatch(cell)) and number[1] not in decimal_marks:
        whole, fraction = cell.split(number[1])
        raise HarError(f"{cell} is ambiguous; write {whole}{fraction} or {whole}{decimal_marks}{fraction}")
    if _GROUPED.fullmatch(cell):
        cell = re.sub(r"\D", "", cell, count=1)
    if len(cell) > 40 or not (time := _TIME.fullmatch(cell)):
        raise HarError(f"{cell!r:.40} is not a time; write seconds (75.5) or h:mm:ss (0:01:15.5)")
    hours, minutes, seconds = time.groups("0")
    return int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
