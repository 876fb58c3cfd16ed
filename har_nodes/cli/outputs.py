"""The files that a command is about to write, checked before any long work."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import click

from har_nodes import storage
from har_nodes.errors import HarError

STANDARD_OUTPUT = Path("-")
_DEVICE_FOLDERS = (Path("/dev"), Path("/dev/fd"))
_BAG_INDEX = "metadata.yaml"
# Models, recipe books and reports may be kept beside the data, which is never read from such files.
_NOT_DATA = (".npz", ".yaml", ".yml", ".html")
_STORED_KINDS = ("model", "gallery", "calibration")


def _output_path(text: str) -> Path | None:
    """Outputs are replaced whole, which a device must not be."""
    return {os.devnull: None, "/dev/stdout": STANDARD_OUTPUT}.get(str(text), Path(text).expanduser())


OUTPUT = click.types.FuncParamType(_output_path)
OUTPUT.name = "file"


def check_outputs(outputs: Mapping[str, Path | None], inputs: Iterable[Path | None], kind: str = "") -> None:
    """Refuse an output, named by its option, that cannot be written or would replace a file in use.

    `kind` is that of the stored file that the command makes, if any: only then may it replace such a one.
    """
    sources = [path.expanduser() for path in inputs if path]
    earlier: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is None or (option, path) == ("--jsonl", STANDARD_OUTPUT):
            continue
        if (
            path == STANDARD_OUTPUT
            or path.parent in _DEVICE_FOLDERS
            or (path.exists() and not path.is_file())
        ):
            raise HarError(f"{option} {path}: name a file; only --jsonl - writes to standard output")
        uses = (
            *("an input" for source in sources if _is_part_of(path, source)),
            *(f"the output of {name}" for other, name in earlier.items() if _are_one_file(path, other)),
            *_stored_uses(path, kind),
        )
        if uses:
            raise HarError(f"{option} {path} would overwrite {uses[0]}; choose another name")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise HarError(f"{option} {path}: cannot write in {folder}")
        earlier[path] = option


def _is_part_of(path: Path, source: Path) -> bool:
    if _are_one_file(path, source):
        return True
    folder = source.parent if source.name == _BAG_INDEX else source
    may_be_data = path.suffix.lower() not in _NOT_DATA or path.name == _BAG_INDEX
    if not (may_be_data and path.exists() and folder.is_dir()):
        return False
    # A data folder may be made of links to files that are kept elsewhere.
    linked = (entry for entry in folder.rglob("*") if entry.is_symlink())
    return any(_is_within(path, place) for place in (folder, *linked))


def _stored_uses(path: Path, kind: str) -> Iterator[str]:
    """Name what a user has taught, enrolled or downloaded there, or what a node would take it for."""
    from har_nodes.perception.networks.weights import weights_folder

    facts, home = storage.stored_facts(path), storage.home()
    if facts.get("kind", kind) != kind:
        yield f"a {facts['kind']} file"
    if "taught" in facts.get("about", ()):
        yield "a taught model"
    for other in _STORED_KINDS:
        if other != kind and _are_one_file(path, home / f"{other}.npz"):
            yield f"the {other} that the nodes use"
    if path.exists() and any(parent.suffix == ".taught" for parent in path.resolve().parents):
        yield "a part of what was taught"
    if path.exists() and _is_within(path, weights_folder(None)):
        yield "a part of the networks"


def _is_within(path: Path, place: Path) -> bool:
    return path.resolve().is_relative_to(place.resolve())


def _are_one_file(path: Path, other: Path) -> bool:
    return path.samefile(other) if path.exists() and other.exists() else path.resolve() == other.resolve()
