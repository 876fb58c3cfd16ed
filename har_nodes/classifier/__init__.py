"""The W/U classifier: features, solver, model file and explanations."""

from har_nodes.classifier.equation5 import solve

__all__ = ["solve"]
