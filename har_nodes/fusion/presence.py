"""Who is really there, in what posture, and who has entered, left, gone down or got up."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

from har_nodes.boxes import overlap
from har_nodes.classifier.features.tracks import FORGET_AFTER_S
from har_nodes.classifier.posture import PostureModel, bundled_posture_model
from har_nodes.fusion.falls import FALL, STEP_S, FloorWatch
from har_nodes.fusion.figures import Figure, Figures
from har_nodes.fusion.postures import PostureTrack
from har_nodes.records import Embedding, Event, EventKind, Header, Objects, Skeleton, Skeletons

# How long a figure is in view before it has entered; and if it may yet turn out to be a picture.
_ENTERED_S, _UNCHECKED_S = 0.3, 3.0
_SAME_PERSON = 0.5
_UPSIDE_DOWN = "the camera looks upside down, so no posture and no fall is reported: set rotation_deg:=180"


class _Body:
    """Every figure has one: someone who was taken for a picture may turn out to be falling."""

    def __init__(self, model: PostureModel) -> None:
        self._postures, self.floor = PostureTrack(model), FloorWatch()
        self._posture, self._stamp_s = "", -math.inf

    def update(self, figure: Figure, frame: Skeletons, has_encoder: bool) -> str:
        """Return the posture. Of a fast camera's frames, it takes every other."""
        now_s, floor = frame.header.stamp_s, self.floor
        if 0 < now_s - self._stamp_s < STEP_S:
            return self._posture
        posture = self._postures.update(frame, figure, floor.descent)
        self._posture, self._stamp_s = posture, now_s
        floor.measure(figure.skeleton, self._postures.shows_body, now_s)
        floor.update(figure, posture, now_s, has_encoder)
        went_down = floor.descent.was_detected if floor.descent.depth else posture == "lying"
        figure.is_down = went_down or bool(floor.state)
        return posture


@dataclass
class _Person:
    """What has been told of someone."""

    figure: Figure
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
        self._bodies: WeakKeyDictionary[Figure, _Body] = WeakKeyDictionary()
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
        has_encoder, people, postures = self._figures.has_encoder(header.stamp_s), [], {}
        for figure in figures:
            if figure not in self._bodies or self._figures.is_upside_down:
                self._bodies[figure] = _Body(self._model)
            body = self._bodies[figure]
            posture = "" if self._figures.is_upside_down else body.update(figure, skeletons, has_encoder)
            if figure.is_person:
                people.append(figure.skeleton)
                postures[figure.skeleton.id] = posture
                events += self._follow(figure, body.floor.state, header, has_encoder)
        on_their_feet = [self._people[key] for key, one in postures.items() if one in ("standing", "walking")]
        for key, person in self._people.items():
            if person.down and key not in postures and any(_takes_over(one, person) for one in on_their_feet):
                events += self._tell_down(key, "", header)
        fallen = [one for one in people if self._people[one.id].down == FALL]
        return Present(replace(skeletons, skeletons=tuple(people)), postures, fallen, events)

    def end(self, header: Header) -> list[Event]:
        """Everyone leaves. Whoever is down gets no PERSON_UP: nobody has seen them get up."""
        self._figures.reset()
        return [event for key in list(self._people) for event in self._leave(key, header)]

    def _follow(self, figure: Figure, down: str, header: Header, has_encoder: bool) -> list[Event]:
        key, now_s = figure.skeleton.id, header.stamp_s
        person = self._people.setdefault(key, _Person(figure, now_s, now_s))
        person.last_s = now_s
        if person.has_entered:
            return self._tell_down(key, down, header)
        is_unchecked = has_encoder and not (figure.sight or figure.movement.has_moved)
        person.has_entered = now_s - person.first_s >= (_UNCHECKED_S if is_unchecked else _ENTERED_S)
        return [Event(header, EventKind.PERSON_ENTERED, person_id=key)] * person.has_entered

    def _tell_down(self, key: int, down: str, header: Header) -> list[Event]:
        person = self._people[key]
        if self._figures.is_upside_down or bool(down) == bool(person.down):
            return []
        was, person.down = person.down, down
        if not down:
            return [Event(header, EventKind.PERSON_UP, was, key, header.stamp_s - person.down_s)]
        person.down_s = header.stamp_s
        return [Event(header, EventKind.PERSON_DOWN, down, key)]

    def _leave(self, key: int, header: Header) -> list[Event]:
        person = self._people.pop(key)
        left = Event(header, EventKind.PERSON_LEFT, person_id=key, duration_s=person.last_s - person.first_s)
        return [left] if person.has_entered else []


def _takes_over(newcomer: _Person, lost: _Person) -> bool:
    """Someone whom only the encoder saw gets another id when they rise, and the pose network finds them."""
    boxes_px = (one.figure.skeleton.box_px for one in (newcomer, lost))
    return newcomer.first_s > lost.last_s and overlap(*boxes_px) > _SAME_PERSON
