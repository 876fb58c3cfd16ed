"""Where a timeline differs from the spans that a user expects: the check behind `har replay --expect`."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from har_nodes.names import canonical_name
from har_nodes.recordings.spans import Span
from har_nodes.views.style import clock_text
from har_nodes.views.summary import as_cell, printable
from har_nodes.views.timeline import UNKNOWN, Episode, Kind, Timeline

_ROUNDING_S = 1e-6
_CLAIMS = (Kind.ACTIVITY, Kind.COUNTER, Kind.RECIPE, Kind.MISSING)

Interval = tuple[float, float]
Difference = tuple[Interval, str]


def differences(spans: Sequence[Span], timeline: Timeline, tolerance_s: float) -> list[str]:
    """Return one line for each difference, in the order of time.

    Every span must be found. Activities, recipes and counter events outside the spans count too, for each
    of those kinds that the spans name. Postures, which people always have, count only inside spans.
    """
    tolerance_s += _ROUNDING_S
    found: dict[str, list[Episode]] = defaultdict(list)
    for episode in timeline.episodes:
        found[_key(episode.label)].append(episode)
    expected: dict[str, list[Interval]] = defaultdict(list)
    for span in spans:
        expected[_key(span.label)].append((span.start_s, span.end_s))
    named = {episode.kind for key in expected for episode in found.get(key, ())}
    named |= {Kind.ACTIVITY} if UNKNOWN in expected else set()

    problems: list[Difference] = []
    for key, intervals in expected.items():
        episodes = found.get(key, [])
        if episodes and episodes[0].kind.is_moment:
            problems += _unmatched_moments(intervals, episodes, tolerance_s)
        else:
            for interval, share in _not_found(intervals, _covered(episodes), tolerance_s):
                problems.append(
                    (interval, f"expected {key}, {share}{_instead(interval, episodes, timeline)}")
                )
    for key, episodes in found.items():
        claims = [episode for episode in episodes if episode.kind in named and episode.kind in _CLAIMS]
        if claims and not (claims[0].kind.is_moment and key in expected):
            problems += _not_expected(claims, expected.get(key, []), tolerance_s)
    return [printable(f"{_when(interval):<17}  {text}") for interval, text in sorted(problems)]


def _key(label: str) -> str:
    """A label is the same with or without the apostrophe that `--episodes` puts before a formula."""
    return canonical_name(label[1:] if label == as_cell(label[1:]) else label)


def _unmatched_moments(
    intervals: list[Interval], episodes: list[Episode], tolerance_s: float
) -> Iterator[Difference]:
    """Each row takes one event. The row that ends first takes the earliest, which matches the most."""
    label, times_s = episodes[0].label, [episode.start_s for episode in episodes]
    for start_s, end_s in sorted(intervals, key=lambda interval: interval[1]):
        place = bisect_left(times_s, start_s - tolerance_s)
        if place < len(times_s) and times_s[place] <= end_s + tolerance_s:
            del times_s[place]
        else:
            yield (start_s, end_s), f"expected {label}, not found"
    for time_s in times_s:
        yield (time_s, time_s), f"unexpected {label}"


def _not_found(
    intervals: list[Interval], covered: list[Interval], tolerance_s: float
) -> Iterator[tuple[Interval, str]]:
    for start_s, end_s in intervals:
        near = _within(covered, (start_s - tolerance_s, end_s + tolerance_s))
        long_gaps = [gap for gap in _gaps((start_s, end_s), near) if _length_s(gap) > tolerance_s]
        core = (start_s + tolerance_s, end_s - tolerance_s)
        if not near or long_gaps:
            yield from ((gap, "found ") for gap in long_gaps or [(start_s, end_s)])
        elif sum(map(_length_s, _gaps(core, near))) > max(_length_s(core) / 2, tolerance_s):
            yield (start_s, end_s), "found for most of that time "


def _not_expected(
    claims: list[Episode], intervals: list[Interval], tolerance_s: float
) -> Iterator[Difference]:
    allowed = _merged(intervals)
    for claim in claims:
        whole = (claim.start_s, claim.end_s)
        extras = [gap for gap in _gaps(whole, _within(allowed, whole)) if _length_s(gap) > tolerance_s]
        for interval in [whole] if claim.kind.is_moment else extras:
            yield interval, f"unexpected {claim.label}"


def _instead(interval: Interval, others: list[Episode], timeline: Timeline) -> str:
    """Name what was found during `interval`, leaving out the label of `others`."""
    if interval[0] > timeline.duration_s - _ROUNDING_S:
        return f"the end of the recording at {clock_text(timeline.duration_s)}"
    labels = dict.fromkeys(
        episode.label
        for episode in timeline.episodes
        if episode.start_s <= interval[1] and episode.end_s > interval[0]
    )
    labels.pop(others[0].label if others else "", None)
    return ", ".join(list(labels)[:4]) or "nothing"


def _covered(episodes: Iterable[Episode]) -> list[Interval]:
    return _merged((episode.start_s, episode.end_s) for episode in episodes)


def _merged(intervals: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for start_s, end_s in sorted(intervals):
        if merged and start_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end_s)
        else:
            merged.append((start_s, end_s))
    return merged


def _within(merged: list[Interval], interval: Interval) -> list[Interval]:
    first = bisect_left(merged, interval[0], key=lambda other: other[1])
    return merged[first : bisect_right(merged, interval[1], key=lambda other: other[0])]


def _gaps(interval: Interval, merged: list[Interval]) -> Iterator[Interval]:
    start_s, end_s = interval
    for other_start_s, other_end_s in [*merged, (end_s, end_s)]:
        if min(other_start_s, end_s) > start_s:
            yield start_s, min(other_start_s, end_s)
        start_s = max(start_s, other_end_s)


def _length_s(interval: Interval) -> float:
    return interval[1] - interval[0]


def _when(interval: Interval) -> str:
    return " to ".join(dict.fromkeys(map(clock_text, interval)))
