"""Packages that a robot does without, checked before any long work that needs them."""

from importlib.util import find_spec

from har_nodes.errors import HarError


def require_plots(what: str = "a report") -> None:
    if find_spec("matplotlib") is None:
        raise HarError(f"{what} needs matplotlib: pip install 'matplotlib>=3.6'")
