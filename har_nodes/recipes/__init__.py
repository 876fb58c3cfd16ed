"""The recipe book and its scorer, Eq. (1) to (8)."""
