"""Skeletons and objects in, one Activity for each person out."""

from dataclasses import dataclass

import numpy as np

from har_nodes.body import part
from har_nodes.classifier.decision import Decision, DecisionSettings
from har_nodes.classifier.evidence import EvidenceSplitter
from har_nodes.classifier.features.joints import lacking
from har_nodes.classifier.features.tracks import FeatureTrack, FrameContext, continues
from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.records import Activity, Embedding, Objects, Point, Skeleton, Skeletons, State

# People who are out of view are remembered for a moment, but no more of them than this.
MAX_ABSENT_PEOPLE = 64
_POSTURE_SETTINGS = DecisionSettings(switch_after_s=0.1)
# An activity takes a shoulder, and a posture a hip too: legs alone or a head alone give neither.
_NEEDED_PARTS = (("neck", "shoulder"), ("pelvis", "hip"))


@dataclass(eq=False)
class _Person:
    track: FeatureTrack
    activity: Decision
    posture: Decision | None
    frame: Skeletons


class Recognizer:
    """`notes` says what the model had to do without in the latest frame that showed someone."""

    def __init__(self, model: Model, settings: DecisionSettings | None = None) -> None:
        self.model, self.settings = model, settings or DecisionSettings()
        self.notes: tuple[str, ...] = ()
        self._labels = model.labels
        self._reported = np.array([label != BACKGROUND for label in model.activity.labels])
        self._splitter = EvidenceSplitter(model.features, model.activity)
        self._needs = _needed_joints(model.features.joints)
        self._people: dict[int, _Person] = {}
        self._embeddings: dict[int, Embedding] = {}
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

    def update(self, skeletons: Skeletons, objects: Objects | None) -> tuple[Activity, ...]:
        """Raise HarError for a joint set that the model cannot read."""
        if skeletons.skeletons:
            self._check(skeletons)
        known = {key: one for key, one in self._people.items() if continues(one.frame, skeletons)}
        present, answers = {}, []
        for skeleton in skeletons.skeletons:
            person = known.pop(skeleton.id) if skeleton.id in known else self._meet(skeletons)
            present[skeleton.id] = person
            person.frame = skeletons
            answers.append(self._answer(person, FrameContext(skeletons, skeleton, objects)))
        self._people = dict(list(known.items())[-MAX_ABSENT_PEOPLE:]) | present
        return tuple(answers)

    def _meet(self, frame: Skeletons) -> _Person:
        model = self.model
        posture = Decision(model.posture) if model.posture else None
        return _Person(FeatureTrack(model.features), Decision(model.activity), posture, frame)

    def _answer(self, person: _Person, context: FrameContext) -> Activity:
        (x,), (seen,) = person.track.update([context])
        header, skeleton, head = context.frame.header, context.person, self.model.activity
        probabilities = head.probabilities(x)
        has_shoulder, has_hip = np.dot(self._needs, seen).tolist()
        allowed = probabilities if has_shoulder else None
        answer = person.activity.update(header.stamp_s, x, allowed, self.settings)
        leading = int(probabilities.argmax()) if answer is None else answer
        return Activity(
            header,
            State.UNKNOWN if answer is None else State.RECOGNIZED,
            "" if answer is None else head.labels[answer],
            0.0 if answer is None else float(probabilities[answer]),
            self._posture(person, header.stamp_s, x, has_shoulder and has_hip),
            skeleton.id,
            self._labels,
            probabilities[self._reported],
            skeleton.box_px,
            skeleton.bearing_rad,
            Point(*skeleton.position_m.tolist()),
            skeleton.position_source,
            self._splitter.evidence(x, leading),
        )

    def _posture(self, person: _Person, stamp_s: float, x: np.ndarray, readable: bool) -> str:
        head = self.model.posture
        if head is None or person.posture is None:
            return ""
        probabilities = head.probabilities(x) if readable else None
        answer = person.posture.update(stamp_s, x, probabilities, _POSTURE_SETTINGS)
        return "" if answer is None else head.labels[answer]

    def _check(self, frame: Skeletons) -> None:
        features = self.model.features
        has_points = any(len(self._points(skeleton)) for skeleton in frame.skeletons)
        if (frame.joint_names, frame.network, has_points) == self._input:
            return
        notes = []
        if absent := lacking(features.joints, frame.joint_names):
            notes.append(f"these skeletons have no {', '.join(absent)}: the model does without")
        if features.network and frame.network != features.network:
            notes.append(f"the model does without appearance, which it knows only from {features.network}")
        if not has_points:
            wanted = "joints_m, which takes depth" if features.in_meters else "joints_px"
            notes.append(f"the model needs {wanted}: without, every activity is UNKNOWN")
        self.notes, self._input = tuple(notes), (frame.joint_names, frame.network, has_points)

    def _points(self, skeleton: Skeleton) -> np.ndarray:
        return skeleton.joints_m if self.model.features.in_meters else skeleton.joints_px


def _needed_joints(joints: tuple[str, ...]) -> np.ndarray:
    """Return (lists, joints): which of a model's joints satisfy each list. Lacking one, any will do."""
    needs = np.array([[part(joint) in parts for joint in joints] for parts in _NEEDED_PARTS])
    return needs | ~needs.any(axis=1, keepdims=True)
