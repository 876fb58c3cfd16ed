"""`har models`: obtain, import and list the networks."""

from collections.abc import Iterable
from pathlib import Path

import click

from har_nodes.cli import options
from har_nodes.errors import HarError
from har_nodes.perception.networks import export
from har_nodes.perception.networks.weights import (
    ENCODER_SOURCE,
    STOCK_SHA256,
    TASKS,
    describe,
    weights_folder,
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
@click.option("--from", "base_url", default=export.STOCK_URL, help="A mirror of Ultralytics' files.")
@click.option("--encoder-from", default=export.ENCODER_URL, help="A mirror of the encoder's files.")
@options.weights
def download(only: str | None, base_url: str, encoder_from: str, weights: Path | None) -> None:
    """Download the networks, check their hashes and export them.

    Two come from Ultralytics (AGPL-3.0, 12 MB), and the encoder, SigLIP 2, from Google (Apache-2.0, 1.5 GB).

    Example: har models download
    """
    folder = weights_folder(weights)
    if only != "encoder":
        _export((export.download(name, base_url, folder) for name in STOCK_SHA256), folder)
    if only != "yolo":
        click.echo("Downloading the encoder: 1.5 GB, which become 1.2 GB in the weights folder ...", err=True)
        export.install_encoder(encoder_from, folder)
        click.echo(f"{ENCODER_SOURCE} is now the encoder network in {folder}")


@command.command("import")
@click.argument(
    "checkpoints", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@options.weights
def import_networks(checkpoints: tuple[Path, ...], weights: Path | None) -> None:
    """Export Ultralytics .pt files: any size of pose network, or any detector, your own included.

    Each takes the place of the network for its task. A .pt file can run code: import only what you trust.

    Example: har models import yolo11s-pose.pt my_kitchen.pt
    """
    _export(checkpoints, weights_folder(weights))


def _export(checkpoints: Iterable[Path], folder: Path) -> None:
    for checkpoint in checkpoints:
        click.echo(f"Exporting {checkpoint} ...", err=True)
        click.echo(f"{checkpoint.name} is now the {export.export(checkpoint, folder)} network in {folder}")
