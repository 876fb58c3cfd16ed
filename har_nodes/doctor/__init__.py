"""The checks of `har doctor`."""
