"""Labelled dishes on a counter, from a user's recordings."""

import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tqdm import tqdm

from har_nodes.errors import HarError
from har_nodes.fusion.pipeline import Pipeline
from har_nodes.recipes.stock import LateNames, Stock
from har_nodes.recordings.jsonl import read_jsonl
from har_nodes.recordings.sources import read_source, source_kind
from har_nodes.recordings.spans import Span
from har_nodes.records import Action, Counter, Frame, Header, RobotPose
from har_nodes.training.cache import BadFile, blaming_the_file
from har_nodes.training.folders import LabelledFile, labelled_files


@dataclass(frozen=True)
class Example:
    """One dish, from its start at stamp 0 to its end. Only the messages that change something are kept."""

    label: str
    counters: tuple[Counter, ...]


def read_examples(data: Path, weights: Path | None = None) -> list[Example]:
    """Read one subfolder for each dish, or recordings with a CSV of spans."""
    examples: list[Example] = []
    for file in tqdm(labelled_files(data), "Reading", unit="file", disable=None, leave=False):
        try:
            examples += _read_file(file, weights)
        except BadFile as error:
            tqdm.write(f"skipped {error}", file=sys.stderr)
    if not examples:
        raise HarError(f"{data} holds no labelled recordings of a counter; see docs/recipes.md")
    return examples


def _read_file(file: LabelledFile, weights: Path | None) -> list[Example]:
    path, spans = file.path, file.spans() or [Span(0.0, math.inf, file.label)]
    counters = list(_changes(record for record in _watched(path, weights) if isinstance(record, Counter)))
    if not counters:
        raise BadFile(f"{path}: holds neither video nor /har/counter")
    length_s = counters[-1].header.stamp_s - counters[0].header.stamp_s
    if spans[-1].start_s > length_s:
        raise BadFile(f"{path}: ends at {length_s:.1f} s, before the span from {spans[-1].start_s:g} s")
    return [_cut(counters, span) for span in spans]


def _watched(path: Path, weights: Path | None) -> Iterator[object]:
    """A fault in the networks or the gallery is no file's own, so it ends the fit."""
    pipeline = None
    for record in _records(path):
        if isinstance(record, Frame | RobotPose):
            pipeline = pipeline or Pipeline(weights=weights)
            yield from pipeline.update(record)
        else:
            yield record
    if pipeline:
        yield from pipeline.finish()


def _records(path: Path) -> Iterator[object]:
    with blaming_the_file():
        if (kind := source_kind(path)) != "photo":
            yield from read_jsonl(path, [Counter]) if kind == "recording" else read_source(path.absolute())


def _changes(counters: Iterable[Counter]) -> Iterator[Counter]:
    """Yield the first message, the last, and those between that say something new."""
    before, held = None, None
    for counter in map(LateNames().update, counters):
        stock = Stock.of(counter)
        held = counter
        if stock.actions or stock.removed or (counter.suspended, stock.resting) != before:
            before, held = (counter.suspended, stock.resting), None
            yield counter
    if held:
        yield held


def _cut(counters: list[Counter], span: Span) -> Example:
    first_ns = counters[0].header.stamp_ns
    start_ns = first_ns + round(span.start_s * 1e9)
    end_ns = round(min(span.end_s * 1e9, counters[-1].header.stamp_ns - first_ns)) + first_ns
    before = [counter for counter in counters if counter.header.stamp_ns < start_ns][-1:]
    within = [counter for counter in counters if start_ns <= counter.header.stamp_ns <= end_ns]
    kept = [_at_rest(counter, 0) for counter in before]
    kept += (replace(counter, header=Header(counter.header.stamp_ns - start_ns)) for counter in within)
    return Example(span.label, (*kept, _at_rest(kept[-1], max(0, end_ns - start_ns))))


def _at_rest(counter: Counter, stamp_ns: int) -> Counter:
    """Return a later message from the same counter, on which nothing more has happened."""
    objects = tuple(
        thing if thing.action == Action.UNDETERMINED else replace(thing, action=Action.UNCHANGED)
        for thing in counter.objects
        if thing.action != Action.REMOVE
    )
    return replace(counter, header=Header(stamp_ns), objects=objects)
