"""`har enroll`."""

import difflib
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import click

from har_nodes.cli import options
from har_nodes.cli.camera import CameraOptions, camera_options
from har_nodes.counter.naming.gallery import VIEWS, Gallery, default_gallery_path, object_name
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.photos import SUFFIXES, read_photo
from har_nodes.records import Frame, Objects, Skeletons


@click.command()
@click.argument("name", required=False)
@click.argument("photos", nargs=-1, type=options.PATH)
@click.option("--list", "listing", is_flag=True, help="List the enrolled objects.")
@click.option("--forget", is_flag=True, help="Remove NAME from the gallery.")
@click.option("--recipe", metavar="RECIPE", help="Enroll, one by one, all that this recipe still needs.")
@options.recipes
@options.gallery
@options.calibration
@options.weights
@camera_options
def command(
    name: str | None,
    photos: tuple[Path, ...],
    listing: bool,
    forget: bool,
    recipe: str | None,
    recipes: Path | None,
    gallery: Path | None,
    calibration: Path | None,
    weights: Path | None,
    camera: CameraOptions,
) -> None:
    """Teach the counter an object by its colors. Only histograms are stored, never pictures.

    PHOTOS are files or folders that show five sides of the object, in the middle of the picture. Without
    them, the camera watches while you set the object down five times. Enrolling a name again adds views.

    \b
    Example: har enroll milk photos/milk/*.jpg
             har enroll milk
             har enroll --recipe cereal
             har enroll --forget milk
    """
    if (name is not None) + listing + (recipe is not None) != 1 or (forget and (name is None or photos)):
        raise HarError("give one of: NAME [PHOTOS], --forget NAME, --list, --recipe RECIPE")
    path = gallery or default_gallery_path()
    stored = Gallery.load(gallery) if listing or forget else _current(path)
    if listing:
        _list(stored)
    elif name is None:
        if names := _still_needed(recipe or "", recipes, stored, weights):
            _watch(names, path, camera, calibration, weights)
    elif forget:
        _forget(name, stored, path)
    elif photos:
        if camera != CameraOptions():
            raise HarError("give either photos or a camera, not both")
        name, new = _typed_name(name), Gallery()
        for photo in _photo_files(photos):
            new.add(name, read_photo(photo).image_bgr)
        _store(name, new, path)
    else:
        _watch([_typed_name(name)], path, camera, calibration, weights)


def _current(path: Path) -> Gallery:
    return Gallery.load(path) if path.exists() else Gallery()


def _typed_name(text: str) -> str:
    if Path(text).suffix.lower() in SUFFIXES or "/" in text:
        raise HarError(f"{text!r} looks like a path; the object's name comes first: har enroll NAME PHOTOS")
    return object_name(text)


def _list(stored: Gallery) -> None:
    for name in stored.names:
        click.echo(f"{name}\t{_views(len(stored.views(name)))}")
    if not stored.names:
        _say("Nothing is enrolled yet: run har enroll NAME")


def _forget(name: str, stored: Gallery, path: Path) -> None:
    if (name := canonical_name(name)) not in stored.names:
        nearest = difflib.get_close_matches(name, stored.names, n=1)
        raise HarError(
            f"{name!r} is not enrolled; " + (f"did you mean {nearest[0]!r}?" if nearest else "see --list")
        )
    stored.forget(name)
    stored.save(path)
    click.echo(f"Forgot {name}.")


def _photo_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif files := [
            x for x in path.iterdir() if x.suffix.lower() in SUFFIXES and not x.name.startswith(".")
        ]:
            yield from sorted(files)
        else:
            raise HarError(f"{path} holds no photos ({', '.join(SUFFIXES)})")


def _still_needed(recipe_name: str, recipes: Path | None, stored: Gallery, weights: Path | None) -> list[str]:
    """Return the recipe's ingredients and tools that neither the gallery nor the detector can name."""
    from har_nodes.counter.naming.classes import producible_names
    from har_nodes.perception.networks.weights import detector_classes
    from har_nodes.recipes.book import RecipeBook

    recipe = RecipeBook.load(recipes).recipe(recipe_name)
    known = producible_names(detector_classes(weights), stored)
    for name in recipe.needed:
        state = (
            "enrolled" if name in stored.names else "the detector knows it" if name in known else "to enroll"
        )
        _say(f"{name}: {state}")
    for name in recipe.names:
        if name not in known and name not in recipe.needed:
            _say(f"{name}: not needed; to have it seen, run har enroll {shlex.quote(name)}")
    return [name for name in recipe.needed if name not in known]


def _watch(
    names: Sequence[str], path: Path, camera: CameraOptions, calibration: Path | None, weights: Path | None
) -> None:
    from har_nodes.counter.calibration.calibration import Calibration
    from har_nodes.counter.enrollment import Enrollment

    enrollment = Enrollment(_observe(camera, weights), Calibration.load(calibration))
    enrollment.wait_until_ready()
    for name in names:
        _say(f"Set the {name} down on the counter and take your hand away, {VIEWS} times.")
        new = Gallery()
        for count, (crop, mask) in enumerate(islice(enrollment.next_object(), VIEWS), 1):
            new.add(name, crop, mask)
            _say(f"{count} of {VIEWS}" + (". Now another side, in another place." if count < VIEWS else ""))
        if not new.names:
            raise HarError(
                f"the source ended before the {name} was set down; for a photo: har enroll NAME PHOTO"
            )
        _store(name, new, path)


def _has_networks(weights: Path | None) -> bool:
    from har_nodes.perception.networks.weights import network_path, weights_folder

    return weights is not None or network_path(weights_folder(None), "detect").exists()


def _observe(camera: CameraOptions, weights: Path | None) -> Iterator[Frame | Skeletons | Objects]:
    """Yield the camera's frames and, if there are networks, what tells a resting hand from the object."""
    from har_nodes.fusion.router import Router

    router = Router.offline({"nodes": "skeleton,object", "weights": weights or ""})
    for frame in camera.frames():
        yield from router.route(frame) if _has_networks(weights) else [frame]


def _store(name: str, new: Gallery, path: Path) -> None:
    stored = _current(path)
    answers = Counter(stored.nearest(view).name for view in new.views(name))
    stored.merge(new)
    stored.save(path)
    count = len(stored.views(name))
    click.echo(f"Enrolled {name}: {_views(count)} in {path}.")
    if count < VIEWS:
        _say(f"With {VIEWS} different views it is known from more sides: enroll it again to add some.")
    for other, votes in answers.items():
        if other not in ("", name) and 2 * votes > answers.total():
            _say(f"{name} looks much like {other}: the two may be confused.")


def _views(count: int) -> str:
    return f"{count} view{'s' * (count != 1)}"


def _say(text: str) -> None:
    click.echo(text, err=True)
