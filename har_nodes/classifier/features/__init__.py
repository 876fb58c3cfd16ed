"""The first paper's t and o: one person's features, frame by frame."""
