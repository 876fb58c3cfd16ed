"""The default t and o: pose and motion by joint and limb, objects by their use, and what networks add.

The constructor's arguments are what a model file stores. `layout` chooses them for a new model.
Only models of format 1 have `scene`, the detector's scores for the whole frame.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from har_nodes.body import Link
from har_nodes.classifier.features.gestures import GESTURE_JOINTS, GESTURES, Gestures
from har_nodes.classifier.features.history import History
from har_nodes.classifier.features.joints import read_joints
from har_nodes.classifier.features.links import Links
from har_nodes.classifier.features.looks import LookMemory, Looks
from har_nodes.classifier.features.object_use import CUES, object_cues, scene_cues
from har_nodes.classifier.features.pose_cues import PoseCues, cue_shape
from har_nodes.classifier.features.tracks import FrameContext, Group
from har_nodes.records import MAX_COORDINATE, EvidenceKind, Objects, Skeletons

_FACTS = ("links", "in_meters", "objects", "scene", "network", "groups", "encoder", "phrases")
_TIMES = ("pose_memories_s", "object_memories_s", "smoothing_s")
_ARRAYS = ("taps", "gains", "phases", "scene_mean", "appearance_mean", "embedding_mean", "phrase_vectors")
NOTHING = np.zeros(0, np.float32)


class DefaultFeatures:
    """Each pose feature is cos(gains · cues[taps] + phase), summed over the body and its mirror image.

    `taps` and `gains` are (cues per feature, 2 K): K features of the body, then K of the mirror image.
    With an `encoder`, gestures follow the pose, and the columns of `looks` come last.
    """

    kind = "default"

    def __init__(
        self,
        *,
        links: Sequence[Sequence[Any]],
        in_meters: bool,
        objects: Sequence[str],
        scene: Sequence[str],
        network: str,
        groups: Sequence[Sequence[Any]],
        pose_memories_s: Sequence[float],
        object_memories_s: Sequence[float],
        smoothing_s: float,
        taps: np.ndarray,
        gains: np.ndarray,
        phases: np.ndarray,
        scene_mean: np.ndarray,
        appearance_mean: np.ndarray,
        encoder: str = "",
        phrases: Sequence[str] = (),
        embedding_mean: np.ndarray = NOTHING,
        phrase_vectors: np.ndarray = NOTHING,
    ) -> None:
        self.links = tuple(Link(*link) for link in links)
        self.body = Links(self.links)
        self.joints, self.in_meters, self.network = self.body.joints, in_meters, network
        self.objects, self.scene = tuple(objects), tuple(scene)
        self.groups = tuple(
            Group(EvidenceKind(kind), name, attribute, size, tuple(joints))
            for kind, name, attribute, size, joints in groups
        )
        self.size = sum(group.size for group in self.groups)
        self.pose_memories_s, self.object_memories_s = pose_memories_s, object_memories_s
        self.smoothing_s = smoothing_s
        self.taps, self.gains, self.phases = taps, gains, phases
        self.scene_mean, self.appearance_mean = scene_mean, appearance_mean
        self.encoder, self.phrases = encoder, tuple(phrases)
        self.embedding_mean, self.phrase_vectors = embedding_mean, phrase_vectors
        self.looks = Looks(encoder, embedding_mean, self.phrases, phrase_vectors) if encoder else None
        if encoder and phrase_vectors.shape != (len(phrases), len(embedding_mean)):
            raise ValueError("its phrases do not fit its embedding")
        of_looks = len(GESTURES) + self.looks.size if self.looks else 0
        uses = len(objects) * len(CUES) * len(object_memories_s)
        if self.size != len(phases) // 2 + uses + len(scene) + len(appearance_mean) + of_looks:
            raise ValueError("its groups do not add up to its features")
        cues = np.prod(cue_shape(len(links), in_meters, len(pose_memories_s))) + len(links)
        if not (
            taps.shape == gains.shape == (len(taps), len(phases)) and 0 <= taps.min() <= taps.max() < cues
        ):
            raise ValueError("its expansion does not fit its joints")

    def look_columns(self, vectors: np.ndarray, at_face: np.ndarray | float = 0.0) -> np.ndarray:
        """Return rows (N, d) that hold nothing but a fresh look, for unit embeddings (N, E)."""
        rows, ones = np.zeros((len(vectors), self.size), np.float32), np.ones(len(vectors))
        if looks := self.looks:
            rows[:, -looks.size :] = looks.columns(looks.read(vectors), ones, at_face * ones)
        return rows

    def describer(self) -> _Describer:
        return _Describer(self)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        facts = {name: getattr(self, name) for name in (*_FACTS, *_TIMES)}
        return facts, {name: getattr(self, name) for name in _ARRAYS}


class _Describer:
    def __init__(self, features: DefaultFeatures) -> None:
        self._features = features
        self._pose = PoseCues(features.body, features.in_meters, features.pose_memories_s)
        self._use = History(features.object_memories_s, len(features.objects) * len(CUES), np.float32)
        self._slots = {name: index for index, name in enumerate(features.objects)}
        self._objects: Objects | None = None
        self._cues = np.zeros(len(features.objects) * len(CUES))
        self._scene = np.zeros(len(features.scene))
        self._gestures, self._memory = Gestures(), LookMemory(features.looks) if features.looks else None

    def describe(
        self, steps_s: np.ndarray, contexts: Sequence[FrameContext]
    ) -> tuple[np.ndarray, np.ndarray]:
        features = self._features
        people, names = [context.person for context in contexts], contexts[0].frame.joint_names
        joints = features.joints + (GESTURE_JOINTS if self._memory else ())
        points, all_seen = read_joints(people, names, joints, features.in_meters)
        own = len(features.joints)
        seen = all_seen[:, :own]
        cues, sizes = self._pose.update(steps_s, points[:, :own], seen)
        angles = np.einsum("ntk,tk->nk", cues.take(features.taps, axis=1), features.gains)
        waves, half = np.cos(angles + features.phases), len(features.phases) // 2
        parts = [waves[:, :half] + waves[:, half:]]
        if self._memory:
            gestures = self._of_hands(
                steps_s, contexts[0].frame, points[:, own:, :2], all_seen[:, own:], sizes
            )
            parts.append(gestures)
        if features.objects or features.scene:
            parts += self._of_objects(steps_s, contexts)
        if features.network:
            parts.append(self._appearance(contexts))
        if self._memory:
            parts.append(self._memory.update(contexts, gestures[:, 0], gestures[:, -1]))
        return np.concatenate(parts, axis=1), seen

    def _of_hands(
        self, steps_s: np.ndarray, frame: Skeletons, points: np.ndarray, seen: np.ndarray, sizes: np.ndarray
    ) -> np.ndarray:
        """The pose network guesses at hands below the picture's edge."""
        if frame.image_height and not self._features.in_meters:
            seen = seen & (points[..., 1] < frame.image_height)
        return self._gestures.update(
            steps_s, points / (sizes[:, None, None] + 1e-12), seen & (sizes > 0)[:, None]
        )

    def _of_objects(self, steps_s: np.ndarray, contexts: Sequence[FrameContext]) -> list[np.ndarray]:
        """Objects meet the body once, when they arrive: later the camera may have moved under their boxes."""
        features, count = self._features, len(contexts)
        cues = np.empty((count, len(self._cues)), np.float32)
        scenes = np.empty((count, len(self._scene)), np.float32)
        for index, context in enumerate(contexts):
            if (objects := context.fresh_objects) is not self._objects:
                self._objects = objects
                self._cues = object_cues(context, self._slots, features.body).ravel()
                scene = scene_cues(objects, features.scene)
                self._scene = np.zeros(len(features.scene)) if scene is None else scene - features.scene_mean
            cues[index], scenes[index] = self._cues, self._scene
        means = self._use.update(steps_s, cues)
        means[:, 1:] -= means[:, :1]
        return [means.transpose(0, 2, 1).reshape(count, -1), scenes]

    def _appearance(self, contexts: Sequence[FrameContext]) -> np.ndarray:
        """One that is missing, or from another network, counts as the training mean."""
        network, mean = self._features.network, self._features.appearance_mean
        looks = np.zeros((len(contexts), len(mean)), np.float32)
        for index, (frame, person, *_) in enumerate(contexts):
            look = person.appearance
            if frame.network == network and len(look) == len(mean) and np.abs(look).max() < MAX_COORDINATE:
                looks[index] = look - mean
        return looks
