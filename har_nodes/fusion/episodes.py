"""Turns per-frame answers into events. Every start gets its end."""

from collections.abc import Sequence
from dataclasses import dataclass

from har_nodes.records import Activity, Event, EventKind, Header, RecipeScores

_ABSENCE_S = 1.0


@dataclass
class _Episode:
    label: str
    start_s: float
    last_s: float

    def end(self, header: Header, kind: EventKind, person_id: int = 0) -> Event:
        return Event(header, kind, self.label, person_id, self.last_s - self.start_s)


class ActivityEpisodes:
    """Someone who is out of sight for a moment goes on with their activity; someone who leaves ends it."""

    def __init__(self) -> None:
        self._open: dict[int, _Episode] = {}

    def update(self, header: Header, people: Sequence[Activity]) -> list[Event]:
        now_s, labels = header.stamp_s, {person.person_id: person.label for person in people}
        events = []
        for person_id, episode in list(self._open.items()):
            if person_id in labels:
                episode.last_s = now_s
            if labels.get(person_id, episode.label) != episode.label or now_s - episode.last_s > _ABSENCE_S:
                events.append(self._open.pop(person_id).end(header, EventKind.ACTIVITY_ENDED, person_id))
        for person_id, label in labels.items():
            if label and person_id not in self._open:
                self._open[person_id] = _Episode(label, now_s, now_s)
                events.append(Event(header, EventKind.ACTIVITY_STARTED, label, person_id))
        return events

    def end(self, header: Header) -> list[Event]:
        ended, self._open = self._open, {}
        return [
            episode.end(header, EventKind.ACTIVITY_ENDED, person_id) for person_id, episode in ended.items()
        ]


class RecipeEpisodes:
    def __init__(self) -> None:
        self._open: _Episode | None = None
        self._announced: tuple[str, ...] = ()

    def update(self, scores: RecipeScores) -> list[Event]:
        header, events = scores.header, []
        if self._open and self._open.label == scores.recipe:
            self._open.last_s = header.stamp_s
        elif self._open:
            events += self.end(header)
        if scores.recipe and not self._open:
            self._open = _Episode(scores.recipe, header.stamp_s, header.stamp_s)
            events.append(Event(header, EventKind.RECIPE_STARTED, scores.recipe))
        if items := tuple(item for item in scores.missing if item not in self._announced):
            events.append(
                Event(
                    header, EventKind.ITEM_MISSING, scores.recipe, items=items, candidates=scores.candidates
                )
            )
        self._announced = scores.missing
        return events

    def end(self, header: Header) -> list[Event]:
        episode, self._open, self._announced = self._open, None, ()
        return [episode.end(header, EventKind.RECIPE_ENDED)] if episode else []
