"""Many photos of each of several objects: COIL-100 and the Grocery Store Dataset's cartons."""

import re
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from har_nodes.messages.image_files import decode_pixels
from har_nodes.names import canonical_name
from har_nodes.recordings.photos import SUFFIXES
from har_nodes.research.datasets.archives import reading

NAME = "the object views"


@dataclass(frozen=True, eq=False)
class ObjectView:
    source: str
    name: str
    image_bgr: np.ndarray

    @property
    def order(self) -> tuple[str, list[int]]:
        """Sorts an object's views by the numbers in their file names: on a turntable, by angle."""
        return self.name, [int(digits) for digits in re.findall(r"\d+", self.source)]


def view_archives(folder: Path) -> list[Path]:
    with reading(folder, NAME):
        if archives := sorted(folder.glob("*.tar")):
            return archives
        raise ValueError("it holds no .tar file")


def read_views(archive_path: Path) -> Iterator[ObjectView]:
    """Yield the photos of an archive whose members are named object/photo."""
    with reading(archive_path.parent, NAME), tarfile.open(archive_path) as archive:
        for member in archive:
            path = Path(member.name)
            if path.suffix.lower() in SUFFIXES and (file := archive.extractfile(member)):
                image = decode_pixels(file.read(), cv2.IMREAD_COLOR, member.name)
                yield ObjectView(member.name, canonical_name(path.parent.name), image)
