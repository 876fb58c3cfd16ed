"""What a recipe is, and the constants that weigh its parts."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import Field

from har_nodes.settings import Settings


class Weights(Settings):
    """The constants of Eq. (1) to (7). The defaults are the paper's."""

    ingredients: float = Field(0.5, ge=0, le=1, description="a")
    tools: float = Field(0.3, ge=0, le=1, description="b")
    substitutes: float = Field(0.2, ge=0, le=1, description="c")
    unchanged: float = Field(1 / 3, ge=0, le=0.5, description="γ when the countdown starts")
    moved: float = Field(0.5, ge=0, le=1, description="α / (α + β)")


@dataclass(frozen=True)
class Recipe:
    """Names are canonical. `substitutes` maps an item to what may stand in for it."""

    name: str
    ingredients: tuple[str, ...]
    tools: tuple[str, ...] = ()
    substitutes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    optional: tuple[str, ...] = ()
    duration_s: float = 60.0

    @cached_property
    def needed(self) -> tuple[str, ...]:
        return self.ingredients + self.tools

    @cached_property
    def item_of(self) -> dict[str, str]:
        """Map every object name that the recipe mentions to the item that it is, or stands in for."""
        stand_ins = {name: item for item, names in self.substitutes.items() for name in names}
        return {item: item for item in self.needed + self.optional} | stand_ins

    @property
    def names(self) -> tuple[str, ...]:
        """Every object that the recipe mentions."""
        return tuple(self.item_of)

    def lacking(self, items: tuple[str, ...], at_hand: Set[str]) -> tuple[str, ...]:
        """Return those `items` for which neither the item nor a substitute is `at_hand`."""
        return tuple(i for i in items if i not in at_hand and at_hand.isdisjoint(self.substitutes.get(i, ())))
