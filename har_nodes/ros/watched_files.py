"""Notices when `har teach`, `har enroll` or an editor has replaced a file that a node loaded."""

from collections.abc import Callable
from pathlib import Path

from har_nodes.errors import HarError
from har_nodes.ros.health import Health


class WatchedFiles:
    """Make it before reading the files, so that a write in between is not missed."""

    def __init__(self, *paths: Path | None) -> None:
        self._paths = [path for path in paths if path]
        self._versions = self._look()

    def reload(self, load: Callable[[], None], health: Health) -> None:
        """Call `load` if a file has changed. When that fails, what was loaded before stays in force."""
        versions, self._versions = self._versions, self._look()
        if versions == self._versions:
            return
        subject = " and ".join(path.name for path in self._paths)
        try:
            load()
        except HarError as error:
            health.report(subject, f"{error}; the one loaded before stays in force")
        else:
            health.report(subject, "")

    def _look(self) -> list[tuple[int, int, int] | None]:
        return [_version(path) for path in self._paths]


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_ino, facts.st_mtime_ns, facts.st_size
