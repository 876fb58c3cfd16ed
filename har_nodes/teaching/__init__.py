"""Adds activities to a model from short recordings."""
