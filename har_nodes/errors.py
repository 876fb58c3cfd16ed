"""The one exception that users are meant to read."""


class HarError(Exception):
    """A mistake in the user's input or set-up, told in one line that names the cause and the fix."""
