"""The pictures that `har calibrate` and `har enroll` write on request."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from har_nodes import storage
from har_nodes.cli.outputs import check_outputs
from har_nodes.errors import HarError

if TYPE_CHECKING:
    import numpy as np


def check_snapshot(path: Path | None, inputs: Iterable[Path | None]) -> None:
    if path and path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise HarError(f"{path}: the snapshot's file name must end in .png or .jpg")
    check_outputs({"--snapshot": path}, inputs)


def write_snapshot(path: Path, image_bgr: "np.ndarray") -> None:
    import cv2

    with storage.replacing(path) as scratch:
        scratch.write_bytes(cv2.imencode(path.suffix, image_bgr)[1].tobytes())
    click.echo(f"Wrote {path}.", err=True)
