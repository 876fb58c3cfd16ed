"""`har models`: obtain, import and list the networks."""

import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from har_nodes import storage
from har_nodes.cli import options
from har_nodes.errors import HarError
from har_nodes.perception.networks import download as published
from har_nodes.perception.networks.exporter import TORCH_URL, Exporter, has_tools
from har_nodes.perception.networks.integrity import is_whole
from har_nodes.perception.networks.weights import (
    ENCODER_SHA256,
    ENCODER_SOURCE,
    STOCK_FILES,
    TASKS,
    Task,
    describe,
    network_path,
    weights_folder,
)

_tell = partial(click.echo, err=True)
_torch_from = click.option("--torch-from", default=TORCH_URL, help="A mirror of the index of CPU-only torch.")
_TOOLS_SIZE = (
    "  the export tools, deleted afterwards: 0.5 GB, 1.6 GB on disk; several GB without a CPU-only torch"
)


@click.group(invoke_without_command=True)
@options.weights
@click.pass_context
def command(context: click.Context, weights: Path | None) -> None:
    """Obtain, import and list the networks. With no subcommand, lists them.

    Example: har models download
    """
    context.default_map = {name: {"weights": weights} for name in ("download", "import", "list")}
    if context.invoked_subcommand is None:
        context.invoke(list_networks, weights=weights)


@command.command("list")
@options.weights
def list_networks(weights: Path | None) -> None:
    """List the networks that are ready.

    Example: har models list --weights build/test-weights
    """
    folder = weights_folder(weights)
    click.echo(f"Networks in {folder}", err=True)
    for task in TASKS:
        try:
            network = describe(folder, task)
        except HarError as error:
            click.echo(f"{task:<7} {error}")
        else:
            classes = f"  classes {len(network.class_names)}" if network.class_names else ""
            click.echo(f"{task:<7} {network.source}  id {network.id}{classes}")


@command.command()
@click.option(
    "--only", type=click.Choice(["yolo", "encoder"]), help="Get these networks, and not the others."
)
@click.option("--missing", is_flag=True, help="Do not check the networks that are there.")
@click.option("--force", is_flag=True, help="Replace what is there, your own networks too.")
@click.option("--from", "base_url", default=published.STOCK_URL, help="URL or folder of Ultralytics' files.")
@click.option("--encoder-from", default=published.ENCODER_URL, help="URL or folder of the encoder's files.")
@_torch_from
@options.weights
def download(
    only: str | None,
    missing: bool,
    force: bool,
    base_url: str,
    encoder_from: str,
    torch_from: str,
    weights: Path | None,
) -> None:
    """Download the stock networks that are not there yet, check their hashes and export them.

    Two come from Ultralytics (AGPL-3.0, 12 MB), and the encoder, SigLIP 2, from Google (Apache-2.0, 1.5 GB).

    Example: har models download
    """
    folder = weights_folder(weights)

    def is_needed(task: Task) -> bool:
        if only and (only == "encoder") != (task == "encoder"):
            return False
        if missing:
            return not network_path(folder, task).with_suffix(".json").exists()
        return force or not is_whole(folder, task)

    if not (needed := list(filter(is_needed, TASKS))):
        _tell(f"The networks are already in {folder}")
        return
    yolo_files = [STOCK_FILES[task] for task in needed if task in STOCK_FILES]
    _tell(f"To be downloaded into {folder}:")
    for name in yolo_files:
        _tell(f"  {name}: 6 MB (Ultralytics, AGPL-3.0)")
    if yolo_files and not has_tools("yolo"):
        _tell(_TOOLS_SIZE)
    if "encoder" in needed:
        _tell(f"  {ENCODER_SOURCE}: 1.5 GB, 2.7 GB on disk at first and then 1.2 GB (Google, Apache-2.0)")
    checkpoints = [published.download(name, base_url, folder) for name in yolo_files]
    with _exporter(folder, torch_from) as exporter:
        for checkpoint in checkpoints:
            _announce(checkpoint.name, exporter.export("yolo", checkpoint, folder), folder)
        if "encoder" in needed:
            checkpoint, _ = (published.download(name, encoder_from, folder) for name in ENCODER_SHA256)
            _announce(ENCODER_SOURCE, exporter.export("encoder", checkpoint, folder), folder)
    shutil.rmtree(folder / published.DOWNLOADS, ignore_errors=True)


@command.command("import")
@click.argument(
    "checkpoints", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@_torch_from
@options.weights
def import_networks(checkpoints: tuple[Path, ...], torch_from: str, weights: Path | None) -> None:
    """Export Ultralytics .pt files: any size of pose network, or any detector, your own included.

    Each takes the place of the network for its task. A .pt file can run code: import only what you trust.

    Example: har models import yolo11s-pose.pt my_kitchen.pt
    """
    folder = weights_folder(weights)
    if not has_tools("yolo"):
        _tell(f"To be downloaded:\n{_TOOLS_SIZE}")
    with _exporter(folder, torch_from) as exporter:
        for checkpoint in checkpoints:
            _announce(checkpoint.name, exporter.export("yolo", checkpoint, folder), folder)


@contextmanager
def _exporter(folder: Path, torch_url: str) -> Iterator[Exporter]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the gigabytes are deleted then, too.
    with storage.scratch_folder(folder) as scratch:
        yield Exporter(scratch, torch_url, _tell)


def _announce(source: str, task: str, folder: Path) -> None:
    click.echo(f"{source} is now the {task} network in {folder}")
