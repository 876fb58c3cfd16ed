"""The protocols of `har eval --benchmark`."""
