"""The objects on the counter, and which of them a newly placed thing is."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from har_nodes.counter.naming.classes import TABLEWARE, joined_name
from har_nodes.counter.regions import Region
from har_nodes.counter.thresholds import ALIKE, MAX_SIZE_RATIO
from har_nodes.records import Action

MAX_ITEMS = 64


@dataclass(eq=False)
class Item:
    """An object. One with id 0 is not listed: a network says that it is none."""

    region: Region
    colors: np.ndarray
    by_color: str = ""
    by_shape: str = ""
    shape_probability: float = 0.0
    id: int = 0
    news: Action | None = None
    hidden: bool = False
    """Something passes in front of it."""
    buried: bool = False
    """Something has come to stay in front of it."""
    lifted_s: float | None = None
    """When it left its place, if it has."""
    placed_s: float | None = None
    doubtful: bool = False
    """It may be no object, so only turning up elsewhere is news."""

    @property
    def name(self) -> str:
        return joined_name(self.by_color, self.by_shape)

    @property
    def is_covered(self) -> bool:
        return self.hidden or self.buried

    @property
    def action(self) -> Action:
        if self.news is not None:
            return self.news
        unseen = self.is_covered or self.lifted_s is not None
        return Action.UNDETERMINED if unseen else Action.UNCHANGED

    def call(self, by_shape: str, probability: float) -> None:
        """Keep the class of which the detector was surest."""
        if by_shape and probability > self.shape_probability:
            self.by_shape, self.shape_probability, self.doubtful = by_shape, probability, False


def colors_of(image: np.ndarray, region: Region) -> np.ndarray:
    """Return an even sample of the region's colors, as brightness and two chromaticities on log scales."""
    pixels = region.grown(-2).of(image)
    return _color_axes(pixels[np.linspace(0, len(pixels) - 1, 96).astype(int)])


def _color_axes(pixels: np.ndarray) -> np.ndarray:
    logs = np.log(pixels + 30.0)
    brightness = logs.mean(axis=1)
    return np.column_stack([0.3 * brightness, logs[:, 0] - brightness, logs[:, 2] - brightness])


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(sum(np.subtract.outer(a, b) ** 2 for a, b in zip(first.T, second.T, strict=True)))


def has_colors(pixels: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """Tell which of `pixels` have a color that is common among `colors`."""
    return (_distances(_color_axes(pixels), colors[::4]) < ALIKE / 2).sum(axis=1) >= 2


def color_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return how far each color is from the other's nearest; turning an object changes only their shares."""
    distances = _distances(first, second)
    return float(distances.min(axis=0).mean() + distances.min(axis=1).mean()) / 2


def mismatch(known: Item, seen: Item) -> float:
    """Return under 1 if `seen` can be `known`: the lower, the likelier."""
    if known.by_color and seen.by_color and known.by_color != seen.by_color:
        return math.inf
    one_color = bool(known.by_color and seen.by_color)
    if known.name != seen.name and {known.name, seen.name} <= TABLEWARE:
        return math.inf
    if abs(math.log(known.region.area / seen.region.area)) > math.log(MAX_SIZE_RATIO):
        return math.inf
    distance = color_distance(known.colors, seen.colors) / ALIKE
    if one_color:
        distance = min(distance / 2, 0.5)
    elif known.by_shape and known.by_shape == seen.by_shape:
        distance /= 1.5
    # Between identical objects, the nearer one is the likelier.
    return distance + 1e-4 * math.dist(known.region.centroid, seen.region.centroid)


def best_match(candidates: Iterable[Item], seen: Item, limit: float = 1.0) -> Item | None:
    scores = {item: mismatch(item, seen) for item in candidates}
    return min((item for item in scores if scores[item] < limit), key=scores.__getitem__, default=None)


class Inventory:
    """Ids count up for as long as this lives, also across `clear`."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self._ids = itertools.count(1)

    @property
    def standing(self) -> list[Item]:
        return [item for item in self.items if item.lifted_s is None]

    @property
    def lifted(self) -> list[Item]:
        return [item for item in self.items if item.lifted_s is not None]

    @property
    def is_in_use(self) -> bool:
        """Whether an object has been lifted, or may have been."""
        return any(not item.doubtful and (item.hidden or item.lifted_s is not None) for item in self.items)

    def clear(self) -> None:
        self.items = []

    def add(self, item: Item, news: Action | None = None) -> None:
        if len(self.items) >= MAX_ITEMS:
            spare = (each for each in self.standing if not each.name and each.news is None)
            self.items.remove(next(spare, self.items[0]))
        item.id, item.news = next(self._ids), news
        self.items.append(item)

    def place(self, item: Item, seen: Item, moved: bool) -> None:
        """Record that `item` now stands where `seen` does."""
        if item not in self.items:
            self.add(item)
        item.id = item.id or next(self._ids)
        item.region, item.colors, item.by_color = seen.region, seen.colors, item.by_color or seen.by_color
        item.placed_s = seen.placed_s
        item.call(seen.by_shape, seen.shape_probability)
        item.lifted_s, item.hidden, item.buried, item.doubtful = None, False, False, seen.doubtful
        if item.news is not Action.ADD and (moved or item.news is Action.REMOVE):
            item.news = Action.MOVE if moved else None

    def confirm(self, item: Item) -> None:
        item.id, item.doubtful = item.id or next(self._ids), False

    def dismiss(self, item: Item) -> None:
        """Stop listing what is no object. It is kept, so that it is not found again."""
        item.id, item.news, item.doubtful = 0, None, True

    def exchange(self, former: Item, item: Item) -> None:
        """Record that `item` is not `former` in a new place after all."""
        former.news, former.lifted_s = Action.REMOVE, item.placed_s
        item.id, item.news = next(self._ids), Action.ADD
        self.items.append(former)

    def remove(self, item: Item) -> None:
        if item.doubtful or not item.id or item.news is Action.ADD:
            self.items.remove(item)
        else:
            item.news = Action.REMOVE

    def report(self, hold_news: bool = False) -> Iterator[tuple[Item, Action]]:
        """Yield each listed object with its action; ADD, MOVE and REMOVE are told only once."""
        for item in [item for item in self.items if item.id]:
            if hold_news and item.news:
                if item.news is not Action.ADD:
                    yield item, Action.UNDETERMINED
                continue
            yield item, item.action
            if item.news is Action.REMOVE:
                self.items.remove(item)
            item.news = None
