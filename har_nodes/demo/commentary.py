"""`/activity` and the counter as lines to read while they happen."""

import math
from collections.abc import Iterator, Sequence

from har_nodes.recordings.spans import Span
from har_nodes.records import Activity, Counter, Event, EventKind, State
from har_nodes.views.style import ACTION_WORDS, PERSON_WORDS, action_text, event_label, reasons, verdict
from har_nodes.views.summary import printable

_REPEAT_S = 2.0


class Commentary:
    """Speaks when the answer changes, and now and then while it does not. `truth` may be empty."""

    def __init__(self, truth: Sequence[Span]) -> None:
        self._truth = truth
        self._start_s: float | None = None
        self._said: tuple[object, ...] = ()
        self._said_s = -math.inf

    @property
    def heading(self) -> str:
        return self._row("time", "activity", "posture", "recipe", "true label", "because of")

    def update(self, record: Activity | Counter | Event) -> Iterator[str]:
        if isinstance(record, Activity) and record.state == State.NO_INPUT:
            return
        if self._start_s is None:
            self._start_s = 0.0 if self._truth else record.header.stamp_s
        time_s = max(record.header.stamp_s - self._start_s, 0.0)
        when = f"{time_s:.1f} s"
        if isinstance(record, Counter):
            for thing in record.objects:
                if thing.action in ACTION_WORDS:
                    yield printable(f"{when:>7}    counter: {action_text(thing)}")
        elif isinstance(record, Event):
            if record.kind == EventKind.ITEM_MISSING:
                dishes = record.label or " or ".join(record.candidates)
                yield printable(f"{when:>7}    missing for {dishes}: {', '.join(record.items)}")
            elif words := PERSON_WORDS.get(event_label(record)):
                yield f"{when:>7}    person {record.person_id} {words}"
        else:
            truth = ", ".join(span.label for span in self._truth if span.start_s <= time_s < span.end_s)
            answer = (record.state, record.label, record.posture, record.recipe, truth)
            if answer != self._said or time_s - self._said_s >= _REPEAT_S:
                self._said, self._said_s = answer, time_s
                why = ", ".join(evidence.name for evidence in reasons(record))
                yield self._row(
                    when, verdict(record), record.posture or "-", record.recipe or "-", truth or "-", why
                )

    def _row(self, when: str, activity: str, posture: str, recipe: str, truth: str, why: str) -> str:
        true_column = f"{truth:<21}" if self._truth else ""
        return printable(f"{when:>7}  {activity:<18}{posture:<10}{recipe:<11}{true_column}{why}".rstrip())
