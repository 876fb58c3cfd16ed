"""`har enroll`."""

import difflib
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from har_nodes import storage
from har_nodes.cli import options
from har_nodes.cli.camera import CameraOptions, camera_options
from har_nodes.cli.snapshots import check_snapshot, write_snapshot
from har_nodes.counter.naming.gallery import (
    MAX_VIEWS,
    VIEWS,
    Gallery,
    Segment,
    default_gallery_path,
    object_name,
)
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.photos import SUFFIXES, read_photo

if TYPE_CHECKING:
    from har_nodes.fusion.enrollment import Opinion, View
    from har_nodes.recipes.book import RecipeBook

_PHOTO_SIDE_PX = 640


@click.command()
@click.argument("name", required=False)
@click.argument("photos", nargs=-1, type=options.PATH)
@click.option("--list", "listing", is_flag=True, help="List the enrolled objects.")
@click.option("--forget", is_flag=True, help="Remove NAME from the gallery.")
@click.option("--recipe", metavar="RECIPE", help="Enroll, one by one, all that this recipe still needs.")
@click.option(
    "--snapshot", type=options.PATH, help="Write the views (.png or .jpg), with the object outlined."
)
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
    snapshot: Path | None,
    recipes: Path | None,
    gallery: Path | None,
    calibration: Path | None,
    weights: Path | None,
    camera: CameraOptions,
) -> None:
    """Teach the counter one particular object. Histograms and embeddings are stored, never pictures.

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
    if snapshot and (listing or forget):
        raise HarError("--snapshot shows the views while they are enrolled: the gallery holds no pictures")
    if photos and camera != CameraOptions():
        raise HarError("give either photos or a camera, not both")
    path = gallery or default_gallery_path()
    stored = Gallery.load(gallery) if listing or forget else _current(path)
    if listing:
        _list(stored)
    elif forget:
        _forget(canonical_name(name or ""), path)
    else:
        from har_nodes.recipes.book import RecipeBook

        check_snapshot(snapshot, [*photos, Path(camera.source) if camera.source else None])
        book = RecipeBook.load(recipes)
        names = _still_needed(recipe or "", book, stored, weights) if name is None else [_typed_name(name)]
        files = {"gallery": path if path.exists() else None, "calibration": calibration}
        objects = [(names[0], _photo_views(photos))] if photos else _watch(names, camera, weights, files)
        _enroll(objects, book, path, weights, snapshot)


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


def _forget(name: str, path: Path) -> None:
    with storage.changing(path):
        stored = _current(path)
        if name not in stored.names:
            nearest = difflib.get_close_matches(name, stored.names, n=1)
            hint = f"did you mean {nearest[0]!r}?" if nearest else "see --list"
            raise HarError(f"{name!r} is not enrolled; {hint}")
        stored.forget(name)
        stored.save(path)
    click.echo(f"Forgot {name}.")


def _photo_views(paths: Sequence[Path]) -> list["View"]:
    from har_nodes.fusion.enrollment import View
    from har_nodes.perception.networks.yolo import shrink

    if len(files := list(_photo_files(paths))) > MAX_VIEWS:
        raise HarError(f"that would be more than {MAX_VIEWS} views: give fewer photos, {VIEWS} are enough")
    views = []
    for frame in map(read_photo, files):
        image = shrink(frame.image_bgr, min(max(frame.image_bgr.shape), _PHOTO_SIDE_PX))
        views.append(View.of_photo(replace(frame, image_bgr=image)))
    return views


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


def _still_needed(recipe_name: str, book: "RecipeBook", stored: Gallery, weights: Path | None) -> list[str]:
    """Return the recipe's ingredients and tools that neither the gallery nor the detector can name."""
    from har_nodes.counter.naming.classes import producible_names
    from har_nodes.perception.networks.weights import detector_classes

    recipe = book.recipe(recipe_name)
    known = producible_names(detector_classes(weights), stored)
    for name in recipe.needed:
        state = (
            "enrolled" if name in stored.names else "the detector knows it" if name in known else "to enroll"
        )
        _say(f"{name}: {state}")
    for name in recipe.names:
        if name not in known and name not in recipe.needed:
            _say(f"{name}: not needed; to enroll it too, run har enroll {shlex.quote(name)}")
    return [name for name in recipe.needed if name not in known]


def _watch(
    names: Sequence[str], camera: CameraOptions, weights: Path | None, files: Mapping[str, Path | None]
) -> Iterator[tuple[str, list["View"]]]:
    from har_nodes.fusion.enrollment import Enrollment

    if not names:
        return
    enrollment = Enrollment(camera.frames(), weights, files)
    enrollment.wait_until_ready()
    for name in names:
        _say(f"Set the {name} down on the counter and take your hand away, {VIEWS} times.")
        views = []
        for count, view in enumerate(islice(enrollment.next_object(), VIEWS), 1):
            views.append(view)
            _say(f"{count} of {VIEWS}" + (". Now another side, in another place." if count < VIEWS else ""))
        if not views:
            raise HarError(
                f"the source ended before the {name} was set down; for a photo: har enroll NAME PHOTO"
            )
        yield name, views


def _enroll(
    objects: Iterable[tuple[str, list["View"]]],
    book: "RecipeBook",
    path: Path,
    weights: Path | None,
    snapshot: Path | None,
) -> None:
    from har_nodes.fusion.enrollment import Examiner
    from har_nodes.views.enrolled import contact_sheet

    examiner, shown = Examiner(weights), []
    for name, views in objects:
        new = examiner.gallery(name, views)
        shown.append([view.segment for view in views])
        if snapshot:
            write_snapshot(snapshot, contact_sheet(shown))
        _store(name, new, shown[-1], path)
        try:
            _tell(name, examiner.opinion(name, book.descriptions.get(name, ""), views))
        except HarError as error:
            _say(f"It could not be checked against its name: {error}")


def _store(name: str, new: Gallery, segments: Sequence[Segment], path: Path) -> None:
    with storage.changing(path):
        stored = _current(path)
        answers = Counter(stored.identify(segment).name for segment in segments)
        stored.merge(new)
        stored.save(path)
    count = len(stored.views(name))
    click.echo(f"Enrolled {name}: {_views(count)} in {path}.")
    if count < VIEWS:
        _say(f"With {VIEWS} different views it is known from more sides: enroll it again to add some.")
    for other, votes in answers.items():
        if other not in ("", name) and 2 * votes > answers.total():
            _say(f"{name} looks much like {other}: the two may be confused.")


def _tell(name: str, opinion: "Opinion") -> None:
    for network, seen in (("encoder", opinion.encoder), ("detector", opinion.detector)):
        if seen is None:
            _say(f"There is no {network} here to look at it: `har models download` gets one.")
        else:
            _say(f"To the {network} it looks like {seen or 'nothing that it knows'}.")
    if opinion.is_far:
        _say(
            f"Warning: that is far from {name}. See what is taken for it with --snapshot FILE.png; "
            f"if it is the wrong object, run: har enroll --forget {shlex.quote(name)}"
        )


def _views(count: int) -> str:
    return f"{count} view{'s' * (count != 1)}"


def _say(text: str) -> None:
    click.echo(text, err=True)
