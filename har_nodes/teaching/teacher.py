"""Teach, forget, undo and list. Each is one change of the model and its lessons: whole, or not at all."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from har_nodes import storage
from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import FORMAT_VERSION, STARTER, Model, taught_model_path
from har_nodes.errors import HarError
from har_nodes.teaching.check import answer_shares, refuse_same_words
from har_nodes.teaching.learning import Learner
from har_nodes.teaching.lessons import EVERY_LABEL, SUMS, Lessons, checked_descriptions, checked_label
from har_nodes.teaching.recorder import Tally, refuse_if_short
from har_nodes.teaching.report import Report, refusal
from har_nodes.teaching.study import study
from har_nodes.teaching.sums import Sums
from har_nodes.teaching.tightening import Tightening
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
            if from_none and EVERY_LABEL not in state.lessons.forgotten:
                state.lessons.forget(change, EVERY_LABEL)
            learner, features, seen = (
                Learner(state.base, state.forgotten),
                state.base.features,
                Tally.of(recordings),
            )
            shown = study(features, label, recordings, learner.ordinary)
            if not len(shown.x) and (recordings or not descriptions):
                needs = "depth, which this model needs" if features.in_meters else "joints in pixels"
                raise HarError(f"nobody was seen with {needs}, so nothing was taught")
            if recordings and not seen.photos:
                refuse_if_short(seen.person_s)
            earlier, before = self._in_force(change, state, learner)
            outcome = Tightening(learner, earlier, before, label).outcome(shown, descriptions, self._weights)
            if not outcome.accepted:
                raise HarError(refusal(outcome))
            if descriptions:
                refuse_same_words(outcome.sums, earlier)
            stored = state.lessons.add(change, label, recordings, descriptions)
            outcome.sums.save(stored.folder / SUMS, stored.origin(state.base_id))
            state.save(change, outcome.model)
            return Report.of(outcome, seen, answer_shares(before, shown.x))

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
        elif state.lessons.steps() and not state.solution:
            lines.append(f"{self.path} was made by an earlier release: run `har teach --retrain`")
        return "\n".join(lines)

    @contextmanager
    def _changing(self) -> Iterator[tuple[storage.Change, "_State"]]:
        with storage.changing(self.path) as change:
            yield change, _State(self.path)

    def _retrain(self, change: storage.Change, state: "_State") -> None:
        state.save(change, self._in_force(change, state, Learner(state.base, state.forgotten), anew=True)[1])

    def _in_force(
        self, change: storage.Change, state: "_State", learner: Learner, anew: bool = False
    ) -> tuple[list[Sums], Model]:
        """Return the lessons' sums and their solution. Recordings are read only where the sums do not fit.

        A lesson that was accepted once is tightened for a new base, but never refused.
        """
        lessons, model = list[Sums](), None if anew else state.solution
        for stored in (one for one in state.lessons.taught if one.files()):
            label, origin = stored.label, stored.origin(state.base_id)
            if (sums := Sums.load(stored.folder / SUMS, origin)) is None:
                shown = study(state.base.features, label, stored.recordings(), learner.ordinary)
                texts = stored.descriptions() if state.base.features.looks else []
                if not (len(shown.x) or texts):
                    continue
                sums, model = (
                    Tightening(learner, lessons, None, label, kept=True)
                    .outcome(shown, texts, self._weights)
                    .sums,
                    None,
                )
                sums.save(change.write(state.lessons.folder / stored.name / SUMS), origin)
            lessons.append(sums)
        return lessons, model or learner.solve(lessons)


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

    @property
    def solution(self) -> Model | None:
        """The model file, if it was solved on this base with the steps that are now in force."""
        current = None if self.stale else self._current
        return current if current and current.about.get("solved_on") == self.base_id else None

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

    def save(self, change: storage.Change, model: Model) -> None:
        if self._adopting:
            self.lessons.adopt(change, self._path)
        own_base = "" if self._base_path == STARTER else self.base_id
        about = {
            **self.base.about,
            "taught": self.lessons.steps(),
            "base": own_base,
            "solved_on": self.base_id,
        }
        # The base and the lessons hold all that the statistics would, and a small file is switched to sooner.
        head = replace(model.activity, stored_statistics={})
        replace(model, activity=head, about=about).save(change.write(self._path))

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
