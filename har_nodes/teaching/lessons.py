"""What was taught to one model, kept beside it.

model.taught/LABEL/0003/*.jsonl.gz          the recordings of step 3
model.taught/LABEL/0003/descriptions.txt    its descriptions, one on each line
model.taught/LABEL/0003/.sums.npz           what the model needs of both; made again when it does not fit
model.taught/.steps/0004-LABEL/             step 4 forgot LABEL; its lessons wait here for an undo
model.taught/.steps/0005-all-of-the-base/   step 5 forgot every activity of the base model
model.taught/.base.npz                      the model that was there before, if there was one
"""

import hashlib
import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from har_nodes import storage
from har_nodes.classifier.head import refuse_states
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.jsonl import read_jsonl, write_jsonl
from har_nodes.records import Embedding, Objects, Skeletons
from har_nodes.training.cache import Seen

EVERY_LABEL = "all-of-the-base"
"""No canonical name has a hyphen."""
SUMS = ".sums.npz"
_DESCRIPTIONS, _FORGETTINGS = "descriptions.txt", ".steps"
_MAX_LABEL_LENGTH = 48
_MAX_DESCRIPTIONS, _MAX_DESCRIPTION_LENGTH = 16, 200


def checked_label(text: str) -> str:
    """Return the canonical form of a label, which must also do as a folder's name."""
    label = canonical_name(text)
    plain = label.isprintable() and not re.search(r'[/\\:*?"<>|]|^\.', label)
    if not (plain and 0 < len(label) <= _MAX_LABEL_LENGTH):
        raise HarError(
            f"{text!r:.60} cannot be a label: use 1 to {_MAX_LABEL_LENGTH} letters, digits and spaces"
        )
    refuse_states([label])
    return label


def checked_descriptions(texts: Iterable[str]) -> list[str]:
    """Return each different description once, on one line."""
    descriptions = list(dict.fromkeys(" ".join(text.split()) for text in texts))
    if len(descriptions) > _MAX_DESCRIPTIONS:
        raise HarError(f"a lesson has at most {_MAX_DESCRIPTIONS} descriptions, not {len(descriptions)}")
    for text in descriptions:
        is_text = any(map(str.isalpha, text)) and not re.search(r"[\x00-\x1f\ud800-\udfff]", text)
        if not is_text or len(text) > _MAX_DESCRIPTION_LENGTH:
            raise HarError(
                f"{text!r:.60} cannot be a description: say what the person does in up to "
                f'{_MAX_DESCRIPTION_LENGTH} characters, such as "watering a plant"'
            )
    return descriptions


@dataclass(frozen=True)
class StoredLesson:
    label: str
    number: int
    folder: Path
    """Where its files are now. A change that is under way may be about to move them to `name`."""

    @property
    def name(self) -> str:
        return f"{self.label}/{self.number:04}"

    def files(self) -> list[Path]:
        return sorted([*self.folder.glob("[!.]*.jsonl*"), *self.folder.glob(_DESCRIPTIONS)])

    def origin(self, base_id: str) -> str:
        """Name what its sums are made from, so that a user's edit or a new base makes them anew."""
        sizes = [(file.name, file.stat().st_size) for file in self.files()]
        return hashlib.sha256(ascii((base_id, self.label, sizes, self.descriptions())).encode()).hexdigest()

    def recordings(self) -> list[list[Seen]]:
        files = (file for file in self.files() if file.name != _DESCRIPTIONS)
        return [list(read_jsonl(file, (Skeletons, Objects, Embedding))) for file in files]

    def descriptions(self) -> list[str]:
        if not (file := self.folder / _DESCRIPTIONS).exists():
            return []
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return checked_descriptions(filter(str.strip, lines))


class Lessons:
    """The steps in force. A method that takes a `Change` updates this at once, and the disk on its commit."""

    def __init__(self, model_path: Path) -> None:
        self.folder = model_path.with_suffix(".taught")
        self.base_path = self.folder / ".base.npz"
        labels = (path for path in self.folder.glob("[!.]*") if path.is_dir())
        self.taught = _in_order(lesson for path in labels for lesson in _lessons_in(path, path.name))
        steps = (path.name.partition("-") for path in (self.folder / _FORGETTINGS).glob("*-*"))
        self._forgettings = {int(number): label for number, _, label in steps if number.isdecimal()}

    @property
    def forgotten(self) -> set[str]:
        """The labels that the base model no longer reports; EVERY_LABEL stands for all."""
        return set(self._forgettings.values())

    def steps(self) -> list[str]:
        """Name the steps in force by their folders, oldest first."""
        names = [(lesson.number, lesson.name) for lesson in self.taught]
        return [
            name for _, name in sorted(names + [(one, self._forgetting(one)) for one in self._forgettings])
        ]

    def lacking(self, steps: Iterable[str]) -> list[str]:
        """Return the labels of those lessons among a model's `steps` that are not here."""
        absent = set(steps) - set(self.steps())
        return sorted({step.partition("/")[0] for step in absent} - {_FORGETTINGS})

    def adopt(self, change: storage.Change, model_path: Path) -> None:
        """Keep a model from `har train` as the base, and any earlier base under another name."""
        if self.base_path.exists():
            earlier = self.base_path.with_name(f".base-{storage.sha256(self.base_path)[:8]}.npz")
            change.move(self.base_path, earlier)
        shutil.copyfile(model_path, change.write(self.base_path))

    def add(
        self,
        change: storage.Change,
        label: str,
        recordings: Sequence[Sequence[Seen]],
        descriptions: Sequence[str],
    ) -> StoredLesson:
        number = self._last_number() + 1
        (folder := change.write(self.folder / label / f"{number:04}")).mkdir()
        for index, recording in enumerate(recordings, 1):
            write_jsonl(folder / f"{index:04}.jsonl.gz", recording)
        if descriptions:
            (folder / _DESCRIPTIONS).write_text("\n".join(descriptions) + "\n", encoding="utf-8")
        self.taught.append(lesson := StoredLesson(label, number, folder))
        return lesson

    def forget(self, change: storage.Change, label: str) -> None:
        self._forgettings[number := self._last_number() + 1] = label
        step = self.folder / self._forgetting(number)
        if (self.folder / label).is_dir():
            change.move(self.folder / label, step)
        else:
            change.write(step).mkdir()
        self.taught = [lesson for lesson in self.taught if lesson.label != label]

    def undo(self, change: storage.Change) -> str:
        """Take back the last step, and return what it was."""
        if not self.steps():
            raise HarError(f"there is nothing to undo in {self.folder}")
        if (number := self._last_number()) not in self._forgettings:
            last = self.taught.pop()
            alone = list(last.folder.parent.iterdir()) == [last.folder]
            change.remove(last.folder.parent if alone else last.folder)
            return f"the last lesson of {last.label}"
        step, label = self.folder / self._forgetting(number), self._forgettings.pop(number)
        for entry in sorted(step.iterdir()):
            change.move(entry, self.folder / label / entry.name)
        change.remove(step)
        self.taught = _in_order([*self.taught, *_lessons_in(step, label)])
        return "starting from none" if label == EVERY_LABEL else f"forgetting {label}"

    def _forgetting(self, number: int) -> str:
        return f"{_FORGETTINGS}/{number:04}-{self._forgettings[number]}"

    def _last_number(self) -> int:
        return max([0, *self._forgettings, *(lesson.number for lesson in self.taught)])


def _lessons_in(folder: Path, label: str) -> list[StoredLesson]:
    paths = (path for path in folder.iterdir() if path.name.isdecimal() and path.is_dir())
    return [StoredLesson(label, int(path.name), path) for path in paths]


def _in_order(lessons: Iterable[StoredLesson]) -> list[StoredLesson]:
    return sorted(lessons, key=lambda lesson: (lesson.number, lesson.label))
