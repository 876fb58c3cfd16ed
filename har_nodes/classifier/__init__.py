"""The W/U classifier: features, solver, model file and explanations."""
