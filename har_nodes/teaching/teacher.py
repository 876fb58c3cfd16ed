"""Teach, forget, undo and list. The lessons are what counts: the model file is made from them, last."""

import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import STARTER, Model, taught_model_path
from har_nodes.errors import HarError
from har_nodes.recordings.clips import Clip
from har_nodes.recordings.jsonl import read_jsonl
from har_nodes.records import Objects, Skeletons
from har_nodes.teaching.learning import Lesson, answer_shares, learn, study
from har_nodes.teaching.lessons import EVERY_LABEL, Lessons, checked_label
from har_nodes.teaching.recorder import Tally
from har_nodes.teaching.report import Report
from har_nodes.training.cache import Seen
from har_nodes.training.rows import clip_rows


class Teacher:
    """For one command. A model file that is not there yet begins as the starter."""

    def __init__(self, model_path: Path | None = None) -> None:
        self.path = model_path or taught_model_path()
        if self.path.resolve() == STARTER.resolve():
            raise HarError(
                "the bundled starter is never changed: name a new file, which begins as the starter"
            )
        self._lessons = Lessons(self.path)
        self._current = self._read_current()
        self._adopting = self._current is not None and not self._made_here(self._current)
        if self._current and self._adopting:
            self._base = self._current
        else:
            self._base = Model.load(self._lessons.base_path if self._lessons.base_path.exists() else STARTER)
        if not self._base.activity.stored_statistics:
            raise HarError(
                f"{self.path} was taught elsewhere: copy its {self._lessons.folder.name} beside it"
            )
        self._studied: dict[tuple[Path, int], Lesson] = {}

    @property
    def labels(self) -> tuple[str, ...]:
        return (self._current or self._base).labels

    def prepare(self) -> list[Lesson]:
        """Read the earlier lessons. Call it ahead of `teach`, and the wait after a recording stays short."""
        for folder in (folders := self._lessons.taught()):
            if _key(folder) not in self._studied and (files := sorted(folder.glob("[!.]*.jsonl*"))):
                recordings = [list(read_jsonl(file, (Skeletons, Objects))) for file in files]
                self._studied[_key(folder)] = study(self._base.features, folder.parent.name, recordings)
        lessons = (self._studied.get(_key(folder)) for folder in folders)
        return [lesson for lesson in lessons if lesson and len(lesson.x)]

    def teach(self, label: str, recordings: Sequence[Sequence[Seen]], from_none: bool = False) -> Report:
        label, features = checked_label(label), self._base.features
        lesson = study(features, label, recordings)
        if not len(lesson.x):
            needs = "with depth, which this model needs" if features.in_meters else "with joints in pixels"
            raise HarError(f"nobody was seen {needs}, so nothing was taught")
        # After an upgrade, the model on the disk may have other features than the base.
        earlier = self._current or self._base
        x = np.concatenate([clip_rows(earlier.features, Clip("", label, one)).x for one in recordings])
        before = answer_shares(earlier.activity, x)
        with self._lessons.locked():
            self._adopt()
            others = self.prepare()
            if from_none and EVERY_LABEL not in self._lessons.forgotten():
                self._lessons.forget(EVERY_LABEL)
            self._studied[_key(self._lessons.add(label, recordings))] = lesson
            head = self._retrain()
        taken = {}
        for name in sorted({one.label for one in others} - {label}):
            theirs = np.concatenate([one.x for one in others if one.label == name])
            taken[name] = answer_shares(head, theirs).get(label, 0.0)
        return Report(
            label, Tally.of(recordings), features.objects, before, answer_shares(head, lesson.x), taken
        )

    def forget(self, label: str) -> str:
        label = checked_label(label)
        if label not in (known := self._origins()):
            raise HarError(f"there is no activity {label}; there are: {', '.join(known) or 'none'}")
        with self._lessons.locked():
            self._adopt()
            self._lessons.forget(label)
            self._retrain()
        return f"Forgot {label}."

    def undo(self) -> str:
        with self._lessons.locked():
            step = self._lessons.undo()
            self._adopt()
            self._retrain()
        return f"Took back {step}."

    def retrain(self) -> str:
        with self._lessons.locked():
            self._adopt()
            self._retrain()
        return f"Trained {self.path} again from its lessons."

    def listing(self) -> str:
        origins = self._origins()
        width = max(map(len, origins), default=0)
        lines = [f"{label:<{width}}  {origin}" for label, origin in origins.items()] or ["No activities."]
        if self._stale():
            lines.append(f"{self.path} is older than its lessons: run `har teach --retrain`")
        return "\n".join(lines)

    def _origins(self) -> dict[str, str]:
        counts = Counter(folder.parent.name for folder in self._lessons.taught())
        source = "base model" if self._adopting or self._lessons.base_path.exists() else "starter"
        origins = {
            label: [source]
            for label in self._base.labels
            if label in counts or label not in self._forgotten()
        }
        for label, count in counts.items():
            origins.setdefault(label, []).append(f"{count} lesson{'s' * (count > 1)}")
        return {label: " and ".join(parts) for label, parts in sorted(origins.items())}

    def _forgotten(self) -> set[str]:
        forgotten = self._lessons.forgotten()
        return set(self._base.labels) if EVERY_LABEL in forgotten else forgotten - {BACKGROUND}

    def _stale(self) -> bool:
        return (self._current.about.get("taught", []) if self._current else []) != self._lessons.steps()

    def _read_current(self) -> Model | None:
        if self._lessons.steps():
            with suppress(HarError):  # The lessons make a damaged model anew.
                return Model.load(self.path)
            return None
        return Model.load(self.path) if self.path.exists() else None

    def _made_here(self, model: Model) -> bool:
        return "taught" in model.about and self._lessons.folder.is_dir()

    def _adopt(self) -> None:
        """Keep a model that `har train` wrote, before teaching first replaces it."""
        if self._adopting:
            with storage.replacing(self._lessons.base_path) as scratch:
                shutil.copyfile(self.path, scratch)
            self._adopting = False

    def _retrain(self) -> Head:
        # The base and the lessons hold all that the statistics would, and a small file is switched to sooner.
        head = replace(learn(self._base, self.prepare(), self._forgotten()), stored_statistics={})
        self._current = replace(
            self._base, activity=head, about={**self._base.about, "taught": self._lessons.steps()}
        )
        self._current.save(self.path)
        return head


def _key(folder: Path) -> tuple[Path, int]:
    return folder, folder.stat().st_mtime_ns
