"""har train"""

import gc
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from har_nodes import storage
from har_nodes.cli import options, training_options
from har_nodes.cli.outputs import check_outputs
from har_nodes.errors import HarError

if TYPE_CHECKING:
    from har_nodes.classifier.model import Model
    from har_nodes.training.rows import Outline


@click.command()
@click.argument("data", type=options.PATH)
@click.option("-o", "--output", type=options.PATH, required=True, help="The model file to write.")
@training_options.features
@click.option("--objects", metavar="NAME,...", help="Object classes, or `none`. Default: the most frequent.")
@training_options.lambda1
@training_options.lambda2
@training_options.solver
@click.option("--config", type=options.PATH, help="A YAML file with any of the five options above.")
@click.option("--starter", is_flag=True, help="Build the starter from the public data sets in DATA.")
@click.option(
    "--posture", is_flag=True, help="Build the bundled posture model from the public data sets in DATA."
)
@click.option("--fit-recipes", is_flag=True, help="Fit a recipe book to recorded dishes; -o names a .yaml.")
@options.recipes
@options.weights
def command(
    data: Path,
    output: Path,
    config: Path | None,
    starter: bool,
    posture: bool,
    fit_recipes: bool,
    recipes: Path | None,
    weights: Path | None,
    **given: Any,
) -> None:
    """Train a model on DATA: one subfolder for each label, with videos, bags, recordings or photos.

    A long recording, NAME.mp4, can be labelled by NAME.csv beside it, with start, end and label.
    The label `unknown` holds what is no activity at all.

    Example: har train my_clips -o my_model.npz
    """
    given = {name: value for name, value in given.items() if value is not None}
    if starter + posture + fit_recipes + bool(given or config) > 1:
        raise HarError("--starter, --posture and --fit-recipes take neither each other nor other options")
    if recipes and not fit_recipes:
        raise HarError("--recipes names the book that --fit-recipes starts from: give both")
    check_outputs(
        {"-o": output},
        [data, config, weights],
        "" if fit_recipes else "posture model" if posture else "model",
    )
    if fit_recipes:
        from har_nodes.research.datasets.breakfast import breakfast_example, holds_breakfast, read_breakfast
        from har_nodes.training.recipe_fit import fit_recipe_book

        examples = [*map(breakfast_example, read_breakfast(data))] if holds_breakfast(data) else []
        click.echo(fit_recipe_book(data, output, recipes, weights, examples))
        return
    if output.suffix.lower() != ".npz":
        raise HarError(f"-o {output}: a model's name ends in .npz")
    if posture:
        from har_nodes.research.posture.build import build_posture_model

        build_posture_model(data, weights).save(output)
        click.echo(f"Wrote {output}")
        return
    if starter:
        from har_nodes.research.starter.build import build_starter

        model = build_starter(data, weights)
    else:
        model = _train(data, weights, config, given)
    with storage.changing(output):
        model.save(output)
    head = model.activity
    click.echo(
        f"Wrote {output}: {', '.join(model.labels)}; "
        f"{model.features.size} features, lambda1 {head.lambda1:.3g}, lambda2 {head.lambda2:.3g}"
    )


def _train(data: Path, weights: Path | None, config: Path | None, given: dict[str, Any]) -> "Model":
    from har_nodes.names import canonical_name
    from har_nodes.training.config import read_config
    from har_nodes.training.fit import Options, train
    from har_nodes.training.folders import FileClips, labelled_files

    if "objects" in given:
        names = map(canonical_name, given["objects"].replace(";", ",").split(","))
        given["objects"] = [name for name in names if name not in ("", "none")]
    if config:
        given = read_config(config) | given
    choices = Options(**given)
    gc.set_threshold(100_000)  # Records hold no cycles, and looking for some among millions is slow.
    clips = FileClips(labelled_files(data), weights, str(data), mirror_photos=True)
    return train(clips, choices, lambda outlines: _describe(outlines, choices.objects or ()))


def _describe(clips: "Sequence[Outline]", objects: Sequence[str]) -> None:
    counts = Counter({clip.source: clip.label for clip in clips}.values())
    click.echo(f"Training on {', '.join(f'{label} ({count})' for label, count in counts.items())}", err=True)
    used = {clip.source for clip in clips if clip.first}
    for source in sorted({clip.source for clip in clips} - used):
        click.echo(f"skipped {source}: nobody was seen", err=True)
    seen = {name for clip in clips for name in clip.objects}
    if unseen := [name for name in objects if name not in seen]:
        others = ", ".join(sorted(seen - {"person", *objects})[:20]) or "nothing else"
        click.echo(f"Never seen, so without weight: {', '.join(unseen)}. The detector saw {others}", err=True)
