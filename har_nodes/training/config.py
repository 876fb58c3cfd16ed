"""The YAML file of `har train --config`: the same choices as its options."""

from pathlib import Path
from typing import Any

import yaml

from har_nodes.recipes.yaml_nodes import Mistake, is_blank, mapping, names, read_yaml, text
from har_nodes.training.problem import SOLVERS
from har_nodes.training.rows import FEATURE_SETS

_CHOICES = {"features": FEATURE_SETS, "solver": SOLVERS}
_KEYS = ("objects", "features", "lambda1", "lambda2", "solver")


def read_config(path: Path) -> dict[str, Any]:
    """Return the fields of `Options` that the file sets."""
    return read_yaml(path, "training config", _fields)


def _fields(root: yaml.Node | None) -> dict[str, Any]:
    nodes = mapping(root, "objects: [cup, bottle]", _KEYS) if root else {}
    return {key: _value(key, node) for key, node in nodes.items() if key == "objects" or not is_blank(node)}


def _value(key: str, node: yaml.Node) -> object:
    if key == "objects":
        return names(node)
    if key in _CHOICES:
        if (choice := text(node).lower().replace("_", "-")) not in _CHOICES[key]:
            raise Mistake(node, f"{key} is one of {', '.join(_CHOICES[key])}, not {choice[:30]!r}")
        return choice
    try:
        return float(text(node))
    except ValueError:
        raise Mistake(node, f"{key} is a number such as 0.1, not {text(node)[:30]!r}") from None
