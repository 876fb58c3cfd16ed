"""Skeletons, objects and embeddings in, one Activity for each person out, as yet without a posture."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from har_nodes.body import part
from har_nodes.classifier.decision import Decision, DecisionSettings
from har_nodes.classifier.evidence import EvidenceSplitter
from har_nodes.classifier.features.joints import lacking
from har_nodes.classifier.features.tracks import FeatureTrack, FrameContext, continues
from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.records import Activity, Embedding, Evidence, Objects, Point, Skeleton, Skeletons, State

# People who are out of view are remembered for a moment, but no more of them than this.
MAX_ABSENT_PEOPLE = 64
# Without a look, an activity takes one of these: legs alone or a head alone give none.
_NEEDED_PARTS = ("neck", "shoulder")
# The features take every frame, but those within this time at once, which costs no more than one.
_VERDICT_S, _MOST_WAITING = 0.05, 8


@dataclass(eq=False)
class _Person:
    track: FeatureTrack
    activity: Decision
    frame: Skeletons
    verdict: "_Verdict | None" = None
    waiting: list[FrameContext] = field(default_factory=list)


class _Verdict(NamedTuple):
    stamp_s: float
    label: str
    confidence: float
    probabilities: np.ndarray
    evidence: tuple[Evidence, ...]


class Recognizer:
    """`notes` says what the model had to do without in the latest frame that showed someone."""

    def __init__(self, model: Model, settings: DecisionSettings | None = None) -> None:
        self.settings = settings or DecisionSettings()
        self._embeddings: dict[int, Embedding] = {}
        self.use_model(model)

    def use_model(self, model: Model) -> None:
        """The latest looks stay, since the next one at someone who is still is seconds away."""
        self.model = model
        self.notes: tuple[str, ...] = ()
        self._labels = model.labels
        self._reported = np.array([label != BACKGROUND for label in model.activity.labels])
        self._splitter = EvidenceSplitter(model.features, model.activity)
        self._needs = _needed_joints(model.features.joints)
        self._people: dict[int, _Person] = {}
        self._input: tuple = ()

    def reset(self) -> None:
        self._people.clear()
        self._embeddings.clear()

    def remember(self, embedding: Embedding) -> None:
        """Keep the latest look at each person."""
        self._embeddings.pop(embedding.person_id, None)
        self._embeddings[embedding.person_id] = embedding
        if len(self._embeddings) > MAX_ABSENT_PEOPLE:
            del self._embeddings[next(iter(self._embeddings))]

    def update(
        self, skeletons: Skeletons, objects: Objects | None, photo: bool = False
    ) -> tuple[Activity, ...]:
        """A `photo` is answered at once. Raise HarError for a joint set that the model cannot read."""
        if skeletons.skeletons:
            self._check(skeletons)
        known = {key: one for key, one in self._people.items() if continues(one.frame, skeletons)}
        present, answers = {}, []
        for skeleton in skeletons.skeletons:
            person = known.pop(skeleton.id) if skeleton.id in known else self._meet(skeletons, photo)
            present[skeleton.id] = person
            person.frame = skeletons
            context = FrameContext(skeletons, skeleton, objects, self._embeddings.get(skeleton.id))
            answers.append(self._answer(person, context))
        self._people = dict(list(known.items())[-MAX_ABSENT_PEOPLE:]) | present
        return tuple(answers)

    def _meet(self, frame: Skeletons, photo: bool) -> _Person:
        return _Person(FeatureTrack(self.model.features), Decision(self.model.activity, photo), frame)

    def _answer(self, person: _Person, context: FrameContext) -> Activity:
        header, skeleton, verdict = context.frame.header, context.person, person.verdict
        person.waiting.append(context)
        if not (
            verdict
            and verdict.stamp_s < header.stamp_s < verdict.stamp_s + _VERDICT_S
            and len(person.waiting) < _MOST_WAITING
        ):
            verdict = person.verdict = self._judge(person)
        return Activity(
            header,
            State.RECOGNIZED if verdict.label else State.UNKNOWN,
            verdict.label,
            verdict.confidence,
            "",
            skeleton.id,
            self._labels,
            verdict.probabilities,
            skeleton.box_px,
            skeleton.bearing_rad,
            Point(*skeleton.position_m.tolist()),
            skeleton.position_source,
            verdict.evidence,
        )

    def _judge(self, person: _Person) -> _Verdict:
        x, seen = (rows[-1] for rows in person.track.update(person.waiting))
        context, person.waiting = person.waiting[-1], []
        header, head = context.frame.header, self.model.activity
        probabilities = head.probabilities(x)
        has_shoulder = bool(np.dot(self._needs, seen))
        looks = self.model.features.looks
        readable = (
            bool(seen.any()) if looks and looks.freshness(context) else has_shoulder and not head.needs_look
        )
        answer = person.activity.update(header.stamp_s, x, probabilities, self.settings, readable)
        leading = int(probabilities.argmax()) if answer is None else answer
        label, evidence = "" if answer is None else head.labels[answer], self._splitter.evidence(x, leading)
        return _Verdict(
            header.stamp_s, label, person.activity.confidence, probabilities[self._reported], evidence
        )

    def _check(self, frame: Skeletons) -> None:
        features = self.model.features
        has_points = any(len(self._points(skeleton)) for skeleton in frame.skeletons)
        encoder = next(reversed(self._embeddings.values())).network if self._embeddings else ""
        if (given := (frame.joint_names, frame.network, has_points, encoder)) == self._input:
            return
        notes = []
        if absent := lacking(features.joints, frame.joint_names):
            notes.append(f"these skeletons have no {', '.join(absent)}: the model does without")
        if features.network and frame.network != features.network:
            notes.append(f"the model does without appearance, which it knows only from {features.network}")
        if features.looks and encoder not in ("", features.looks.encoder):
            notes.append(f"the model knows only encoder {features.looks.encoder}, so more is UNKNOWN")
        if not has_points:
            wanted = "joints_m, which takes depth" if features.in_meters else "joints_px"
            notes.append(f"the model needs {wanted}: without, every activity is UNKNOWN")
        self.notes, self._input = tuple(notes), given

    def _points(self, skeleton: Skeleton) -> np.ndarray:
        return skeleton.joints_m if self.model.features.in_meters else skeleton.joints_px


def _needed_joints(joints: tuple[str, ...]) -> np.ndarray:
    """Return which of a model's joints are needed. If it has none of those, any will do."""
    needs = np.array([part(joint) in _NEEDED_PARTS for joint in joints])
    return needs | ~needs.any()
