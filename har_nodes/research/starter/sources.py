"""The public photos and video behind the starter, as the networks see them."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from har_nodes.classifier.head import BACKGROUND
from har_nodes.recordings.clips import Clip
from har_nodes.recordings.photos import read_photo
from har_nodes.research.datasets.action_photos import read_har_photos, read_stanford40
from har_nodes.research.datasets.archives import reading
from har_nodes.research.starter.degrading import degraded
from har_nodes.training.cache import Observer, digest

LABELS = (
    *("brushing_teeth", "calling", "cleaning", "cooking", "drinking", "eating", "pouring", "reading"),
    *("texting", "using_laptop", "washing_dishes", "waving", "writing"),
)
STANFORD_LABELS = {
    **{name: name for name in ("brushing_teeth", "cooking", "drinking", "reading", "washing_dishes")},
    "cleaning_the_floor": "cleaning",
    "cutting_vegetables": "cooking",
    "phoning": "calling",
    "pouring_liquid": "pouring",
    "texting_message": "texting",
    "using_a_computer": "using_laptop",
    "waving_hands": "waving",
    "writing_on_a_book": "writing",
}
# Never trained on, so that they can show what teaching by words does.
UNSEEN_CLASSES = (
    *("applauding", "blowing_bubbles", "fixing_a_bike", "gardening", "holding_an_umbrella"),
    *("looking_through_a_microscope", "playing_guitar", "playing_violin", "pushing_a_cart", "taking_photos"),
)
# How many photos of a class are read. A look is slow, and most other classes are seldom seen in a home.
_STANFORD_BACKGROUND = {"": 12, "watching_TV": 200, "smoking": 100, "writing_on_a_board": 0}
_HAR_COUNTS = {
    **{"calling": 300, "drinking": 300, "eating": 500, "texting": 300, "using_laptop": 200, "sitting": 240},
    **{"sleeping": 120, "laughing": 120, "clapping": 100, "listening_to_music": 80, "dancing": 80},
    **{"hugging": 60, "fighting": 40, "running": 20},
}
# JHMDB's clips last a second, and each counts as one photo. They show bending, and hands at the head.
_JHMDB_LABELS = {"wave": "waving", "pour": "pouring"} | dict.fromkeys(
    ("brush_hair", "clap", "pick", "sit", "stand", "walk"), BACKGROUND
)


class PhotoFile(NamedTuple):
    path: Path
    label: str
    is_degraded: bool

    def observe(self, observer: Observer) -> Clip:
        key = digest(self.path)
        frames = map(read_photo, [self.path])
        if self.is_degraded:
            frames, key = map(partial(degraded, seed=int(key, 16)), frames), f"{key}-degraded"
        return Clip(str(self.path), self.label, observer.perceive(frames, key, photo=True))


def photo_files(data: Path) -> Iterator[PhotoFile]:
    """Half are degraded. Stanford 40 has few of each label, so those come both ways."""
    for name, paths in sorted(read_stanford40(data / "stanford40").items()):
        if name in STANFORD_LABELS:
            yield from (
                PhotoFile(path, STANFORD_LABELS[name], way) for path in paths for way in (False, True)
            )
        elif name not in UNSEEN_CLASSES:
            yield from _by_turns(
                paths[: _STANFORD_BACKGROUND.get(name, _STANFORD_BACKGROUND[""])], BACKGROUND
            )
    for name, paths in sorted(read_har_photos(data / "har_photos").items()):
        yield from _by_turns(paths[: _HAR_COUNTS.get(name, 0)], name if name in LABELS else BACKGROUND)


def short_clips(data: Path, observer: Observer) -> Iterator[Clip]:
    """The clips that were cut from one film count as one person's."""
    for name, label in _JHMDB_LABELS.items():
        with reading(data / "jhmdb", "JHMDB"):
            paths = sorted((data / "jhmdb" / name).iterdir())
        yield from (
            Clip(str(path), label, observer.observe(path), path.name.split(f"_{name}_")[0]) for path in paths
        )


def _by_turns(paths: list[Path], label: str) -> Iterator[PhotoFile]:
    return (PhotoFile(path, label, way) for path, way in zip(paths, cycle((False, True))))
