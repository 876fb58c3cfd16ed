"""The files that a command is about to write, checked before any long work."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from har_nodes.errors import HarError

STANDARD_OUTPUT = Path("-")
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"))
_BAG_INDEX = "metadata.yaml"
_BAG_FILES = (_BAG_INDEX, "*.db3*", "*.mcap*")


def _output_path(text: str) -> Path | None:
    """Outputs are replaced whole, which a device must not be."""
    return {os.devnull: None, "/dev/stdout": STANDARD_OUTPUT}.get(str(text), Path(text).expanduser())


OUTPUT = click.types.FuncParamType(_output_path)
OUTPUT.name = "file"


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output, named by its option, that cannot be written or would replace a file in use."""
    taken = {part: "an input" for path in inputs if path for part in _parts(path.expanduser())}
    for option, path in outputs.items():
        if path is None or (option, path) == ("--jsonl", STANDARD_OUTPUT):
            continue
        if (
            path == STANDARD_OUTPUT
            or path.parent in _DEVICE_FOLDERS
            or (path.exists() and not path.is_file())
        ):
            raise HarError(f"{option} {path}: name a file; only --jsonl - writes to standard output")
        for other, use in taken.items():
            if _are_one_file(path, other):
                raise HarError(f"{option} {path} would overwrite {use}; choose another name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise HarError(f"{option} {path}: cannot write in {folder}")
        taken[path] = f"the output of {option}"


def _parts(path: Path) -> list[Path]:
    bag = path.parent if path.name == _BAG_INDEX else path
    return [path, *(part for pattern in _BAG_FILES for part in bag.glob(pattern))]


def _are_one_file(path: Path, other: Path) -> bool:
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
