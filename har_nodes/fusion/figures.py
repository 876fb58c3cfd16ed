"""Which of the tracked figures are people, and who lies where no figure is tracked."""

import itertools
import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from har_nodes.boxes import area, iou, overlap, rise
from har_nodes.classifier.features.tracks import FORGET_AFTER_S, same_camera
from har_nodes.classifier.movement import Movement
from har_nodes.classifier.posture import LYING, NO_PEOPLE, PEOPLE, PostureModel
from har_nodes.perception.surroundings import REFRESH_S, floor_boxes
from har_nodes.records import DetectedObject, Embedding, Objects, Skeleton, Skeletons

# Someone whom only the encoder sees gets an id from here on, far from those of any tracker.
FIRST_FOUND_ID = 1_000_000_001
_MOST_ABSENT = 64
_HISTORY_S = 15.0  # Of boxes, by which a slow look finds the figure that it is about.
_STALE_RISE = 0.3
_BENEFIT_S = 3.0
_ENCODER_ALIVE_S = 1.5 * REFRESH_S
_SAME_PLACE = 0.7

# Doubt is the log of the odds that a figure is no person. To lose a person is the worse error.
_MOST_DOUBT = 6.0
_NO_PERSON, _NO_PERSON_MOVED, _PET = 1.0, 2.5, 2.0
_PICTURE, _ANIMAL = ("picture",), ("animal",)
_DETECTOR_DOUBT = 3.0
_CLEAR_OBJECT, _CLEAR_PERSON = 0.4, 0.6
_SCREENS, _PETS = ("tv",), ("cat", "dog")
_REMEMBERED_LOOKS = 4
_FAIR_DETECTION, _SURE_DETECTION = 0.4, 0.8
_SHOWN, _PLACE_IS_EMPTY, _EMPTY_FOR_S = 0.9, 0.95, 1.5 * REFRESH_S
# What the odds of a picture are multiplied by, by how far down the image a figure reaches.
_PICTURE_ODDS = ((0.6, 0.95), (2.5, 0.5))
_FOUND, _STILL_FOUND = 0.7, 0.5
_UPSIDE_DOWN = 2.0


@dataclass(frozen=True)
class Sight:
    """What a wide look showed, and the figure's box at that time."""

    probabilities: Mapping[str, float]
    box_px: np.ndarray
    stamp_s: float

    def of(self, *names: str) -> float:
        return sum(self.probabilities[name] for name in names)

    def log_odds(self, *names: str) -> float:
        share = self.of(*names)
        return min(max(math.log((share + 1e-9) / (1 - share + 1e-6)), -_MOST_DOUBT), _MOST_DOUBT)


@dataclass(eq=False)
class Figure:
    skeleton: Skeleton
    seen_s: float
    boxes: deque[tuple[float, np.ndarray]] = field(default_factory=deque)
    movement: Movement = field(default_factory=Movement)
    sight: Sight | None = None
    is_down: bool = False
    detector_doubt: float = 0.0
    _look_doubts: dict[tuple[str, ...], float] = field(default_factory=dict)
    _confirmed: float = 0.0  # How often the detector has lately seen a person in this place.
    _looks: int = 0
    _was_shown: bool = False  # Some look, or the pose network, has left no doubt that something is there.
    _empty_s: float = math.inf  # Since when looks have shown nobody there.

    def __post_init__(self) -> None:
        self.first_s = self.seen_s

    @property
    def current_sight(self) -> Sight | None:
        """The latest wide look, unless the figure has gone down or got up since."""
        sight = self.sight
        return sight if sight and abs(rise(self.skeleton.box_px, sight.box_px)) < _STALE_RISE else None

    @property
    def is_person(self) -> bool:
        has_moved, is_confirmed = self.movement.has_moved, self._confirmed >= 0.4
        is_there = has_moved or is_confirmed or self._was_shown
        if self.sight:
            is_held, empty_s = self.skeleton.confidence == 0, self.sight.stamp_s - self._empty_s
            if is_held and empty_s >= (_EMPTY_FOR_S if self.is_down else 0):
                return False
            # A newcomer in a dark doorway looks like nobody, and then comes nearer.
            is_new = self.seen_s - self.first_s < _BENEFIT_S and self.skeleton.confidence > _FAIR_DETECTION
            is_there |= is_new and 0 < iou(self.skeleton.box_px, self.sight.box_px) < _SAME_PLACE
        # The look at someone beside a dog shows a dog too.
        if not is_confirmed and self._doubt(_ANIMAL) > _PET:
            return False
        return self._doubt(_PICTURE if is_there else NO_PEOPLE) < (
            _NO_PERSON_MOVED if has_moved else _NO_PERSON
        )

    def _doubt(self, sights: tuple[str, ...]) -> float:
        return self._look_doubts.get(sights, 0.0) + self.detector_doubt

    def follow(self, skeleton: Skeleton, stamp_s: float) -> None:
        self.skeleton, self.seen_s = skeleton, stamp_s
        self.movement.update(skeleton, stamp_s)
        self._was_shown |= skeleton.confidence > _SURE_DETECTION
        if 0 < area(skeleton.box_px) < math.inf:
            self.boxes.append((stamp_s, skeleton.box_px))
        while self.boxes and stamp_s - self.boxes[0][0] > _HISTORY_S:
            self.boxes.popleft()

    def box_at(self, stamp_s: float) -> np.ndarray:
        return min(self.boxes, key=lambda entry: abs(entry[0] - stamp_s))[1]

    def see(self, sight: Sight) -> None:
        """Someone who lies in the dark, or half out of the picture, looks like nobody.

        Their place is empty only if the encoder could see them in it before, or after several looks.
        """
        last, self.sight = self.sight, sight
        if sight.of("nobody") < _PLACE_IS_EMPTY:
            self._empty_s = math.inf
        elif last and last.of(*LYING) > _SHOWN and iou(last.box_px, sight.box_px) > _SAME_PLACE:
            self._empty_s = -math.inf
        else:
            self._empty_s = min(self._empty_s, sight.stamp_s)
        self._was_shown |= sight.of(*PEOPLE) > _SHOWN
        self._looks += 1
        for names in (NO_PEOPLE, _PICTURE, _ANIMAL):
            doubt = self._look_doubts.get(names, 0.0)
            self._look_doubts[names] = doubt + (sight.log_odds(*names) - doubt) / min(
                self._looks, _REMEMBERED_LOOKS
            )

    def compare(self, things: Sequence[DetectedObject]) -> None:
        """Doubt a figure that is on a screen, or in whose place the detector sees a pet and no person."""
        box_px = self.skeleton.box_px
        in_place = {one.name: one.probability for one in things[::-1] if iou(one.box_px, box_px) > 0.6}
        has_pet = not in_place.keys().isdisjoint(_PETS)
        self._confirmed += ((in_place.get("person", 0) > _CLEAR_PERSON and not has_pet) - self._confirmed) / 2
        screens_px = (one.box_px for one in things if one.name in _SCREENS)
        on_screen = any(overlap(one, box_px) > 0.9 and area(one) > area(box_px) for one in screens_px)
        is_doubtful = on_screen or ("person" not in in_place and has_pet)
        self.detector_doubt += (_DETECTOR_DOUBT * is_doubtful - self.detector_doubt) / 2


class Figures:
    def __init__(self, model: PostureModel) -> None:
        self._model = model
        self._tracked: dict[int, Figure] = {}
        self._found: list[Figure] = []
        self._ids = itertools.count(FIRST_FOUND_ID)
        self._looks: deque[Embedding] = deque(maxlen=_MOST_ABSENT)
        self._objects: Objects | None = None
        self._upside_down = 0.0
        self._looked_s = -math.inf

    @property
    def is_upside_down(self) -> bool:
        return self._upside_down > _UPSIDE_DOWN

    def has_encoder(self, now_s: float) -> bool:
        return now_s - self._looked_s < _ENCODER_ALIVE_S

    def reset(self) -> None:
        self._tracked, self._found, self._upside_down, self._looked_s = {}, [], 0.0, -math.inf
        self._looks.clear()

    def remember(self, look: Embedding) -> None:
        """Keep a wide look for the next skeletons, which in a photo come after it."""
        self._looks.append(look)

    def update(self, skeletons: Skeletons, objects: Objects | None) -> list[Figure]:
        """Return the figures in view, people or not."""
        now_s = skeletons.header.stamp_s
        known = {key: one for key, one in self._tracked.items() if now_s - one.seen_s <= FORGET_AFTER_S}
        in_view = {}
        for skeleton in skeletons.skeletons:
            if skeleton.id not in known:
                self._found = [
                    one for one in self._found if overlap(one.skeleton.box_px, skeleton.box_px) < 0.5
                ]
            in_view[skeleton.id] = known.pop(skeleton.id) if skeleton.id in known else Figure(skeleton, now_s)
            in_view[skeleton.id].follow(skeleton, now_s)
        self._tracked = dict(list(known.items())[-_MOST_ABSENT:]) | in_view
        while self._looks:
            self._read(self._looks.popleft(), skeletons)
        if objects and objects is not self._objects and same_camera(objects.header, skeletons.header):
            self._objects = objects
            names = {"person", *_PETS, *_SCREENS}
            things = [
                one for one in objects.objects if one.probability >= _CLEAR_OBJECT and one.name in names
            ]
            for figure in in_view.values():
                figure.compare(things)
        self._found = [one for one in self._found if now_s - one.seen_s < 2 * REFRESH_S]
        return [*in_view.values(), *self._found]

    def _read(self, look: Embedding, skeletons: Skeletons) -> None:
        probabilities, stamp_s = self._model.sights(look), look.header.stamp_s
        size_px = np.array([skeletons.image_width, skeletons.image_height])
        if probabilities is None or not same_camera(look.header, skeletons.header) or not size_px.all():
            return
        self._looked_s = skeletons.header.stamp_s
        boxes = {one: one.box_at(stamp_s) for one in self._tracked.values() if one.boxes}
        fits = {one: iou(box_px, look.box_px) for one, box_px in boxes.items()}
        if fits and fits[figure := max(fits, key=fits.__getitem__)] > _SAME_PLACE:
            probabilities = _by_height(probabilities, look.box_px[3] / skeletons.image_height)
            figure.see(sight := Sight(probabilities, look.box_px, stamp_s))
            if sight.of(*NO_PEOPLE) < 0.5:
                total = self._upside_down + sight.log_odds("upside_down")
                self._upside_down = min(max(total, -_MOST_DOUBT), _MOST_DOUBT)
        elif any(iou(box_px, look.box_px) > _SAME_PLACE for box_px in floor_boxes(size_px)):
            self._search(Sight(probabilities, look.box_px, stamp_s), len(skeletons.joint_names))

    def _search(self, sight: Sight, joints: int) -> None:
        """Take a look at a stretch of floor on which no figure is tracked."""
        here = [one for one in self._found if iou(one.skeleton.box_px, sight.box_px) > _SAME_PLACE]
        if here and sight.of(*LYING) > _STILL_FOUND:
            here[0].sight, here[0].seen_s = sight, sight.stamp_s
        elif here:
            self._found.remove(here[0])
        elif beside := [one for one in self._found if overlap(one.skeleton.box_px, sight.box_px) > 0]:
            # A body may lie across two stretches, of which this one shows it better.
            if (last := beside[0].sight) and sight.of("lying_on_floor") > max(
                last.of("lying_on_floor"), _FOUND
            ):
                beside[0].skeleton = replace(beside[0].skeleton, box_px=sight.box_px)
                beside[0].sight, beside[0].seen_s = sight, sight.stamp_s
        elif sight.of(*LYING) > _FOUND and not self._reaches_someone(sight.box_px):
            unseen = np.zeros((joints, 3), np.float32)
            skeleton = Skeleton(
                next(self._ids), 0.0, sight.box_px, unseen[:, :2], joint_confidences=unseen[:, 2]
            )
            self._found.append(Figure(skeleton, sight.stamp_s, sight=sight))

    def _reaches_someone(self, box_px: np.ndarray) -> bool:
        """A body that the look shows a part of may be known already."""
        return any(
            one.is_person and overlap(one.skeleton.box_px, box_px) > 0 for one in self._tracked.values()
        )


def _by_height(probabilities: Mapping[str, float], bottom: float) -> dict[str, float]:
    """Pictures hang on walls, and people reach down to the floor."""
    odds = {**probabilities, "picture": probabilities["picture"] * float(np.interp(bottom, *_PICTURE_ODDS))}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}
