"""Training, teaching and scoring."""
