"""The recipe book, and the check of its names against what the counter can name."""

import difflib
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recipes.book_file import read_book, write_book
from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.storage import BUNDLED

MAX_LISTED = 20


@dataclass(frozen=True)
class RecipeBook:
    recipes: tuple[Recipe, ...]
    weights: Weights = field(default_factory=Weights)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """What some of the objects look like, for the encoder."""

    @classmethod
    def load(cls, path: Path | None = None) -> "RecipeBook":
        """Read a YAML book; without a path, the four bundled recipes."""
        return cls(*read_book(path or BUNDLED / "recipes.yaml"))

    def save(self, path: Path) -> None:
        write_book(path, self.recipes, self.weights, self.descriptions)

    @cached_property
    def by_name(self) -> dict[str, Recipe]:
        return {recipe.name: recipe for recipe in self.recipes}

    @cached_property
    def users(self) -> dict[str, set[str]]:
        """Map each object name to the names of the recipes that mention it."""
        users: dict[str, set[str]] = {}
        for recipe in self.recipes:
            for name in recipe.names:
                users.setdefault(name, set()).add(recipe.name)
        return users

    @property
    def objects(self) -> dict[str, str]:
        """Map each object name to its description, which may be empty."""
        return {name: self.descriptions.get(name, "") for name in self.users}

    def recipes_with(self, names: Iterable[str]) -> set[str]:
        """Return the names of the recipes that mention any of these objects."""
        return {recipe for name in names for recipe in self.users.get(name, ())}

    def recipe(self, name: str) -> Recipe:
        """Return the recipe of this name, however it is typed."""
        wanted = canonical_name(name)
        if wanted not in self.by_name:
            nearest = difflib.get_close_matches(wanted, self.by_name, n=5, cutoff=0)
            raise HarError(f"there is no recipe {name!r}; the nearest are {', '.join(nearest)}")
        return self.by_name[wanted]

    def unknown_names(self, producible: Iterable[str]) -> str:
        """Say which objects are not among the `producible` ones, and what to do; "" if there are none."""
        unknown = sorted(self.users.keys() - set(map(canonical_name, producible)))
        if not unknown:
            return ""
        more = f" and {len(unknown) - MAX_LISTED} more" if len(unknown) > MAX_LISTED else ""
        recipe = shlex.quote(min(self.recipes_with(unknown)))
        return (
            f"without the encoder the counter cannot name {', '.join(unknown[:MAX_LISTED])}{more}: "
            f"run `har models download --only encoder`, or enroll them, as in: har enroll --recipe {recipe}"
        )
