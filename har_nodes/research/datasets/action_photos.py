"""Stanford 40 Actions (Yao et al., 2011) and the Human Action Recognition photos: files by class."""

import csv
import hashlib
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from har_nodes.research.datasets.archives import reading


def read_stanford40(folder: Path) -> dict[str, list[Path]]:
    """`folder` holds CLASS_NNN.jpg."""
    with reading(folder, "Stanford 40"):
        paths = [path for path in folder.iterdir() if path.suffix == ".jpg"]
    return _by_class((path.stem.rpartition("_")[0], path) for path in paths)


def read_har_photos(folder: Path) -> dict[str, list[Path]]:
    """`folder` holds Training_set.csv and train/."""
    with reading(folder, "the Human Action Recognition photos"):
        rows = csv.DictReader((folder / "Training_set.csv").read_text().splitlines())
        return _by_class(
            (row["label"], folder / "train" / PureWindowsPath(row["filename"]).name) for row in rows
        )


def name_hash(path: Path) -> int:
    return int(hashlib.sha1(path.name.encode()).hexdigest(), 16)


def _by_class(photos: Iterable[tuple[str, Path]]) -> dict[str, list[Path]]:
    """Order each class by its names' hashes. A third of the photos is kept for checks, and never read."""
    classes: dict[str, list[Path]] = {}
    for label, path in sorted(photos, key=lambda photo: name_hash(photo[1])):
        if name_hash(path) % 3:
            classes.setdefault(label, []).append(path)
    return classes
