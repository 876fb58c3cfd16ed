"""Who did what and when: the pipeline's messages, folded into episodes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from har_nodes.fusion.fusion import FusionSettings
from har_nodes.messages.clock import COUNTER_GAP_NS, LONG_GAP_NS
from har_nodes.records import Activity, Counter, Event, EventKind, People, RecipeScores, State
from har_nodes.views.style import ACTION_WORDS, action_text, event_label

UNKNOWN = "unknown"
NO_PERSON, NO_INPUT = "no_person", "no_input"


class IntervalKind(Enum):
    ACTIVITY = "activity"
    POSTURE = "posture"
    STATE = "state"
    COUNTER = "counter"
    RECIPE = "recipe"
    MISSING = "missing"
    PRESENCE = "presence"
    DOWN = "down"
    UP = "up"

    @property
    def is_moment(self) -> bool:
        return self not in (
            IntervalKind.ACTIVITY,
            IntervalKind.POSTURE,
            IntervalKind.STATE,
            IntervalKind.RECIPE,
        )


@dataclass(frozen=True, slots=True)
class Interval:
    start_s: float
    end_s: float
    kind: IntervalKind
    label: str
    person_id: int = 0

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def who(self) -> str:
        return f"person {self.person_id}" if self.person_id else self.kind.value


@dataclass(slots=True)
class Total:
    count: int = 0
    duration_s: float = 0.0


_Key = tuple[IntervalKind, str, int]
_PERSON_EVENTS = {
    EventKind.PERSON_ENTERED: IntervalKind.PRESENCE,
    EventKind.PERSON_LEFT: IntervalKind.PRESENCE,
    EventKind.PERSON_DOWN: IntervalKind.DOWN,
    EventKind.PERSON_UP: IntervalKind.UP,
}


class _Runs:
    """What has held in every message of one topic, and since when."""

    def __init__(self, max_silence_s: float = math.inf) -> None:
        self._max_silence_s = max_silence_s
        self._since_s: dict[_Key, float] = {}
        self._last_s = 0.0

    def update(self, holding: list[_Key], time_s: float) -> Iterator[Interval]:
        if time_s - self._last_s > self._max_silence_s:
            yield from self.finish()
        for key in [key for key in self._since_s if key not in holding]:
            yield Interval(self._since_s.pop(key), time_s, *key)
        for key in holding:
            self._since_s.setdefault(key, time_s)
        self._last_s = time_s

    def finish(self) -> list[Interval]:
        ended = [Interval(start_s, self._last_s, *key) for key, start_s in self._since_s.items()]
        self._since_s = {}
        return ended


class Timeline:
    """Keeps totals for every label, and every episode or, with a `limit`, the first few that are no state."""

    def __init__(self, limit: int | None = None) -> None:
        self.episodes: list[Interval] = []
        self.totals: dict[tuple[IntervalKind, str], Total] = {}
        self.duration_s = 0.0
        self._limit = limit
        self._people = _Runs(FusionSettings().input_timeout_s)
        self._recipes, self._blind = _Runs(COUNTER_GAP_NS / 1e9), _Runs(LONG_GAP_NS / 1e9)
        self._last_seen_s: dict[int, float] = {}

    def update(self, record: object, time_s: float) -> None:
        self.duration_s = max(self.duration_s, time_s)
        for episode in self._ended_by(record, time_s):
            self._add(episode)

    def finish(self) -> None:
        """End what still goes on, and put the episodes in the order of their starts."""
        for episode in self._people.finish() + self._recipes.finish() + self._blind.finish():
            self._add(episode)
        self._order()

    def _order(self) -> None:
        self.episodes.sort(key=lambda episode: (episode.start_s, episode.person_id, episode.kind.value))
        self.episodes = self.episodes[: self._limit]

    def _ended_by(self, record: object, time_s: float) -> Iterator[Interval]:
        if isinstance(record, People):
            in_view = self._last_seen_s.keys() & {person.person_id for person in record.people}
            self._last_seen_s |= dict.fromkeys(in_view, time_s)
            yield from self._people.update(_what_people_do(record), time_s)
        elif isinstance(record, Activity):
            blind = record.state == State.NO_INPUT
            yield from self._blind.update([(IntervalKind.STATE, NO_INPUT, 0)] * blind, time_s)
        elif isinstance(record, RecipeScores):
            yield from self._recipes.update(
                [(IntervalKind.RECIPE, record.recipe, 0)] if record.recipe else [], time_s
            )
        elif isinstance(record, Counter):
            for thing in record.objects:
                if thing.action in ACTION_WORDS:
                    yield Interval(time_s, time_s, IntervalKind.COUNTER, action_text(thing))
        elif isinstance(record, Event) and record.kind == EventKind.ITEM_MISSING:
            for item in record.items:
                yield Interval(time_s, time_s, IntervalKind.MISSING, f"{item} missing")
        elif isinstance(record, Event) and record.kind in _PERSON_EVENTS:
            if record.kind == EventKind.PERSON_ENTERED:
                self._last_seen_s[record.person_id] = time_s
            elif record.kind == EventKind.PERSON_LEFT:  # The event waits in case they come back.
                time_s = self._last_seen_s.pop(record.person_id, time_s)
            yield Interval(time_s, time_s, _PERSON_EVENTS[record.kind], event_label(record), record.person_id)

    def _add(self, episode: Interval) -> None:
        total = self.totals.setdefault((episode.kind, episode.label), Total())
        total.count += 1
        total.duration_s += episode.duration_s
        if self._limit is None or episode.kind != IntervalKind.STATE:
            self.episodes.append(episode)
        if self._limit is not None and len(self.episodes) > 2 * self._limit:
            self._order()


def _what_people_do(people: People) -> list[_Key]:
    keys: list[_Key] = []
    for person in people.people:
        if person.state == State.RECOGNIZED:
            keys.append((IntervalKind.ACTIVITY, person.label, person.person_id))
        else:
            keys.append((IntervalKind.STATE, UNKNOWN, person.person_id))
        if person.posture:
            keys.append((IntervalKind.POSTURE, person.posture, person.person_id))
    return keys or [(IntervalKind.STATE, NO_PERSON, 0)]
