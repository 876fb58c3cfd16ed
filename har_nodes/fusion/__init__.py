"""Per-person decisions, episodes and the offline pipeline."""
