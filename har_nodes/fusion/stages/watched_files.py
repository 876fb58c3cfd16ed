"""Notices when `har teach`, `har enroll` or an editor has replaced a file that a node loaded."""

import os
from collections.abc import Callable
from pathlib import Path

from har_nodes.errors import HarError
from har_nodes.fusion.health import Health
from har_nodes.recipes.book import RecipeBook


def optional_path(text: str) -> Path | None:
    # Path.expanduser raises for "~nobody"; left as it is, that is merely a file that is missing.
    return Path(os.path.expanduser(text)) if text else None  # noqa: PTH111


class WatchedFiles:
    """Make it before reading the files, so that a write in between is not missed."""

    def __init__(self, subject: str, *paths: Path | None) -> None:
        self._subject, self._problem = subject, ""
        self._paths = [path for path in paths if path]
        self._versions = self._current_versions()

    def reload(self, load: Callable[[], None], health: Health) -> None:
        """Call `load` if a file has changed. When that fails, what was loaded before stays in force."""
        versions, self._versions = self._versions, self._current_versions()
        if versions != self._versions:
            try:
                load()
                self._problem = ""
            except (HarError, OSError) as error:
                self._problem = f"{error}; the one loaded before stays in force"
        health.report(self._subject, self._problem)

    def _current_versions(self) -> list[tuple[int, int, int] | None]:
        return [_version(path) for path in self._paths]


def load_book(name: str) -> tuple[WatchedFiles, RecipeBook]:
    path = optional_path(name)
    return WatchedFiles("recipe book", path), RecipeBook.load(path)


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns, facts.st_size
