"""What was taught to one model, kept beside it. Every change is one rename, so a kill leaves it whole.

model.taught/LABEL/0003/*.jsonl.gz    the recordings of step 3
model.taught/.steps/0004-LABEL/       step 4 forgot LABEL; its recordings wait here for an undo
model.taught/.steps/0005-*/           step 5 forgot every activity of the base model
model.taught/.base.npz                the model that was there before, if there was one
"""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from har_nodes.classifier.head import refuse_states
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.jsonl import write_jsonl
from har_nodes.training.cache import Seen

EVERY_LABEL = "all-of-the-base"
"""No canonical name has a hyphen."""
_MAX_LABEL_LENGTH = 48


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


class Lessons:
    def __init__(self, model_path: Path) -> None:
        self.folder = model_path.with_suffix(".taught")
        self.base_path = self.folder / ".base.npz"
        self._steps = self.folder / ".steps"
        self._scratch = self.folder / ".scratch"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other teacher of this model. The system drops the lock of a process that dies."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(self._scratch, ignore_errors=True)
            yield

    def taught(self) -> list[Path]:
        """Return each lesson's folder, oldest first. Its parent is named for the label."""
        lessons = (path for path in self.folder.glob("[!.]*/*") if path.name.isdecimal() and path.is_dir())
        return sorted(lessons, key=_number)

    def forgotten(self) -> set[str]:
        """Return the labels that the base model no longer reports; EVERY_LABEL stands for all."""
        return {step.name.partition("-")[2] for step in self._forgettings()}

    def steps(self) -> list[str]:
        """Name the steps in force, oldest first."""
        paths = sorted([*self.taught(), *self._forgettings()], key=_number)
        return [path.relative_to(self.folder).as_posix() for path in paths]

    def add(self, label: str, recordings: Sequence[Sequence[Seen]]) -> Path:
        for index, recording in enumerate(recordings, 1):
            write_jsonl(self._scratch / f"{index:04}.jsonl.gz", recording)
        lesson = self.folder / label / self._next_step()
        _move(self._scratch, lesson)
        return lesson

    def forget(self, label: str) -> None:
        step = self._steps / f"{self._next_step()}-{label}"
        self._scratch.mkdir()
        _move(self.folder / label if (self.folder / label).is_dir() else self._scratch, step)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def undo(self) -> str:
        """Take back the last step, and return what it was."""
        if not (steps := self.steps()):
            raise HarError(f"there is nothing to undo in {self.folder}")
        last = self.folder / steps[-1]
        forgotten = last.name.partition("-")[2]
        _move(last, self.folder / forgotten if forgotten and any(last.iterdir()) else self._scratch)
        shutil.rmtree(self._scratch, ignore_errors=True)
        if not any(last.parent.iterdir()):
            last.parent.rmdir()
        if forgotten:
            return "starting from none" if forgotten == EVERY_LABEL else f"forgetting {forgotten}"
        return f"the last lesson of {last.parent.name}"

    def _forgettings(self) -> list[Path]:
        return [path for path in self._steps.glob("*-*") if path.name.partition("-")[0].isdecimal()]

    def _next_step(self) -> str:
        return f"{max(map(_number, map(Path, self.steps())), default=0) + 1:04}"


def _number(step: Path) -> int:
    return int(step.name.partition("-")[0])


def _move(source: Path, target: Path) -> None:
    """Rename, and have the rename on the disk before the model that depends on it."""
    target.parent.mkdir(exist_ok=True)
    source.replace(target)
    descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
