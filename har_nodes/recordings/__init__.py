"""Videos, bags, JSON Lines, photo folders and benchmark sets."""
