"""Wide looks to learn from: people in video and photos, pets, empty places, and pictures hung in rooms."""

import tarfile
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes.boxes import area, overlap
from har_nodes.classifier.posture import LYING, PEOPLE, UPRIGHT
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.yolo import Network
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.perception.surroundings import around, floor_boxes, wide_crop
from har_nodes.recordings.video import read_video
from har_nodes.records import Frame, Header
from har_nodes.research.datasets.action_photos import read_stanford40
from har_nodes.research.datasets.archives import reading
from har_nodes.research.datasets.video_list import ListedVideo, read_video_list
from har_nodes.research.starter.degrading import degraded

# Model-labelled: in these clips the person lies on a bed or a sofa, and in all others on the floor.
ON_FURNITURE = ("adl-11", "adl-21", "adl-23", "adl-37")
# What a class of photos may show, and how many are used.
_STILLS = {
    "sleeping": (LYING, 130),
    "sitting": (("sitting",), 50),
    "using_laptop": (PEOPLE, 25),
    "calling": (PEOPLE, 40),
}
_STANFORD = {
    "cleaning_the_floor": (("standing", "bending"), 30),
    "gardening": (("bending", "sitting"), 20),
    "walking_the_dog": (("standing",), 20),
    "cooking": (("standing",), 20),
    "writing_on_a_board": (("standing",), 10),
    "watching_TV": (PEOPLE, 25),
    "reading": (PEOPLE, 25),
    "using_a_computer": (("sitting",), 25),
    "writing_on_a_book": (("sitting",), 15),
    "washing_dishes": (("standing",), 20),
}
# What a class of JHMDB's clips shows at a share of their length.
_JHMDB = [
    ("pick", 0.5, "bending"),
    ("stand", 0, "sitting"),
    ("sit", 1, "sitting"),
    ("sit", 0, "standing"),
    ("walk", 0.5, "standing"),
]
_PETS = ("n02085620", "n02124075")
_THINGS = (
    *("backpack", "bath_towel", "doormat", "four-poster", "hamper", "pillow", "quilt", "sleeping_bag"),
    *("studio_couch", "teddy", "wardrobe", "folding_chair", "rocking_chair", "crib", "desk", "bookcase"),
)
_PICTURES = 260
_STEPS_S = {"upright": 1.3, "lying": 0.8, "": 6.0}
_MOST_PER_CLIP = 5


class LabelledCrop(NamedTuple):
    """`labels` are the classes that it may be. Examples of one group show the same person or room."""

    crop_bgr: np.ndarray
    labels: tuple[str, ...]
    group: str


class _Room(NamedTuple):
    image_bgr: np.ndarray
    people_px: list[np.ndarray]
    labels: tuple[str, ...]
    group: str


class LabelledCrops:
    def __init__(self, data: Path, weights: Path | None) -> None:
        self._data, self._finder = data, SkeletonFinder(weights, SkeletonSettings())
        self._network = Network(weights, "pose", RuntimeSettings(runtime="onnxruntime"))

    def __iter__(self) -> Iterator[LabelledCrop]:
        rooms: list[_Room] = []
        for seed, video in enumerate(read_video_list(self._data / "video")):
            views = list(self._views(video))
            rooms += views[:1] + views[-1:]
            yield from _of_clip(views, np.random.default_rng(seed))
        yield from self._of_photos()
        yield from self._of_pictures([room for room in rooms if min(room.image_bgr.shape[:2]) >= 200])

    def _figures(self, image_bgr: np.ndarray, confidence: float = 0.4) -> list[np.ndarray]:
        return sorted(self._network.detect(image_bgr, 320, confidence).boxes_px, key=area, reverse=True)

    def _views(self, video: ListedVideo) -> Iterator[_Room]:
        """Yield a few frames of a clip, in which the first box is the person whom the labels are about."""
        path, due_s = video.path, dict.fromkeys(_STEPS_S, 0.0)
        is_followed = any(span.label == "lying" for span in video.postures)
        self._finder.reset()
        first_id, frames = 0, read_video(path)
        for frame in frames:
            stamp_s = frame.header.stamp_s
            posture = next((one.label for one in video.postures if one.start_s <= stamp_s <= one.end_s), "")
            people = self._finder.update(frame).skeletons if is_followed else ()
            first_id = first_id or (people[0].id if people else 0)
            if stamp_s > 30:
                return
            if stamp_s < due_s.get(posture, np.inf) or (video.postures and not posture):
                continue
            due_s[posture] = stamp_s + _STEPS_S[posture]
            boxes = [one.box_px for one in sorted(people, key=lambda one: one.id != first_id)]
            lying = "lying_on_furniture" if path.stem in ON_FURNITURE else "lying_on_floor"
            labels = {"upright": UPRIGHT, "lying": (lying,), "": PEOPLE}[posture]
            if boxes := boxes or self._figures(frame.image_bgr, 0.5):
                yield _Room(frame.image_bgr, boxes, labels, video.person)

    def _of_photos(self) -> Iterator[LabelledCrop]:
        photos = [
            (image, labels) for name, (labels, most) in _STILLS.items() for image in self._stills(name, most)
        ]
        stanford = read_stanford40(self._data / "stanford40")
        for name, (labels, most) in _STANFORD.items():
            paths = sorted(stanford[name])[:most]
            photos += [(cv2.imread(str(path)), labels) for path in paths]
        for index, path in enumerate(self._files("imagenet", "n*")):
            synset, _, name = path.stem.partition("_")
            is_pet = _PETS[0] <= synset <= _PETS[1] and index % 2 == 0
            if is_pet or name in _THINGS:
                image = cv2.imread(str(path))
                owner = PEOPLE if self._figures(image, 0.7) else ()  # Some of these photos show one.
                photos.append((image, ("animal" if is_pet else "nobody", *owner)))
        for name, share, label in _JHMDB:
            for path in self._files(f"jhmdb/{name}", "*.avi"):
                frames = list(read_video(path))
                photos.append((frames[round(share * (len(frames) - 1))].image_bgr, (label,)))
        for seed, (image, labels) in enumerate(photos):
            box_px = next(iter(self._figures(image, 0.2)), np.array([0, 0, *image.shape[1::-1]], float))
            crop = _wide(image, box_px)
            crop = degraded(Frame(Header(), crop), seed).image_bgr if seed % 2 else crop
            yield LabelledCrop(crop, labels, f"photo {seed}")
            if seed % 10 == 0 and set(labels) <= set(UPRIGHT):
                yield LabelledCrop(crop[::-1, ::-1].copy(), ("upside_down",), f"photo {seed}")

    def _files(self, folder: str, pattern: str) -> list[Path]:
        with reading(self._data / folder, folder):
            return sorted(path for path in (self._data / folder).iterdir() if path.match(pattern))

    def _stills(self, name: str, most: int) -> list[np.ndarray]:
        with (
            reading(self._data / "stills", "the stills set"),
            tarfile.open(self._data / "stills/photos.tar") as tar,
        ):
            files = [tar.extractfile(one) for one in tar if one.name.startswith(f"{name}/") and one.isfile()][
                :most
            ]
            return [
                cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR) for file in files if file
            ]

    def _of_pictures(self, rooms: Sequence[_Room]) -> Iterator[LabelledCrop]:
        """Hang photos and video frames in the rooms. Whoever is in the room stays a person beside them."""
        names = ("calling", "drinking", "eating", "texting", "sitting", "sleeping", "using_laptop")
        photos = [image for name in names for image in self._stills(name, 60)]
        made = 0
        for seed in count():
            rng = np.random.default_rng(seed)
            room, filmed = (rooms[index] for index in rng.integers(len(rooms), size=2))
            shown = (
                _wide(filmed.image_bgr, filmed.people_px[0])
                if rng.random() < 0.25
                else photos[rng.integers(len(photos))]
            )
            image, frame_px = hung(shown, room.image_bgr, rng)
            if any(overlap(frame_px, box_px) > 0.1 for box_px in room.people_px):
                continue
            inside = [
                box
                for box in self._figures(image, 0.2)
                if overlap(box, frame_px) > 0.8 and area(box) < 1.2 * area(frame_px)
            ]
            if inside:
                made += 1
                yield LabelledCrop(
                    _wide(image, inside[0], inside + room.people_px * (made % 2)), ("picture",), room.group
                )
                if made % 2 == 0:  # The pose network does not find every picture.
                    beside = _wide(image, room.people_px[0], inside if made % 4 else [])
                    yield LabelledCrop(beside, room.labels, room.group)
            if made == _PICTURES:
                return


def hung(
    picture_bgr: np.ndarray, room_bgr: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the room with the picture in it, bare, framed or on a screen, and the picture's box."""
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        color = (rng.choice([15, 15, 90, 235]) + rng.normal(0, 8, 3)).tolist()
        border = round(rng.uniform(0.015, 0.07) * max(picture_bgr.shape))
        picture_bgr = cv2.copyMakeBorder(
            picture_bgr, border, border, border, border, cv2.BORDER_CONSTANT, value=color
        )
    room_px, picture_px = np.array(room_bgr.shape[1::-1]), np.array(picture_bgr.shape[1::-1])
    size_px = (picture_px * (room_px / picture_px).min() * rng.uniform(0.25, 0.65)).astype(int)
    left, top = ((room_px - size_px) * rng.random(2) * [1, 0.6]).astype(int)
    light = rng.uniform(min(room_bgr.mean() / 150, 1), 1)
    picture_bgr = cv2.convertScaleAbs(
        cv2.resize(picture_bgr, size_px.tolist(), interpolation=cv2.INTER_AREA), alpha=light
    )
    image = room_bgr.copy()
    image[top : top + size_px[1], left : left + size_px[0]] = picture_bgr
    return image, np.array([left, top, left + size_px[0], top + size_px[1]], float)


def _of_clip(views: Sequence[_Room], rng: np.random.Generator) -> Iterator[LabelledCrop]:
    if not views:
        return
    is_labelled = views[0].labels != PEOPLE
    for labels in dict.fromkeys(view.labels for view in views):
        alike = [view for view in views if view.labels == labels]
        most = _MOST_PER_CLIP if is_labelled else 1 + (len(alike) > 2)
        for index in np.unique(np.linspace(len(alike) - 1, 0, most).astype(int)):
            image, (box_px, *_), _, group = alike[index]
            yield LabelledCrop(_wide(image, box_px), labels, group)
    image, people_px, labels, group = views[-1]
    floors_px = floor_boxes(np.array(image.shape[1::-1]))
    if labels[0] in LYING:
        floor_px = max(floors_px, key=lambda box_px: overlap(box_px, people_px[0]))
        yield LabelledCrop(wide_crop(image, floor_px), labels, group)
    image, people_px, labels, _ = views[rng.integers(len(views))]
    if labels[0] not in LYING and rng.random() < 0.7:
        yield LabelledCrop(_wide(image, people_px[0])[::-1, ::-1].copy(), ("upside_down",), group)
    size_px = np.array(image.shape[1::-1])
    places_px = floors_px + [around(np.tile(size_px * rng.random(2), 2), size_px) for _ in range(8)]
    empty = [place for place in places_px if all(overlap(place, box_px) < 0.02 for box_px in people_px)]
    for place_px in empty[: 3 if is_labelled else 1]:
        yield LabelledCrop(wide_crop(image, place_px), ("nobody",), group)


def _wide(image_bgr: np.ndarray, box_px: np.ndarray, others_px: Sequence[np.ndarray] = ()) -> np.ndarray:
    return wide_crop(image_bgr, around(box_px, np.array(image_bgr.shape[1::-1]), others_px))
