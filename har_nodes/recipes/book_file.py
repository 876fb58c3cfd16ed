"""Reading and writing the recipe book's YAML file."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from har_nodes.errors import HarError
from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.recipes.yaml_nodes import Mistake, is_blank, mapping, names, read_yaml, text
from har_nodes.settings import validate
from har_nodes.storage import replacing

VERSION = 1
MAX_RECIPES = 2000
MAX_OBJECTS = 50
MAX_DESCRIPTION_LENGTH = 200
MIN_DURATION_S = 1.0
MAX_DURATION_S = 6 * 3600.0

_RECIPE_KEYS = ("ingredients", "tools", "substitutes", "optional", "duration")
_DURATION_PART = re.compile(r"(\d+(?:[.,]\d{1,2})?)\s*([a-z]+)\.?\s*")
_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}

Contents = tuple[tuple[Recipe, ...], Weights, dict[str, str]]


def read_book(path: Path) -> Contents:
    return read_yaml(path, "recipe book", lambda root: _book(root, path))


def write_book(
    path: Path, recipes: Sequence[Recipe], weights: Weights, descriptions: Mapping[str, str]
) -> None:
    document = {
        "version": VERSION,
        "weights": weights.model_dump(),
        "recipes": {recipe.name: _recipe_fields(recipe) for recipe in recipes},
        **({"descriptions": dict(descriptions)} if descriptions else {}),
    }
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        yaml.safe_dump(document, file, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _recipe_fields(recipe: Recipe) -> dict[str, object]:
    fields = {
        "ingredients": list(recipe.ingredients),
        "tools": list(recipe.tools),
        "substitutes": {item: list(stand_ins) for item, stand_ins in recipe.substitutes.items()},
        "optional": list(recipe.optional),
        "duration": f"{round(recipe.duration_s, 2):.7g} s",
    }
    return {key: value for key, value in fields.items() if value}


def _book(root: yaml.Node | None, path: Path) -> Contents:
    # The version comes first, since a later format may have keys that this one does not know.
    version = mapping(root, "recipes:").get("version") if root else None
    if version and not re.fullmatch(rf"{VERSION}(\.0)?", text(version)):
        raise Mistake(version, f"this har_nodes reads version {VERSION}, not {text(version)[:30]!r}")
    top = mapping(root, "recipes:", ("recipes", "descriptions", "weights", "version")) if root else {}
    entries = mapping(top["recipes"], "cereal:") if "recipes" in top else {}
    if not entries:
        raise HarError(f"{path}: holds no recipe; list them under `recipes:`")
    if len(entries) > MAX_RECIPES:
        raise HarError(f"{path}: more than the limit of {MAX_RECIPES} recipes")
    typed = mapping(top["weights"], "tools: 0.3", tuple(Weights.model_fields)) if "weights" in top else {}
    weights = validate(Weights, {key: text(value) for key, value in typed.items()}, f"{path}, weights")
    if not weights.ingredients:
        raise Mistake(typed["ingredients"], "the weight of ingredients must be above 0")
    recipes = tuple(_recipe(name, node) for name, node in entries.items())
    return recipes, weights, _descriptions(top["descriptions"], recipes) if "descriptions" in top else {}


def _descriptions(node: yaml.Node, recipes: Sequence[Recipe]) -> dict[str, str]:
    objects = dict.fromkeys(name for recipe in recipes for name in recipe.names)
    descriptions = {}
    for name, value in mapping(node, "oat milk: a gray carton of oat drink", objects).items():
        if len(text(value)) > MAX_DESCRIPTION_LENGTH:
            raise Mistake(
                value, f"more than the limit of {MAX_DESCRIPTION_LENGTH} characters in a description"
            )
        if not is_blank(value):
            descriptions[name] = " ".join(text(value).split())
    return descriptions


def _recipe(name: str, node: yaml.Node) -> Recipe:
    fields = mapping(node, "ingredients: [cereal, milk]", _RECIPE_KEYS)
    fields = {key: value for key, value in fields.items() if not is_blank(value)}
    ingredients, tools, optional = (
        names(fields[key]) if key in fields else () for key in ("ingredients", "tools", "optional")
    )
    for item in set(ingredients) & set(tools):
        raise Mistake(node, f"{name}: {item!r} is both an ingredient and a tool")
    ingredients, tools = (tuple(i for i in items if i not in optional) for items in (ingredients, tools))
    if not ingredients:
        raise Mistake(node, f"{name}: needs at least one ingredient that is not optional")
    items = ingredients + tools + optional
    substitutes = _substitutes(fields["substitutes"], items) if "substitutes" in fields else {}
    if len(items) + sum(map(len, substitutes.values())) > MAX_OBJECTS:
        raise Mistake(node, f"{name}: more than the limit of {MAX_OBJECTS} objects in one recipe")
    duration_s = _duration_s(fields["duration"]) if "duration" in fields else Recipe.duration_s
    return Recipe(name, ingredients, tools, substitutes, optional, duration_s)


def _substitutes(node: yaml.Node, items: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    if not node.value:
        return {}
    substitutes = {item: names(value) for item, value in mapping(node, "cup: [glass]", items).items()}
    taken = set(items)
    for stand_in in (name for stand_ins in substitutes.values() for name in stand_ins):
        if stand_in in taken:
            raise Mistake(node, f"{stand_in!r} has a part in this recipe already, so it cannot stand in")
        taken.add(stand_in)
    return {item: stand_ins for item, stand_ins in substitutes.items() if stand_ins}


def _duration_s(node: yaml.Node) -> float:
    typed = text(node).casefold()[:40]
    parts = _DURATION_PART.findall(typed)
    if _DURATION_PART.sub("", typed) or any(unit not in _SECONDS_IN for _, unit in parts):
        raise Mistake(node, f"write the duration {typed!r} with its unit, as in `90 s` or `2 min`")
    duration_s = sum(float(number.replace(",", ".")) * _SECONDS_IN[unit] for number, unit in parts)
    if not MIN_DURATION_S <= duration_s <= MAX_DURATION_S:
        raise Mistake(node, f"the duration {typed!r} is not between 1 s and 6 h")
    return duration_s
