"""`har calibrate`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from har_nodes.cli import options
from har_nodes.cli.camera import CameraOptions, camera_options
from har_nodes.cli.snapshots import check_snapshot, write_snapshot
from har_nodes.errors import HarError

if TYPE_CHECKING:
    from har_nodes.counter.calibration.calibration import Calibration
    from har_nodes.records import Frame

UNITS_MM = {"": 1.0, "mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
SIZE_RANGE_MM = (100, 20_000)
GOOD_ERROR_MM = 5.0
WORST_ERROR_MM = 100.0
_NUMBER = r"\s*(-?\d{1,6}(?:\.\d*)?)\s*"


@click.command()
@click.option("--pattern", type=options.PATH, help="Write the sheet to print (.pdf, .svg or .png), and stop.")
@click.option(
    "--paper", type=click.Choice(["a4", "letter"], case_sensitive=False), default="a4", help="Default: a4."
)
@click.option(
    "--size", metavar="WIDTHxDEPTH", help="The counter's size in mm, such as 1200x600, or 120x60cm."
)
@click.option(
    "--corners",
    nargs=4,
    metavar="X,Y X,Y X,Y X,Y",
    help="Instead of the pattern: the lower left, lower right, upper right and upper left corner's pixel.",
)
@click.option(
    "--check", is_flag=True, help="Say whether the camera is still in its pose; exit with 1 if not."
)
@click.option(
    "--snapshot",
    type=options.PATH,
    help="Write the camera's picture (.png or .jpg) with the counter's outline; on its own, with a ruler.",
)
@options.calibration
@camera_options
def command(
    pattern: Path | None,
    paper: str,
    size: str | None,
    corners: tuple[str, ...] | None,
    check: bool,
    snapshot: Path | None,
    calibration: Path | None,
    camera: CameraOptions,
) -> int:
    """Map the camera's view to counter millimeters, and watch only the counter.

    Print the pattern, and lay it in the counter's lower left corner. A second copy near the far corner
    also measures the lens.

    \b
    Example: har calibrate --pattern pattern.pdf
             har calibrate --size 1200x600
             har calibrate --size 1200x600 --corners 91,354 561,296 485,149 118,184 --source counter.jpg
    """
    from har_nodes.counter.calibration.calibration import Calibration, default_calibration_path
    from har_nodes.counter.calibration.pattern import write_pattern
    from har_nodes.counter.calibration.stills import first_still

    if sum((pattern is not None, bool(size or corners), check)) > 1:
        raise HarError("give only one of --pattern, --size and --check")
    check_snapshot(snapshot, [Path(camera.source) if camera.source else None])
    path = calibration or default_calibration_path()
    if pattern:
        write_pattern(pattern, paper)
        click.echo(f"Wrote {pattern}. Print it at 100%, then run: har calibrate --size WIDTHxDEPTH", err=True)
    elif check:
        if (stored := Calibration.load(calibration)) is None:
            raise HarError("there is no calibration yet: run har calibrate --size WIDTHxDEPTH")
        holds = stored.holds(frame := first_still(camera.frames()))
        _write_snapshot(snapshot, frame, stored)
        click.echo(f"{_summary(stored)} The camera is {'in' if holds else 'NOT in'} its calibrated pose.")
        return int(not holds)
    elif size:
        if path.exists():
            _refuse_other_file(path)
        frame, result = _calibrate(camera, parse_size(size), [parse_point(text) for text in corners or ()])
        _write_snapshot(snapshot, frame, result)
        result.save(path)
        click.echo(f"{_summary(result)} Stored in {path}.")
    elif snapshot and not corners:
        _write_snapshot(snapshot, first_still(camera.frames()), None)
    else:
        raise HarError("give the counter's size, such as --size 1200x600; --pattern FILE writes the sheet")
    return 0


def parse_size(text: str) -> tuple[float, float]:
    unit = r"(mm|cm|m|in|)\s*"
    if not (found := re.fullmatch(f"{_NUMBER}{unit}[x×*,]{_NUMBER}{unit}", text.lower())):
        raise HarError(f"--size {text!r}: give width and depth, such as 1200x600 (mm), 120x60cm or 1.2x0.6m")
    width_mm = float(found[1]) * UNITS_MM[found[2] or found[4]]
    depth_mm = float(found[3]) * UNITS_MM[found[4] or found[2]]
    low, high = SIZE_RANGE_MM
    if not (low <= width_mm <= high and low <= depth_mm <= high):
        raise HarError(
            f"--size {text} is {width_mm:g} by {depth_mm:g} mm, and each side must be {low} to {high} mm; "
            "add the unit if it is cm, m or in"
        )
    return width_mm, depth_mm


def parse_point(text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(f"{_NUMBER},{_NUMBER}", text.strip(" (),;"))):
        raise HarError(f"--corners {text!r}: give each corner as X,Y in pixels, such as 91,354")
    return float(found[1]), float(found[2])


def _calibrate(
    camera: CameraOptions, size_mm: tuple[float, float], corners_px: list[tuple[float, float]]
) -> "tuple[Frame, Calibration]":
    from har_nodes.counter.calibration.calibration import Calibration
    from har_nodes.counter.calibration.stills import find_pattern, first_still
    from har_nodes.recordings.photos import MAX_SIDE_PX, SUFFIXES

    if corners_px:
        frame = first_still(camera.frames())
        if Path(camera.source).suffix.lower() in SUFFIXES and max(frame.image_bgr.shape) == MAX_SIDE_PX:
            raise HarError(
                f"{camera.source} is reduced when read, which moves its corners: "
                f"give a photo under {MAX_SIDE_PX} pixels"
            )
        result = Calibration.from_corners(frame, corners_px, size_mm)
        advice = "move the camera closer or higher, or use the pattern"
    else:
        click.echo("Looking for the pattern.", err=True)
        frame, sheets_px = find_pattern(camera.frames())
        result = Calibration.from_sheets(frame, sheets_px, size_mm)
        advice = "lay another copy of the sheet near the far corner, or move the camera closer"
        click.echo(f"Sheets found: {len(sheets_px)}.", err=True)
        if len(sheets_px) == 1 and not result.plane.bend:
            click.echo(
                "The error holds for a lens without distortion; a second sheet measures that.", err=True
            )
    if not result.error_mm <= WORST_ERROR_MM:
        raise HarError(f"positions would be off by {result.error_mm:.0f} mm, so nothing was stored: {advice}")
    if result.error_mm > GOOD_ERROR_MM:
        click.echo(f"For an error under {GOOD_ERROR_MM:g} mm, {advice}.", err=True)
    if not len(result.landmarks):
        click.echo(
            "The view has no edges, so a camera that is moved while it is off will go unnoticed.", err=True
        )
    return frame, result


def _summary(calibration: "Calibration") -> str:
    width_mm, depth_mm = calibration.size_mm
    return f"Counter {width_mm:g} x {depth_mm:g} mm, error {calibration.error_mm:.1f} mm."


def _refuse_other_file(path: Path) -> None:
    from har_nodes.counter.calibration.calibration import Calibration

    try:
        Calibration.load(path)
    except HarError as error:
        raise HarError(f"{error}; delete it, or store the calibration elsewhere with --calibration") from None


def _write_snapshot(path: Path | None, frame: "Frame", calibration: "Calibration | None") -> None:
    from har_nodes.counter.calibration.stills import snapshot

    if path is not None:
        write_snapshot(path, snapshot(frame, calibration))
