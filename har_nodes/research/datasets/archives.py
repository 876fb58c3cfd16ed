"""What the readers of the public benchmark sets share: their archives, and their 30 Hz without stamps."""

import csv
import lzma
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from har_nodes.errors import HarError
from har_nodes.records import Header, Skeleton, Skeletons

RATE_HZ = 30


@contextmanager
def reading(folder: Path, name: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading the set `name` into one line."""
    damage = (
        EOFError,
        LookupError,
        ValueError,
        csv.Error,
        lzma.LZMAError,
        tarfile.TarError,
        zipfile.BadZipFile,
    )
    try:
        yield
    except (OSError, *damage) as error:
        raise HarError(f"{folder} is not {name} as docs/data.md lays it out: {error}") from error


def tar_texts(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the name and the text of each file in the archive."""
    with tarfile.open(path) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                yield Path(member.name).name, file.read().decode("latin-1")


def frame_header(index: int) -> Header:
    return Header(index * 10**9 // RATE_HZ)


def skeletons_in_meters(names: tuple[str, ...], joints_m: np.ndarray, seen: np.ndarray) -> list[Skeletons]:
    """Return one record for each of N frames of one person: joints_m (N, J, 3), seen (N, J)."""
    blank = Skeleton()
    frames = zip(joints_m.astype(np.float32), seen.astype(np.float32), strict=True)
    people = (
        Skeleton(1, 1.0, blank.box_px, blank.joints_px, joints, confidences, position_m=blank.position_m)
        for joints, confidences in frames
    )
    return [
        Skeletons(frame_header(index), joint_names=names, skeletons=(person,))
        for index, person in enumerate(people)
    ]
