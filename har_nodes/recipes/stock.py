"""What the counter's messages say, by object name."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from har_nodes.names import canonical_name
from har_nodes.records import Action, Counter

MAX_NAMING_DELAY_S = 30.0

_canonical = lru_cache(maxsize=4096)(canonical_name)


@dataclass(slots=True)
class Stock:
    """One message. Objects that have no name yet are all under the empty name.

    `resting` is what is on the counter from now on, UNCHANGED or, if hidden, UNDETERMINED;
    `actions` holds the ADDs and MOVEs.
    """

    resting: dict[str, Action] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)
    removed: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, counter: Counter) -> "Stock":
        stock = cls()
        for thing in counter.objects:
            name = _canonical(thing.name)
            if thing.action == Action.REMOVE:
                stock.removed.add(name)
            elif thing.action == Action.UNDETERMINED:
                stock.resting.setdefault(name, Action.UNDETERMINED)
            else:
                stock.resting[name] = Action.UNCHANGED
                if thing.action != Action.UNCHANGED:
                    stock.actions[name] = max(thing.action, stock.actions.get(name, thing.action))
        return stock


class LateNames:
    """An object may be added or moved before it can be named. Its action is repeated when the name comes."""

    def __init__(self) -> None:
        self._waiting: dict[int, tuple[float, Action]] = {}

    def update(self, counter: Counter) -> Counter:
        if not self._waiting and all(thing.name for thing in counter.objects):
            return counter
        now_s, objects = counter.header.stamp_s, list(counter.objects)
        earlier, self._waiting = self._waiting, {}
        if len({thing.id for thing in objects}) < len(objects):
            return counter
        for index, thing in enumerate(objects):
            if thing.action in (Action.ADD, Action.MOVE):
                if not thing.name:
                    self._waiting[thing.id] = now_s + MAX_NAMING_DELAY_S, thing.action
            elif thing.action != Action.REMOVE and thing.id in earlier:
                until_s, action = earlier[thing.id]
                if not thing.name:
                    self._waiting[thing.id] = until_s, action
                elif now_s <= until_s:
                    objects[index] = replace(thing, action=action)
        return replace(counter, objects=tuple(objects))
