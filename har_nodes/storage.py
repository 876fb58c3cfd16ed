"""Where the user's files live, and how they are written: whole or not at all, versioned, no pickle."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from har_nodes.errors import HarError

BUNDLED = Path(__file__).parent / "data"
MAX_UNPACKED_BYTES = 1 << 30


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
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    if path.exists() and not path.is_file():
        raise HarError(f"cannot write {path}: it is a folder or a device; name a file")
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise HarError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if scratch.exists():
            scratch.unlink()


def save_arrays(
    path: Path, kind: str, version: int, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write one .npz that holds `arrays`, and `facts` as JSON beside the file's kind and version."""
    header = json.dumps({"kind": kind, "version": version, **facts})
    members: dict[str, Any] = {"facts": np.array(header), **arrays}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **members)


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
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise HarError(f"{path}: not a {kind} file, or damaged") from error
    return facts, arrays
