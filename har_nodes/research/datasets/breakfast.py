"""The Breakfast Actions labels (Kuehne, Arslan and Serre, 2014), played as messages from a counter."""

import lzma
import random
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple
from xml.etree import ElementTree

from har_nodes.errors import HarError
from har_nodes.records import Action, Counter, CounterObject, Header
from har_nodes.training.recipe_examples import Example

_ARCHIVE = "segmentation.tar.xz"
FRAMES_PER_S = 15
RECIPE_OF_DISH = {"coffee": "coffee", "juice": "juice", "cereals": "cereal", "milk": "chocolate"}
STOCK = ("coffee", "sugar", "chocolate", "juice", "cereal", "milk", "bowl", "cup", "glass", "plate", "spoon")

# What each label names, among the paper's eleven objects. Stirring takes a spoon.
OBJECTS_OF_LABEL: Mapping[str, tuple[str, ...]] = {
    **{f"take_{name}": (name,) for name in ("bowl", "cup", "glass", "plate")},
    **{f"pour_{name}": (name,) for name in ("coffee", "juice", "milk", "sugar")},
    **{f"stir_{what}": ("spoon",) for what in ("cereals", "coffee", "dough", "egg", "fruit", "milk", "tea")},
    "pour_cereals": ("cereal",),
    "spoon_powder": ("spoon", "chocolate"),
    "spoon_sugar": ("spoon", "sugar"),
    "spoon_flour": ("spoon",),
    "put_egg2plate": ("plate",),
    "put_pancake2plate": ("plate",),
    "put_fruit2bowl": ("bowl",),
}
OBJECTS_WITH_VESSELS = {
    **OBJECTS_OF_LABEL,
    "pour_cereals": ("cereal", "bowl"),
    "pour_coffee": ("coffee", "cup"),
    "pour_juice": ("juice", "glass"),
    "pour_water": ("cup",),
}


class LabelledStep(NamedTuple):
    label: str
    start_s: float
    end_s: float


class Move(NamedTuple):
    stamp_s: float
    name: str
    action: Action = Action.MOVE


@dataclass(frozen=True)
class Performance:
    """One person making one dish. `steps` include the SIL before and after the work."""

    person: str
    dish: str
    steps: tuple[LabelledStep, ...]

    @property
    def recipe(self) -> str:
        return RECIPE_OF_DISH.get(self.dish, "")

    @property
    def start_s(self) -> float:
        return self.steps[0].start_s

    @property
    def end_s(self) -> float:
        return self.steps[-1].end_s

    def moves(self, objects: Mapping[str, tuple[str, ...]] = OBJECTS_OF_LABEL, at: float = 1) -> list[Move]:
        """Move each step's objects once, at this fraction of the step: by default when they come to rest."""
        return [
            Move(start_s + at * (end_s - start_s), name)
            for label, start_s, end_s in self.steps
            for name in objects.get(label, ())
        ]


def breakfast_example(performance: "Performance") -> Example:
    counters = counter_stream(performance.moves(), [performance.end_s])
    return Example(performance.recipe or performance.dish, tuple(counters))


def holds_breakfast(folder: Path) -> bool:
    return (folder / _ARCHIVE).exists() or any(folder.rglob("P??_*_P??_*.xml"))


def read_breakfast(folder: Path) -> list[Performance]:
    """Read each person's each dish once, from the XML files below `folder` or its segmentation.tar.xz."""
    found: dict[tuple[str, str], Performance] = {}
    try:
        for path, content in sorted(_label_files(folder)):
            person, dish = path.stem.split("_")[0], path.parent.name
            if (person, dish) not in found:
                found[person, dish] = Performance(person, dish, _steps(content))
    except (
        OSError,
        EOFError,
        lzma.LZMAError,
        tarfile.TarError,
        ElementTree.ParseError,
        KeyError,
        ValueError,
    ) as error:
        raise HarError(f"{folder}: cannot read the Breakfast labels: {error}") from error
    if not found:
        raise HarError(f"{folder}: expected {_ARCHIVE} or DISH/PERSON_*.xml; see docs/data.md")
    return [found[key] for key in sorted(found)]


def _label_files(folder: Path) -> Iterator[tuple[PurePath, bytes]]:
    packed = folder / _ARCHIVE
    if not packed.exists():
        yield from ((path, path.read_bytes()) for path in folder.rglob("*.xml"))
        return
    with tarfile.open(packed) as archive:
        for member in archive:
            if member.name.endswith(".xml") and (file := archive.extractfile(member)):
                yield PurePath(member.name), file.read()


def _steps(content: bytes) -> tuple[LabelledStep, ...]:
    labels = [label.attrib for label in ElementTree.fromstring(content).iter("MotionLabel")]
    if not labels:
        raise ValueError("a file holds no MotionLabel")
    return tuple(
        LabelledStep(
            label["name"],
            (int(label["startPoint"]) - 1) / FRAMES_PER_S,
            int(label["endPoint"]) / FRAMES_PER_S,
        )
        for label in labels
    )


def back_to_back(performances: Iterable[Performance]) -> list[Performance]:
    """Shift each performance so that it starts when the one before ends."""
    shifted: list[Performance] = []
    for performance in performances:
        by_s = shifted[-1].end_s - performance.start_s if shifted else 0.0
        steps = tuple(
            LabelledStep(label, start_s + by_s, end_s + by_s) for label, start_s, end_s in performance.steps
        )
        shifted.append(Performance(performance.person, performance.dish, steps))
    return shifted


def stray_moves(until_s: float, generator: random.Random) -> list[Move]:
    """Move any stocked object at a random moment of every minute."""
    minutes = range(int(until_s / 60) + 1)
    return [Move(60 * (minute + generator.random()), generator.choice(STOCK)) for minute in minutes]


def counter_stream(
    moves: Iterable[Move], stamps_s: Iterable[float] = (), stock: Sequence[str] = STOCK
) -> Iterator[Counter]:
    """Yield the counter at 0, at each move and at each of `stamps_s`. Moving an absent object adds it."""
    at_stamp: dict[int, dict[str, Action]] = {round(stamp_s * 1e9): {} for stamp_s in (0, *stamps_s)}
    for stamp_s, name, action in moves:
        at_stamp.setdefault(round(stamp_s * 1e9), {})[name] = action
    ids = {name: number for number, name in enumerate(stock, 1)}
    there = {name: CounterObject(ids[name], name, action=Action.UNCHANGED) for name in stock}
    for stamp_ns, actions in sorted(at_stamp.items()):
        objects = dict(there)
        for name, action in actions.items():
            number = ids.setdefault(name, len(ids) + 1)
            if action != Action.REMOVE:
                objects[name] = CounterObject(number, name, action=action if name in there else Action.ADD)
                there[name] = CounterObject(number, name, action=Action.UNCHANGED)
            elif there.pop(name, None):
                objects[name] = CounterObject(number, name, action=action)
        yield Counter(Header(stamp_ns), objects=tuple(objects.values()))
