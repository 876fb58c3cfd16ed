"""A drawn counter, seen from above, on which a drawn arm makes cereal: pixels that need no network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from har_nodes.counter.naming.gallery import Gallery
from har_nodes.records import Action, Frame, Header

Place = tuple[float, float]
"""Millimeters from the counter's lower left corner."""

SIZE_MM = (800.0, 600.0)
OUT_OF_VIEW = (400.0, -150.0)
STEP_S = 2.4
"""Reach, carry and withdraw take a third of this each."""

SURFACE_BGR = (176, 190, 200)
SKIN_BGR = (120, 150, 215)
SLEEVE_BGR = (90, 70, 60)


@dataclass(frozen=True)
class Shape:
    """A box or an oval of one color, with a middle of another."""

    size_mm: tuple[float, float]
    outer_bgr: tuple[int, int, int]
    inner_bgr: tuple[int, int, int]
    oval: bool = False


SHAPES = {
    "cereal": Shape((100, 140), (30, 200, 240), (40, 40, 200)),
    "milk": Shape((70, 100), (200, 110, 30), (245, 245, 245)),
    "coffee": Shape((70, 70), (25, 50, 95), (40, 140, 30), oval=True),
    "sugar": Shape((70, 55), (190, 130, 245), (150, 40, 200)),
    "chocolate": Shape((60, 85), (130, 40, 100), (20, 60, 120)),
    "juice": Shape((65, 95), (20, 120, 250), (60, 190, 90)),
    "bowl": Shape((125, 125), (150, 150, 20), (215, 215, 130), oval=True),
    "cup": Shape((70, 70), (40, 30, 180), (20, 15, 90), oval=True),
    "glass": Shape((60, 60), (240, 190, 150), (250, 150, 150), oval=True),
    "plate": Shape((130, 130), (90, 180, 120), (160, 230, 180), oval=True),
    "spoon": Shape((26, 120), (55, 55, 55), (110, 40, 40), oval=True),
}


@dataclass(frozen=True)
class Step:
    """The arm carries `name` to `place`, from out of view if it is not on the counter."""

    start_s: float
    name: str
    place: Place = OUT_OF_VIEW


@dataclass(frozen=True)
class TrueEvent:
    """`end_s` is when the arm has left the view."""

    end_s: float
    name: str
    action: Action


@dataclass(frozen=True)
class DrawnCounter:
    """A script. A name such as `cup 2` is a second object that looks like the first."""

    stock: Mapping[str, Place]
    steps: tuple[Step, ...] = ()
    duration_s: float = 5.0
    shapes: Mapping[str, Shape] = field(default_factory=lambda: SHAPES)

    def frames(self, rate_hz: float = 10.0, width_px: int = 320) -> Iterator[Frame]:
        for index in range(round(self.duration_s * rate_hz)):
            header = Header(round(index / rate_hz * 1e9), "drawn_counter")
            yield Frame(header, self.draw(header.stamp_s, width_px))

    def events(self) -> list[TrueEvent]:
        events = []
        for step in self.steps:
            was_there = self._pose(step.start_s)[0].get(step.name, OUT_OF_VIEW) != OUT_OF_VIEW
            action = Action.REMOVE if step.place == OUT_OF_VIEW else Action.MOVE if was_there else Action.ADD
            leaves_s = STEP_S * 2 / 3 if action is Action.REMOVE else STEP_S
            events.append(TrueEvent(step.start_s + leaves_s, step.name.split()[0], action))
        return events

    def draw(self, stamp_s: float, width_px: int = 320) -> np.ndarray:
        image = _surface(width_px)
        places, hand = self._pose(stamp_s)
        for name, place in places.items():
            _draw_shape(image, self.shapes[name.split()[0]], place)
        draw_arm(image, hand)
        return image

    def _pose(self, stamp_s: float) -> tuple[dict[str, Place], Place]:
        """Return where each object is, the last handled on top, and where the hand is."""
        places, hand = dict(self.stock), OUT_OF_VIEW
        for step in self.steps:
            phase = 3 * (stamp_s - step.start_s) / STEP_S
            if phase > 0:
                path = np.array([OUT_OF_VIEW, places.pop(step.name, OUT_OF_VIEW), step.place, OUT_OF_VIEW])
                hand, places[step.name] = _along(path, phase), _along(path, min(max(phase, 1), 2))
        return places, hand


CEREAL = DrawnCounter(
    stock={
        "cereal": (110, 470),
        "coffee": (270, 500),
        "juice": (420, 490),
        "bowl": (600, 470),
        "cup": (730, 330),
        "spoon": (90, 220),
    },
    steps=(
        Step(1.5, "bowl", (400, 220)),
        Step(5.0, "cereal", (230, 290)),
        Step(8.5, "spoon", (520, 190)),
        Step(14.0, "milk", (610, 400)),
        Step(17.5, "milk", (640, 180)),
    ),
    duration_s=24.0,
)
"""The demo's scene: the milk is not on the counter until it is fetched."""


def drawn_views(shape: Shape) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield five photos of one object, each with its mask. They differ in turn, light, distance and grain."""
    random = np.random.default_rng(0)
    surface = _surface(480)
    upright = surface.copy()
    _draw_shape(upright, shape, (SIZE_MM[0] / 2, SIZE_MM[1] / 2))
    for turn_deg, gain, scale in (
        (0, 1, 1),
        (35, 0.8, 0.7),
        (70, 1.2, 0.8),
        (110, 0.9, 0.4),
        (150, 0.5, 0.6),
    ):
        turn = cv2.getRotationMatrix2D((240, 180), turn_deg, scale)
        photo = cv2.warpAffine(upright, turn, surface.shape[1::-1], borderValue=SURFACE_BGR)[120:240, 180:300]
        mask = np.abs(photo - np.array(SURFACE_BGR)).max(axis=2) > 25
        yield random.normal(photo * float(gain), 3 / scale).clip(0, 255).astype(np.uint8), mask


def drawn_gallery() -> Gallery:
    """Return a gallery with every object of the default recipes, enrolled from drawn views."""
    gallery = Gallery()
    for name, shape in SHAPES.items():
        for photo, mask in drawn_views(shape):
            gallery.add(name, photo, mask)
    return gallery


def draw_arm(image: np.ndarray, hand: Place) -> None:
    """Draw an arm that reaches from the counter's near edge to `hand`."""
    wrist, shoulder = (hand[0], hand[1] - 70), (OUT_OF_VIEW[0] / 2 + hand[0] / 2, hand[1] - 800)
    for start, end, width_mm, color in ((hand, wrist, 55, SKIN_BGR), (wrist, shoulder, 70, SLEEVE_BGR)):
        near, far = np.round(_to_px(image, np.array([start, end]))).astype(int).tolist()
        cv2.line(image, near, far, color, round(width_mm * image.shape[1] / SIZE_MM[0]), cv2.LINE_AA)


def _along(path: np.ndarray, phase: float) -> Place:
    x_mm, y_mm = (float(np.interp(phase, range(len(path)), axis)) for axis in path.T)
    return x_mm, y_mm


def _surface(width_px: int) -> np.ndarray:
    size = (width_px, round(width_px * SIZE_MM[1] / SIZE_MM[0]))
    return cv2.resize(np.full((2, 2, 3), SURFACE_BGR, np.uint8), size, interpolation=cv2.INTER_NEAREST)


def _to_px(image: np.ndarray, points_mm: np.ndarray) -> np.ndarray:
    return (points_mm * (1, -1) + (0, SIZE_MM[1])) * image.shape[1] / SIZE_MM[0] - 0.5


def _draw_shape(image: np.ndarray, shape: Shape, place: Place) -> None:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    oval = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = oval if shape.oval else np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    for scale, color in ((0.5, shape.outer_bgr), (0.3, shape.inner_bgr)):
        corners_px = _to_px(image, outline * shape.size_mm * scale + place)
        cv2.fillConvexPoly(image, np.round(corners_px * 16).astype(np.int32), color, cv2.LINE_AA, shift=4)
