"""The W/U classifier: features, solver, model file and explanations."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from har_nodes.solver.equation5 import solve

__all__ = ["solve"]


def __getattr__(name: str) -> Any:
    """Import the solver when it is asked for: a node that only classifies starts sooner without SciPy."""
    if name != "solve":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from har_nodes.solver.equation5 import solve

    return solve
