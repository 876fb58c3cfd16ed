"""The public data behind the starter, split into what it learns from and what it is scored on."""

import hashlib
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

import cv2
from tqdm import tqdm

from har_nodes.messages.image_files import decode_pixels
from har_nodes.recordings.clips import Clip
from har_nodes.records import Frame, Header
from har_nodes.research.datasets.archives import reading
from har_nodes.research.datasets.cad60 import read_cad60
from har_nodes.research.datasets.msr import read_msr
from har_nodes.research.posture.bodies import Body, recorded_body
from har_nodes.research.starter.distance import PIXELS_PER_M, across_a_room
from har_nodes.training.cache import Observer

HELD_OUT_PEOPLE = ("cad60/3", "cad60/4", "msr/9", "msr/10")
_TRAINING_PHOTOS, _HELD_OUT_PHOTOS = "photos.tar", "photos_more.tar"


@dataclass(frozen=True)
class Take:
    """One recording of CAD-60 or MSR, under that set's own label."""

    label: str
    person: str
    body: Body


def read_takes(data: Path) -> tuple[list[Take], list[Take]]:
    """Return the takes to train on, and those of HELD_OUT_PEOPLE."""
    sets = {"cad60": read_cad60(data / "cad60"), "msr": read_msr(data / "msr_daily_activity3d")}
    takes = [
        Take(clip.label, f"{name}/{clip.person}", recorded_body(clip))
        for name, clips in sets.items()
        for clip in clips
    ]
    held_out = [take for take in takes if take.person in HELD_OUT_PEOPLE]
    return [take for take in takes if take.person not in HELD_OUT_PEOPLE], held_out


def read_photos(data: Path, observer: Observer, held_out: bool = False) -> dict[str, list[Clip]]:
    """Return the photos to train on, or the held-out ones: "near" as they are, and from each distance.

    A photo that repeats another counts once, so none is on both sides.
    """
    photos: dict[str, tuple[str, PurePosixPath, bytes]] = {}
    for archive in (_TRAINING_PHOTOS, _HELD_OUT_PHOTOS):
        for path, content in _members(data / "stills" / archive):
            photos.setdefault(hashlib.sha256(content).hexdigest()[:32], (archive, path, content))
    wanted = [
        (key, *photo)
        for key, (archive, *photo) in photos.items()
        if held_out == (archive == _HELD_OUT_PHOTOS)
    ]
    clips: dict[str, list[Clip]] = {distance: [] for distance in ("near", *PIXELS_PER_M)}
    for key, path, content in tqdm(wanted, "Reading photos", disable=None, leave=False):
        seen = observer.perceive(_frame(content, str(path)), key, photo=True)
        clips["near"].append(near := Clip(str(path), path.parent.name, seen))
        for seed, distance in enumerate(PIXELS_PER_M, int(key, 16)):
            frames = map(partial(across_a_room, near, distance, seed), _frame(content, str(path)))
            seen = observer.perceive(frames, f"{key}-{distance}", photo=True)
            clips[distance].append(replace(near, observations=seen))
    return clips


def _members(path: Path) -> list[tuple[PurePosixPath, bytes]]:
    with reading(path.parent, "the stills set"), tarfile.open(path) as archive:
        files = ((member.name, archive.extractfile(member)) for member in archive)
        return [(PurePosixPath(name), file.read()) for name, file in files if file]


def _frame(content: bytes, name: str) -> Iterator[Frame]:
    yield Frame(Header(0, "camera"), decode_pixels(content, cv2.IMREAD_COLOR, name))
