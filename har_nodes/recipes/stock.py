"""What the counter's messages say, by object name."""

from dataclasses import dataclass, field
from functools import lru_cache

from har_nodes.names import canonical_name
from har_nodes.records import Action, Counter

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
