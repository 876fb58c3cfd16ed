"""Skeletons, objects and answers, drawn on the picture."""
