"""Where a timeline differs from the spans that a user expects: the check behind `har replay --expect`."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from har_nodes.names import canonical_name
from har_nodes.recordings.spans import Span
from har_nodes.views.style import clock_text
from har_nodes.views.summary import as_cell, printable
from har_nodes.views.timeline import UNKNOWN, Interval, IntervalKind, Timeline

_ROUNDING_S = 1e-6
_MAX_LINES = 100
_CLAIMS = set(IntervalKind) - {IntervalKind.POSTURE, IntervalKind.STATE}

TimeRange = tuple[float, float]


class _Difference(NamedTuple):
    """`sought` is the label of a span that was not found, for telling what was there instead."""

    interval: TimeRange
    text: str
    sought: str = ""


def differences(spans: Sequence[Span], timeline: Timeline, tolerance_s: float) -> list[str]:
    """Return one line for each difference, in the order of time.

    Every span must be found. Activities, recipes and events outside the spans count too, for each of those
    kinds that the spans name, and a fall wherever they name who enters or leaves. Postures, which people
    always have, count only inside spans.
    """
    found: dict[str, list[Interval]] = defaultdict(list)
    for episode in timeline.episodes:
        found[_key(episode.label)].append(episode)
    expected: dict[str, list[TimeRange]] = defaultdict(list)
    for span in spans:
        expected[_key(span.label)].append((span.start_s, span.end_s))
    problems = sorted(_compare(expected, found, tolerance_s + _ROUNDING_S))
    lines = [_line(problem, timeline) for problem in problems[:_MAX_LINES]]
    if len(problems) > len(lines):
        lines.append(f"... and {len(problems) - len(lines)} more")
    return lines


def _compare(
    expected: dict[str, list[TimeRange]], found: dict[str, list[Interval]], tolerance_s: float
) -> Iterator[_Difference]:
    named = {episode.kind for key in expected for episode in found[key]}
    if UNKNOWN in expected:
        named.add(IntervalKind.ACTIVITY)
    if IntervalKind.PRESENCE in named:
        named.add(IntervalKind.DOWN)
    for key in {*expected, *found}:
        episodes = found[key]
        claims = [episode for episode in episodes if episode.kind in named and episode.kind in _CLAIMS]
        if claims and claims[0].kind.is_moment:
            yield from _unmatched_moments(expected[key], claims, tolerance_s)
        else:
            yield from _not_found(key, expected[key], episodes, tolerance_s)
            yield from _not_expected(claims, expected[key], tolerance_s)


def _key(label: str) -> str:
    """A label is the same with or without the apostrophe that `--episodes` puts before a formula."""
    return canonical_name(label[1:] if label == as_cell(label[1:]) else label)


def _unmatched_moments(
    rows: list[TimeRange], events: list[Interval], tolerance_s: float
) -> Iterator[_Difference]:
    """Each row takes one event. The row that ends first takes the earliest, which matches the most."""
    label, times_s = events[0].label, [event.start_s for event in events]
    for start_s, end_s in sorted(rows, key=lambda row: row[1]):
        place = bisect_left(times_s, start_s - tolerance_s)
        if place < len(times_s) and times_s[place] <= end_s + tolerance_s:
            del times_s[place]
        else:
            yield _Difference((start_s, end_s), f"expected {label}, not found")
    for time_s in times_s:
        yield _Difference((time_s, time_s), f"unexpected {label}")


def _not_found(
    label: str, rows: list[TimeRange], episodes: list[Interval], tolerance_s: float
) -> Iterator[_Difference]:
    covered = _merged((episode.start_s, episode.end_s) for episode in episodes)
    for row in rows:
        near = _touching(covered, (row[0] - tolerance_s, row[1] + tolerance_s))
        long_gaps = [gap for gap in _gaps(row, near) if _length_s(gap) > tolerance_s]
        core = (row[0] + tolerance_s, row[1] - tolerance_s)
        if long_gaps or not near:
            yield from (_Difference(gap, f"expected {label}, found", label) for gap in long_gaps or [row])
        elif sum(map(_length_s, _gaps(core, near))) > max(_length_s(core) / 2, tolerance_s):
            yield _Difference(row, f"expected {label}, found for most of that time", label)


def _not_expected(claims: list[Interval], rows: list[TimeRange], tolerance_s: float) -> Iterator[_Difference]:
    allowed = _merged(rows)
    for claim in claims:
        whole = (claim.start_s, claim.end_s)
        for gap in _gaps(whole, _touching(allowed, whole)):
            if _length_s(gap) > tolerance_s:
                yield _Difference(gap, f"unexpected {claim.label}")


def _line(difference: _Difference, timeline: Timeline) -> str:
    (start_s, _), text, sought = difference
    if sought and start_s > timeline.duration_s - _ROUNDING_S:
        text += f" the end of the recording at {clock_text(timeline.duration_s)}"
    elif sought:
        text += " " + (", ".join(_found_instead(sought, difference.interval, timeline)[:4]) or "nothing")
    when = " to ".join(dict.fromkeys(map(clock_text, difference.interval)))
    return printable(f"{when:<17}  {text}")


def _found_instead(sought: str, interval: TimeRange, timeline: Timeline) -> list[str]:
    """Return the other labels during `interval`: of the same kind, where the kind of `sought` is known."""
    kinds = {kind for kind, label in timeline.totals if _key(label) == sought and kind != IntervalKind.STATE}
    shown = kinds | {IntervalKind.STATE} if kinds else set(IntervalKind)
    start_s, end_s = interval[0], max(interval[1], interval[0] + _ROUNDING_S)
    labels = (
        episode.label
        for episode in timeline.episodes
        if episode.start_s < end_s and episode.end_s > start_s and episode.kind in shown
    )
    return [label for label in dict.fromkeys(labels) if _key(label) != sought]


def _merged(intervals: Iterable[TimeRange]) -> list[TimeRange]:
    merged: list[TimeRange] = []
    for start_s, end_s in sorted(intervals):
        if merged and start_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end_s)
        else:
            merged.append((start_s, end_s))
    return merged


def _touching(merged: list[TimeRange], interval: TimeRange) -> list[TimeRange]:
    first = bisect_left(merged, interval[0], key=lambda other: other[1])
    return merged[first : bisect_right(merged, interval[1], key=lambda other: other[0])]


def _gaps(interval: TimeRange, merged: list[TimeRange]) -> Iterator[TimeRange]:
    start_s, end_s = interval
    for other_start_s, other_end_s in [*merged, (end_s, end_s)]:
        if min(other_start_s, end_s) > start_s:
            yield start_s, min(other_start_s, end_s)
        start_s = max(start_s, other_end_s)


def _length_s(interval: TimeRange) -> float:
    return interval[1] - interval[0]
