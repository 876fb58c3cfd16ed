"""Keeps what users' files and their names hold from acting on the terminal."""

import io
import re
import sys
from typing import Any, TextIO

# Control and text direction characters. A carriage return stays at the ends, for progress bars.
_CONTROLS = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|(?<!^)\r(?!$|\n)")


class _Escaping:
    """A text stream that spells control characters out, in a form that is also valid within JSON."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(_CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def escape_output() -> None:
    """From now on, also print a file name that is not valid in the locale's encoding."""
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            setattr(sys, name, _Escaping(stream))
