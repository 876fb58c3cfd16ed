"""The page of `har replay --report`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from har_nodes.extras import require_plots
from har_nodes.views.reports.page import Block, Heading, Plot, Table, write_page
from har_nodes.views.reports.recipe_curves import RecipeCurves
from har_nodes.views.style import ALARM, GRAY, PALETTE, PERSON_WORDS, SLATE, clock_text, label_color
from har_nodes.views.summary import ranked_totals, time_range
from har_nodes.views.timeline import NO_INPUT, NO_PERSON, UNKNOWN, Interval, IntervalKind, Timeline

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_PEOPLE = 20
_MAX_LETTERS = 28
_LETTERS_ACROSS = 115
_AT_THE_COUNTER = (IntervalKind.COUNTER, IntervalKind.RECIPE, IntervalKind.MISSING)
_MARKERS = {"person_entered": ">", "person_left": "<", "fall": "X", "on_floor": "v", "person_up": "^"}

Lanes = dict[str, list[Interval]]


@contextmanager
def reporting(path: Path, source_name: str, timeline: Timeline) -> Iterator[Callable[[object, float], None]]:
    """Yield a function that takes each record and its time. The block must finish `timeline`."""
    require_plots()
    curves = RecipeCurves()
    yield curves.update
    blocks = [
        f"{timeline.duration_s:.1f} seconds. Times count from the start of the recording.",
        *_people(timeline),
    ]
    if any(kind in _AT_THE_COUNTER for kind, _ in timeline.totals):
        blocks += [*_counter(timeline), *_recipes(timeline, curves)]
    write_page(path, f"Replay of {source_name}", blocks)


def _people(timeline: Timeline) -> Iterator[Block]:
    yield Heading("Timeline")
    by_person = defaultdict(list)
    for episode in timeline.episodes:
        if episode.person_id:
            by_person[episode.person_id].append(episode)
    states = dict(ranked_totals(timeline, IntervalKind.STATE))
    if NO_INPUT in states:
        yield f"The camera showed nothing for {states[NO_INPUT].duration_s:.1f} s."
    if not by_person:
        yield "Nobody was seen." if NO_INPUT in states else "Nobody was in view."
        return
    longest = sorted(by_person, key=lambda person: -sum(one.duration_s for one in by_person[person]))
    lanes: Lanes = {}
    for person in sorted(longest[:_MAX_PEOPLE]):
        for episode in by_person[person]:
            lane = "events" if episode.kind.is_moment else episode.kind.value.replace("state", "activity")
            lanes.setdefault(f"person {person}: {lane}", []).append(episode)
    lanes = dict(sorted(lanes.items(), key=lambda lane: (lane[1][0].person_id, lane[0])))
    yield _lanes_plot("What each person did, over time", lanes, timeline)
    if len(longest) > _MAX_PEOPLE:
        yield f"These are the {_MAX_PEOPLE} of {len(longest)} people who were in view longest."
    yield from _presence(timeline)
    yield Heading("Time per activity")
    rows = [
        (
            label,
            "posture" if kind == IntervalKind.POSTURE else "activity",
            total.count,
            f"{total.duration_s:.1f}",
        )
        for kind in (IntervalKind.ACTIVITY, IntervalKind.STATE, IntervalKind.POSTURE)
        for label, total in ranked_totals(timeline, kind)
        if label not in (NO_PERSON, NO_INPUT)
    ]
    yield Table(("Label", "Kind", "Episodes", "Seconds"), rows, numbers=("Episodes", "Seconds"))


def _presence(timeline: Timeline) -> Iterator[Block]:
    yield Heading("Presence and falls")
    moments = (one for one in timeline.episodes if one.person_id and one.kind.is_moment)
    if rows := [
        (clock_text(one.start_s), f"{one.who} {PERSON_WORDS.get(one.label, one.label)}") for one in moments
    ]:
        yield Table(("Time", "Event"), rows, numbers=("Time",))
    nobody = "" if ranked_totals(timeline, IntervalKind.DOWN) else "Nobody was seen on the floor. "
    yield f"{nobody}This is no medical device: it can miss a fall, and report one that was none."


def _counter(timeline: Timeline) -> Iterator[Block]:
    yield Heading("Counter events")
    rows = [
        (clock_text(one.start_s), one.label) for one in timeline.episodes if one.kind == IntervalKind.COUNTER
    ]
    yield (
        Table(("Time", "Event"), rows, numbers=("Time",)) if rows else "Nothing was added, moved or removed."
    )


def _recipes(timeline: Timeline, curves: RecipeCurves) -> Iterator[Block]:
    yield Heading("Recipes")
    rows = [
        (time_range(one), one.label)
        for one in timeline.episodes
        if one.kind in (IntervalKind.RECIPE, IntervalKind.MISSING)
    ]
    yield Table(("Time", "Recipe or missing item"), rows) if rows else "No recipe was recognized."
    if curves.peak > 0:
        yield Plot("How well each recipe fits what was handled, over time", curves.draw, 5.0)


def _lanes_plot(description: str, lanes: Lanes, timeline: Timeline) -> Plot:
    colors = _distinct_colors(timeline)
    draw = partial(_draw_lanes, lanes, colors, max(timeline.duration_s, 0.1))
    return Plot(description, draw, 0.8 + max(0.42 * len(lanes), 0.22 * (len(colors) + len(_MARKERS))))


def _distinct_colors(timeline: Timeline) -> dict[str, str]:
    """Give each label its usual color, or a free one where two labels would share it."""
    free, colors = list(PALETTE), {}
    for kind in (IntervalKind.ACTIVITY, IntervalKind.POSTURE):
        for label, _ in ranked_totals(timeline, kind):
            free = free or list(PALETTE)
            colors[label] = free.pop(free.index(label_color(label)) if label_color(label) in free else -1)
    return {label: f"#{bytes(color).hex()}" for label, color in ({UNKNOWN: GRAY} | colors).items()}


def _draw_lanes(lanes: Lanes, colors: dict[str, str], duration_s: float, figure: "Figure") -> None:
    axes = figure.subplots()
    legend, marks = {}, {}
    for row, episodes in enumerate(lanes.values()):
        ranges = defaultdict(list)
        for episode in episodes:
            if episode.kind.is_moment:
                color = f"#{bytes(ALARM if episode.kind == IntervalKind.DOWN else SLATE).hex()}"
                (marks[PERSON_WORDS.get(episode.label, episode.label)],) = axes.plot(
                    episode.start_s,
                    row,
                    _MARKERS.get(episode.label, "o"),
                    color=color,
                    markersize=9,
                    clip_on=False,
                )
                continue
            ranges[episode.label].append((episode.start_s, episode.duration_s))
            if episode.duration_s / duration_s * _LETTERS_ACROSS > len(episode.label) + 1:
                middle_s = episode.start_s + episode.duration_s / 2
                axes.text(middle_s, row, episode.label, ha="center", va="center", size=8, in_layout=False)
        for label, spans in ranges.items():
            legend[label] = axes.broken_barh(spans, (row - 0.4, 0.8), color=colors[label], linewidth=0.3)
    axes.set_yticks(range(len(lanes)), list(lanes))
    axes.set(xlim=(0, duration_s), ylim=(len(lanes) - 0.5, -0.5), xlabel="seconds")
    shown = [(label, legend[label]) for label in colors if label in legend] + list(marks.items())
    names = [label[:_MAX_LETTERS] for label, _ in shown]
    axes.legend([handle for _, handle in shown], names, loc="upper left", bbox_to_anchor=(1, 1))
