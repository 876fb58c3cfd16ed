"""Who is really there, in what posture, and who has entered, left, gone down or got up."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from har_nodes.classifier.posture import PostureModel, bundled_posture_model
from har_nodes.fusion.falls import FALL, FloorWatch
from har_nodes.fusion.figures import FORGET_AFTER_S, Figure, Figures
from har_nodes.fusion.postures import PostureTrack
from har_nodes.records import Embedding, Event, EventKind, Header, Objects, Skeleton, Skeletons

# How long a figure is in view before it has entered; and if it may yet turn out to be a picture.
_ENTERED_S, _UNCHECKED_S = 0.3, 3.0
_UPSIDE_DOWN = "the camera looks upside down, so no posture and no fall is reported: set rotation_deg:=180"


@dataclass
class _Person:
    postures: PostureTrack
    floor: FloorWatch
    first_s: float
    last_s: float
    has_entered: bool = False
    down: str = ""
    down_s: float = 0.0


class Present(NamedTuple):
    """`skeletons` are those of people: without pictures and pets, and with those whom only a look found."""

    skeletons: Skeletons
    postures: dict[int, str]
    fallen: list[Skeleton]
    events: list[Event]


class Presence:
    def __init__(self, model: PostureModel | None = None) -> None:
        self._model = model or bundled_posture_model()
        self._figures = Figures(self._model)
        self._people: dict[int, _Person] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        return (_UPSIDE_DOWN,) if self._figures.is_upside_down else ()

    def remember(self, look: Embedding) -> None:
        self._figures.remember(look)

    def update(self, skeletons: Skeletons, objects: Objects | None) -> Present:
        header, figures = skeletons.header, self._figures.update(skeletons, objects)
        gone = [key for key, one in self._people.items() if header.stamp_s - one.last_s > FORGET_AFTER_S]
        events = [event for key in gone for event in self._leave(key, header)]
        postures = {figure.skeleton.id: self._follow(figure, skeletons, events) for figure in figures}
        people = tuple(figure.skeleton for figure in figures)
        fallen = [one for one in people if self._people[one.id].down == FALL]
        return Present(replace(skeletons, skeletons=people), postures, fallen, events)

    def end(self, header: Header) -> list[Event]:
        """Everyone leaves. Whoever is down gets no PERSON_UP: nobody has seen them get up."""
        self._figures.reset()
        return [event for key in list(self._people) for event in self._leave(key, header)]

    def _follow(self, figure: Figure, frame: Skeletons, events: list[Event]) -> str:
        """Return a person's posture, and add to `events`."""
        header, key, now_s = frame.header, figure.skeleton.id, frame.header.stamp_s
        if key not in self._people:
            self._people[key] = _Person(PostureTrack(self._model), FloorWatch(), now_s, now_s)
        person = self._people[key]
        person.last_s = now_s
        has_encoder = self._figures.has_encoder(now_s)
        wait_s = (
            _UNCHECKED_S if has_encoder and not (figure.sight or figure.movement.has_moved) else _ENTERED_S
        )
        if not person.has_entered and now_s - person.first_s >= wait_s:
            person.has_entered = True
            events.append(Event(header, EventKind.PERSON_ENTERED, person_id=key))
        if self._figures.is_upside_down:
            return ""
        posture = person.postures.update(frame, figure, person.floor.descent)
        person.floor.measure(figure.skeleton, person.postures.shows_body, now_s)
        if person.has_entered:
            person.floor.update(figure, posture, now_s, has_encoder)
        descent = person.floor.descent
        figure.is_down = bool(person.floor.state) or (
            descent.was_detected if descent.depth else posture == "lying"
        )
        if person.floor.state and not person.down:
            person.down_s = now_s
            events.append(Event(header, EventKind.PERSON_DOWN, person.floor.state, key))
        elif person.down and not person.floor.state:
            events.append(Event(header, EventKind.PERSON_UP, person.down, key, now_s - person.down_s))
        person.down = person.floor.state
        return posture

    def _leave(self, key: int, header: Header) -> list[Event]:
        person = self._people.pop(key)
        left = Event(header, EventKind.PERSON_LEFT, person_id=key, duration_s=person.last_s - person.first_s)
        return [left] if person.has_entered else []
