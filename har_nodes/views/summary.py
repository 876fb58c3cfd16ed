"""A timeline as a few lines for the terminal, and in full for a spreadsheet."""

import csv
from pathlib import Path

from har_nodes.storage import replacing
from har_nodes.views.style import clock_text
from har_nodes.views.timeline import NO_INPUT, UNKNOWN, Interval, IntervalKind, Timeline, Total

MAX_LINES = 25
_TOTAL_TITLES = {
    IntervalKind.ACTIVITY: "Activities",
    IntervalKind.POSTURE: "Postures",
    IntervalKind.PRESENCE: "Presence",
    IntervalKind.DOWN: "On the floor",
    IntervalKind.UP: "Up again",
    IntervalKind.COUNTER: "Counter",
    IntervalKind.RECIPE: "Recipes",
    IntervalKind.MISSING: "Missing items",
}


def summarize(source_name: str, timeline: Timeline) -> str:
    """Return the first episodes, one a line, and then the totals of each kind."""
    told = [episode for episode in timeline.episodes if episode.kind != IntervalKind.STATE][:MAX_LINES]
    lines = [f"{source_name}: {timeline.duration_s:.1f} s"]
    lines += [f"{time_range(episode):<17}  {episode.who:<9}  {episode.label}" for episode in told]
    count = sum(total.count for (kind, _), total in timeline.totals.items() if kind != IntervalKind.STATE)
    if count > len(told):
        lines.append(f"... and {count - len(told)} more; --episodes and --report list them all.")
    states = dict(ranked_totals(timeline, IntervalKind.STATE))
    if NO_INPUT in states:
        lines.append(f"No input: the camera showed nothing for {states[NO_INPUT].duration_s:.1f} s")
    if not ranked_totals(timeline, IntervalKind.ACTIVITY) and set(states) != {NO_INPUT}:
        seen = UNKNOWN in states
        lines.append(f"Activities: none; {'nothing that the model is sure of' if seen else 'nobody in view'}")
    for kind, title in _TOTAL_TITLES.items():
        if totals := ranked_totals(timeline, kind):
            amounts = (
                f"{label} x{total.count}" if kind.is_moment else f"{label} {total.duration_s:.1f} s"
                for label, total in totals
            )
            lines.append(f"{title}: {', '.join(amounts)}")
    return "\n".join(map(printable, lines))


def ranked_totals(timeline: Timeline, kind: IntervalKind) -> list[tuple[str, Total]]:
    """Return the labels of one kind, the longest or most frequent first."""
    totals = [(label, total) for (other, label), total in timeline.totals.items() if other == kind]
    return sorted(totals, key=lambda item: (-item[1].duration_s, -item[1].count))


def time_range(episode: Interval) -> str:
    start = clock_text(episode.start_s)
    return start if episode.kind.is_moment else f"{start} to {clock_text(episode.end_s)}"


def printable(line: str) -> str:
    """Keep a label from moving the cursor or starting a line of its own."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def write_episodes(path: Path, timeline: Timeline) -> None:
    """Write a CSV that `--expect` reads back. Excel needs the byte order mark to take it as UTF-8."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(("start", "end", "label", "kind", "person_id"))
        writer.writerows(
            (
                f"{row.start_s:.3f}",
                f"{row.end_s:.3f}",
                as_cell(row.label),
                row.kind.value,
                row.person_id or "",
            )
            for row in timeline.episodes
        )


def as_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
