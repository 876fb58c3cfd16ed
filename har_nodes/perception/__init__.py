"""Pixels to skeletons and objects: networks, tracking, depth, and when to run what."""
