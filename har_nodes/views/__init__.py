"""Overlay, plots and reports."""
