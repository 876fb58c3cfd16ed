"""The paper's t and o: each joint's displacement from the torso, and each object's attribute modalities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from har_nodes.classifier.features.joints import read_joints, sources
from har_nodes.classifier.features.tracks import SMOOTHING_S, FrameContext, Group
from har_nodes.records import HISTOGRAM_BINS, HOG_BINS, MAX_COORDINATE, DetectedObject, EvidenceKind

ATTRIBUTES = ("probability", "color", "shape", "distance")


class PaperFeatures:
    """An unseen joint and an absent object are zeros, told from real zeros by a flag and the probability."""

    kind = "paper"
    network = ""
    looks = None

    def __init__(
        self,
        joints: Sequence[str],
        in_meters: bool,
        objects: Sequence[str],
        attributes: Sequence[str] = ATTRIBUTES,
        smoothing_s: float = SMOOTHING_S,
    ) -> None:
        self.joints, self.in_meters, self.objects = tuple(joints), in_meters, tuple(objects)
        self.attributes, self.smoothing_s = tuple(attributes), smoothing_s
        sizes = {"probability": 1, "color": HISTOGRAM_BINS, "shape": HOG_BINS, "distance": len(joints)}
        self.groups = (
            *(Group(EvidenceKind.JOINT, name, "displacement", 3 + in_meters, (name,)) for name in joints),
            *(Group(EvidenceKind.OBJECT, name, kind, sizes[kind]) for name in objects for kind in attributes),
        )
        self.size = sum(group.size for group in self.groups)
        self._object_size = sum(sizes[attribute] for attribute in attributes)
        self._center = "torso" if sources("torso", joints) else self.joints[0]

    def describer(self) -> PaperFeatures:
        """The paper's features have no history, so one describer serves everyone."""
        return self

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names = ("joints", "in_meters", "objects", "attributes", "smoothing_s")
        return {name: getattr(self, name) for name in names}, {}

    def describe(
        self, steps_s: np.ndarray, contexts: Sequence[FrameContext]
    ) -> tuple[np.ndarray, np.ndarray]:
        people, names = [context.person for context in contexts], contexts[0].frame.joint_names
        points, seen = read_joints(people, names, (*self.joints, self._center), self.in_meters)
        points, center, seen = points[:, :-1], points[:, -1:], seen[:, :-1] & seen[:, -1:]
        t = np.concatenate([points - center, np.ones_like(points[..., :1])], axis=2) * seen[..., None]
        o = np.zeros((len(contexts), len(self.objects), self._object_size))
        for index, context in enumerate(contexts):
            objects = context.fresh_objects
            found = (one for one in (objects.objects if objects else ()) if 0 < one.probability <= 1)
            likeliest = {one.name: one for one in sorted(found, key=lambda one: one.probability)}
            for slot, name in enumerate(self.objects):
                if name in likeliest:
                    o[index, slot] = self._attributes(likeliest[name], points[index], seen[index])
        x = np.concatenate([t.reshape(len(t), -1), o.reshape(len(o), -1)], axis=1)
        return np.where(np.abs(x) < MAX_COORDINATE, x, 0).astype(np.float32), seen

    def _attributes(self, found: DetectedObject, points: np.ndarray, seen: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", over="ignore"):
            place = found.position_m if self.in_meters else (found.box_px[:2] + found.box_px[2:]) / 2
            distances = np.linalg.norm(points - place, axis=1) * seen
        values = {
            "probability": np.array([found.probability]),
            "color": _sized(found.rgb_histogram, HISTOGRAM_BINS),
            "shape": _sized(found.hog, HOG_BINS),
            "distance": distances,
        }
        return np.concatenate([values[attribute] for attribute in self.attributes])


def _sized(values: np.ndarray, size: int) -> np.ndarray:
    return values if len(values) == size else np.zeros(size)
