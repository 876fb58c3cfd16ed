"""Where the user's files live, and how they are written: whole or not at all, versioned, no pickle."""

import errno
import fcntl
import hashlib
import io
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from har_nodes.errors import HarError

BUNDLED = Path(__file__).parent / "data"
MAX_UNPACKED_BYTES = 1 << 30
_SCRATCH, _CHANGE = ".har-scratch-", ".har-change"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError)
_MAIN, _JOURNAL = "main", "journal.json"


def home() -> Path:
    """Return the folder for weights, taught models, the gallery and the calibration."""
    data_home = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(os.environ.get("HAR_HOME") or Path(data_home) / "har_nodes").expanduser()


def sha256(*paths: Path) -> str:
    """Return the hash of the files' contents, one after another."""
    content = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                content.update(block)
    return content.hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same name, that replaces `path` if the block succeeds.

    This is for a file that is written anew. One that is read first, and then changed, needs `changing`.
    """
    if path.exists() and not path.is_file():
        raise HarError(f"cannot write {path}: it is a folder or a device; name a file")
    with _writing(path), scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        _flush(scratch / path.name)
        (scratch / path.name).replace(path)


class Change:
    """The renames that make up one change of stored state. None happens before the block has ended."""

    def __init__(self, path: Path) -> None:
        self._path, self._scratch = path, path.parent / _CHANGE
        self._renames: list[tuple[Path, Path]] = []

    def write(self, path: Path) -> Path:
        """Return where to write the file or folder that is to become `path`."""
        self._scratch.mkdir(exist_ok=True)
        if path == self._path:
            return self._scratch / _MAIN
        self.move(staged := self._scratch / f"new-{len(self._renames)}-{path.name}", path)
        return staged

    def move(self, source: Path, target: Path) -> None:
        self._scratch.mkdir(exist_ok=True)
        sources, targets = ([rename[side] for rename in self._renames] for side in (0, 1))
        if not (target.parent.exists() or target.parent in targets):
            self.write(target.parent).mkdir()
        if target.exists() and target not in sources:
            self.remove(target)
        self._renames.append((source, target))

    def remove(self, path: Path) -> None:
        self.move(path, self._scratch / f"old-{len(self._renames)}")

    def _commit(self) -> None:
        if not self._scratch.exists():
            return
        folder = self._path.parent
        journal = [[str(path.relative_to(folder)) for path in rename] for rename in self._renames]
        (self._scratch / _MAIN).stat()  # Without it, `_settle` would take the change for committed.
        for leftover in list(self._scratch.rglob(f"{_SCRATCH}*")):
            shutil.rmtree(leftover)
        (self._scratch / _JOURNAL).write_text(json.dumps(journal))
        _flush(*self._scratch.rglob("*"), self._scratch, folder)
        for source, target in self._renames:
            source.replace(target)
            _flush(target.parent)
        (self._scratch / _MAIN).replace(self._path)
        with suppress(OSError, KeyboardInterrupt):  # It has happened, so it must not be reported as failed.
            _flush(folder)


@contextmanager
def changing(path: Path) -> Iterator[Change]:
    """Change the stored file `path`, and with it others under its folder: under a lock, all or nothing.

    Read inside the block whatever the change depends on. One file alone may simply be saved there. With
    several, write each through the `Change`, `path` among them: its rename comes last, and commits the rest.
    Until then a failure is rolled back at once, and a kill by the next `changing` in that folder.
    """
    change, folder = Change(path), path.parent
    with ExitStack() as stack:
        with _writing(path):
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(folder))
            _settle(folder)
            _remove_abandoned(folder)
        try:
            with _writing(path):
                yield change
                change._commit()
        finally:
            with suppress(OSError, KeyboardInterrupt):  # What is left now, the next change settles.
                _settle(folder)


def _settle(folder: Path) -> None:
    """Take back the renames of a change that did not reach its last one, and drop its scratch files."""
    if not (scratch := folder / _CHANGE).exists():
        return
    if (scratch / _MAIN).exists():
        renames = []
        with suppress(FileNotFoundError, ValueError):  # Without a whole journal, no rename has begun.
            renames = json.loads((scratch / _JOURNAL).read_text())
        for source, target in reversed(renames):
            if (folder / target).exists() and not (folder / source).exists():
                (folder / target).replace(folder / source)
        (scratch / _JOURNAL).unlink(missing_ok=True)
    shutil.rmtree(scratch)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into one line that names `path`, and not a scratch file."""
    try:
        yield
    except (OSError, _WriteError) as error:
        if isinstance(error, _WriteError) and _CHANGE not in error.path.parts:
            raise
        raise _WriteError(path, error.cause if isinstance(error, _WriteError) else error) from error


class _WriteError(HarError):
    def __init__(self, path: Path, cause: OSError) -> None:
        full = cause.errno in (errno.ENOSPC, errno.EDQUOT)
        reason = "the disk is full; free some space and try again" if full else cause.strerror or cause
        super().__init__(f"cannot write {path}: {reason}")
        self.path, self.cause = path, cause


@contextmanager
def _locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Lock the folder itself, which leaves no file behind. A process that dies loses its lock."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a new folder that is locked while in use, which tells it from one that a kill has left."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    with ExitStack() as stack:
        while True:
            scratch = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            with suppress(FileNotFoundError):
                stack.enter_context(_locked(scratch))
            if scratch.exists():  # Before it was locked, another process may have taken it for abandoned.
                break
        yield scratch


def _remove_abandoned(parent: Path) -> None:
    for name in os.listdir(parent):  # noqa: PTH208 - a cache has thousands of files, and this is quickest.
        if name.startswith(_SCRATCH):
            with suppress(OSError), _locked(parent / name, wait=False):
                shutil.rmtree(parent / name)


def _flush(*paths: Path) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def save_arrays(
    path: Path, kind: str, version: int, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write one .npz that holds `arrays`, and `facts` as JSON beside the file's kind and version."""
    header = json.dumps({"kind": kind, "version": version, **facts})
    members: dict[str, Any] = {"facts": np.array(header), **arrays}
    # NumPy leaves its archive open when a write fails, which would print a traceback on a full disk.
    np.savez_compressed(packed := io.BytesIO(), **members)
    with replacing(path) as scratch:
        scratch.write_bytes(packed.getbuffer())


def load_arrays(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the facts and arrays of a file of this `kind`, written at `version` or earlier."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise HarError(f"{path}: unpacks to more than the limit of 1 GiB")
        with np.load(path, allow_pickle=False) as members:
            arrays = dict(members)
        facts = json.loads(str(arrays.pop("facts")))
        if facts["kind"] != kind:
            raise HarError(f"{path}: this is a {facts['kind']} file, not a {kind} file")
        if facts["version"] > version:
            raise HarError(f"{path}: format {facts['version']} needs a newer har_nodes")
    except OSError as error:
        raise HarError(f"cannot read the {kind} {path}: {error.strerror or error}") from error
    except _DAMAGE as error:
        raise HarError(f"{path}: not a {kind} file, or damaged") from error
    return facts, arrays


def stored_facts(path: Path) -> dict[str, Any]:
    """Return the facts of a file that `save_arrays` wrote, whatever its kind, and none for any other file."""
    with suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive, archive.open("facts.npy") as member:
        return dict(json.loads(str(np.lib.format.read_array(member, allow_pickle=False))))
    return {}
