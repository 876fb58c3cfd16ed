"""The main person, whom `/activity`, training and teaching are about: the nearest, until displaced.

Someone who has moved comes before any figure that never has.
"""

import math
from collections.abc import Sequence

from har_nodes.classifier.movement import Movement
from har_nodes.records import Skeleton

_CLEARLY_NEARER = 1.25
_DISPLACE_S = 0.7


class Focus:
    def __init__(self) -> None:
        self._person_id = 0
        self._challenged_s: float | None = None
        self._movements: dict[int, Movement] = {}

    def update(self, people: Sequence[Skeleton], stamp_s: float) -> Skeleton:
        """Return one of `people`, who are at least one."""
        self._movements = {one.id: self._movements.get(one.id) or Movement() for one in people}
        for person in people:
            self._movements[person.id].update(person, stamp_s)
        people = [one for one in people if self._movements[one.id].has_moved] or people
        by_range = all(person.position_m[2] > 0 for person in people)
        nearness = {one: 1 / float(one.position_m[2]) if by_range else _size_px(one) for one in people}
        nearest = max(people, key=nearness.__getitem__)
        current = next((person for person in people if person.id == self._person_id), nearest)
        if nearness[nearest] <= _CLEARLY_NEARER * nearness[current]:
            self._challenged_s = None
        elif self._challenged_s is None:
            self._challenged_s = stamp_s
        elif stamp_s - self._challenged_s >= _DISPLACE_S:
            current, self._challenged_s = nearest, None
        self._person_id = current.id
        return current


def _size_px(person: Skeleton) -> float:
    left, top, right, bottom = person.box_px.tolist()
    size_px = math.hypot(right - left, bottom - top)
    return size_px if math.isfinite(size_px) else 0.0
