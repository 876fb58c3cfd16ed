"""Teach, forget, undo and list. Each is one change of the model and its lessons: whole, or not at all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import FORMAT_VERSION, STARTER, Model, taught_model_path
from har_nodes.errors import HarError
from har_nodes.teaching.learning import Lesson, answer_shares, learn, study
from har_nodes.teaching.lessons import EVERY_LABEL, Lessons, checked_descriptions, checked_label
from har_nodes.teaching.recorder import Tally
from har_nodes.teaching.report import Report
from har_nodes.training.cache import Seen


class Teacher:
    """A model file that is not there yet begins as the starter. `weights` is for the encoder's text side."""

    def __init__(self, model_path: Path | None = None, weights: Path | None = None) -> None:
        self.path, self._weights = model_path or taught_model_path(), weights
        if self.path.resolve() == STARTER.resolve():
            raise HarError(
                "the bundled starter is never changed: name a new file, which begins as the starter"
            )

    def teach(
        self,
        label: str,
        recordings: Sequence[Sequence[Seen]] = (),
        from_none: bool = False,
        descriptions: Sequence[str] = (),
    ) -> Report:
        label, descriptions = checked_label(label), checked_descriptions(descriptions)
        with self._changing() as (change, state):
            features = state.base.features
            lesson = study(features, label, recordings)
            if not len(lesson.x):
                needs = (
                    "with depth, which this model needs" if features.in_meters else "with joints in pixels"
                )
                raise HarError(f"nobody was seen {needs}, so nothing was taught")
            others = self._studied(state)
            before = answer_shares(learn(state.base, others, state.forgotten), lesson.x)
            if from_none and EVERY_LABEL not in state.lessons.forgotten:
                state.lessons.forget(change, EVERY_LABEL)
            state.lessons.add(change, label, recordings, descriptions)
            state.save(change, head := learn(state.base, [*others, lesson], state.forgotten))
            taken = {}
            for name in sorted({one.label for one in others} - {label}):
                theirs = np.concatenate([one.x for one in others if one.label == name])
                taken[name] = answer_shares(head, theirs).get(label, 0.0)
            return Report(
                label, Tally.of(recordings), features.objects, before, answer_shares(head, lesson.x), taken
            )

    def forget(self, label: str) -> str:
        label = checked_label(label)
        with self._changing() as (change, state):
            if label not in (known := state.origins()):
                raise HarError(f"there is no activity {label}; there are: {', '.join(known) or 'none'}")
            state.lessons.forget(change, label)
            self._retrain(change, state)
        return f"Forgot {label}."

    def undo(self) -> str:
        with self._changing() as (change, state):
            step = state.lessons.undo(change)
            self._retrain(change, state)
        return f"Took back {step}."

    def retrain(self) -> str:
        with self._changing() as (change, state):
            self._retrain(change, state)
        return f"Trained {self.path} again from its lessons."

    def listing(self) -> str:
        with self._changing() as (_, state):
            origins = state.origins()
        width = max(map(len, origins), default=0)
        lines = [f"{label:<{width}}  {origin}" for label, origin in origins.items()] or ["No activities."]
        if state.stale:
            lines.append(f"{self.path} is older than its lessons: run `har teach --retrain`")
        return "\n".join(lines)

    @contextmanager
    def _changing(self) -> Iterator[tuple[storage.Change, "_State"]]:
        with storage.changing(self.path) as change:
            yield change, _State(self.path)

    def _studied(self, state: "_State") -> list[Lesson]:
        stored = (one for one in state.lessons.taught if one.files())
        lessons = (study(state.base.features, one.label, one.recordings()) for one in stored)
        return [lesson for lesson in lessons if len(lesson.x)]

    def _retrain(self, change: storage.Change, state: "_State") -> None:
        state.save(change, learn(state.base, self._studied(state), state.forgotten))


class _State:
    """A model file, its lessons, and the base model that they add to. It holds only under the lock."""

    def __init__(self, path: Path) -> None:
        self._path, self.lessons = path, Lessons(path)
        self._current = self._read_current()
        self._adopting = self._current is not None and "taught" not in self._current.about
        kept = self.lessons.base_path
        self._base_path = path if self._adopting else kept if kept.exists() else STARTER
        self.base = self._current if self._current and self._adopting else Model.load(self._base_path)
        self.base_id = storage.sha256(self._base_path)[:16]
        if self._current and not self._adopting:
            self._refuse_if_taught_elsewhere(self._current)

    @property
    def forgotten(self) -> set[str]:
        forgotten = self.lessons.forgotten
        return set(self.base.labels) if EVERY_LABEL in forgotten else forgotten - {BACKGROUND}

    @property
    def stale(self) -> bool:
        return (self._current.about.get("taught", []) if self._current else []) != self.lessons.steps()

    def origins(self) -> dict[str, str]:
        """Say for each activity where it comes from."""
        counts = Counter(lesson.label for lesson in self.lessons.taught)
        source = "starter" if self._base_path == STARTER else "base model"
        origins = {
            label: [source] for label in self.base.labels if label in counts or label not in self.forgotten
        }
        for label, count in counts.items():
            texts = (text for one in self.lessons.taught if one.label == label for text in one.descriptions())
            described = ", ".join(f'"{text}"' for text in dict.fromkeys(texts))
            lessons = f"{count} lesson{'s' * (count > 1)}"
            origins.setdefault(label, []).append(f"{lessons}: {described}" if described else lessons)
        return {label: " and ".join(parts) for label, parts in sorted(origins.items())}

    def save(self, change: storage.Change, head: Head) -> None:
        if self._adopting:
            self.lessons.adopt(change, self._path)
        own_base = "" if self._base_path == STARTER else self.base_id
        about = {**self.base.about, "taught": self.lessons.steps(), "base": own_base}
        # The base and the lessons hold all that the statistics would, and a small file is switched to sooner.
        model = replace(self.base, activity=replace(head, stored_statistics={}), about=about)
        model.save(change.write(self._path))

    def _read_current(self) -> Model | None:
        if not self._path.exists():
            return None
        try:
            return Model.load(self._path)
        except HarError:
            # The lessons make a damaged model anew, but not another kind of file or a later format.
            facts = storage.stored_facts(self._path)
            is_other = facts.get("kind", "model") != "model" or facts.get("version", 0) > FORMAT_VERSION
            if is_other or not self.lessons.steps():
                raise
            return None

    def _refuse_if_taught_elsewhere(self, model: Model) -> None:
        """Making it anew from what is here would drop what it knows."""
        lacking = [f"its lessons of {label}" for label in self.lessons.lacking(model.about["taught"])]
        if "base" in model.about:
            base_is_here = model.about["base"] == ("" if self._base_path == STARTER else self.base_id)
        else:  # Format 1 did not name its base, but only the starter had postures.
            base_is_here = model.posture is not None or self._base_path != STARTER
        if not base_is_here:
            lacking.append("the model that it was made from")
        if model.about["taught"] and not self.lessons.steps() and not lacking:
            lacking.append("what it was told to forget")
        if lacking:
            raise HarError(
                f"{self._path} was taught elsewhere, and {self.lessons.folder.name} lacks {lacking[0]}: copy "
                "that folder with it, or move the model away to go on without what it knows"
            )
