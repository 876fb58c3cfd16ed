"""The same pose as it might also have been seen, so that a model does not learn one view or one source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from har_nodes.classifier.features import looks
from har_nodes.classifier.features.tracks import Features, columns_of
from har_nodes.records import Embedding, EvidenceKind, Objects, Skeleton, Skeletons

_LEG_PARTS = ("knee", "ankle", "foot")


def without(features: Features, x: np.ndarray, objects: bool = False, appearance: bool = False) -> np.ndarray:
    """Return the rows x (N, d) as they are when no objects arrive, or no appearance and no looks."""
    of_image = columns_of(features, "appearance", "scene", *looks.ATTRIBUTES)
    of_objects = np.repeat(
        [group.kind == EvidenceKind.OBJECT for group in features.groups],
        [group.size for group in features.groups],
    )
    dropped = np.where(of_image, appearance, of_objects & objects)
    return np.where(dropped, columns_of(features, looks.AGE), x)


def augmented(
    observations: Sequence[Skeletons | Objects | Embedding], rng: np.random.Generator, flicker: float = 0.0
) -> list[Skeletons | Objects | Embedding]:
    """Return a recording from a slightly other angle, of another build, and sometimes without the legs.

    `flicker` moves each joint anew in each frame, by that share of the body's extent.
    """
    tilt = rng.normal(0, 0.06)
    view = np.array([[np.exp(rng.normal(0, 0.15)), tilt], [rng.normal(0, 0.08) - tilt, 1]], np.float32)
    legs_hidden = rng.random() < 0.2
    builds: dict[int, np.ndarray] = {}

    def box(box_px: np.ndarray) -> np.ndarray:
        center, half = (box_px[:2] + box_px[2:]) / 2 @ view, (box_px[2:] - box_px[:2]) / 2 * view.diagonal()
        return np.concatenate([center - half, center + half])

    def person(one: Skeleton, names: Sequence[str]) -> Skeleton:
        if not len(one.joints_px):
            return one
        if len(names) not in builds:
            builds[len(names)] = rng.normal(0, 0.008, one.joints_px.shape)
        extent_px = np.nan_to_num(np.hypot(*(one.box_px[2:] - one.box_px[:2])))
        shifts = builds[len(names)] + rng.normal(0, flicker, one.joints_px.shape)
        hidden = [legs_hidden and name.lower().endswith(_LEG_PARTS) for name in names]
        return replace(
            one,
            box_px=box(one.box_px),
            joints_px=(one.joints_px @ view + extent_px * shifts).astype(np.float32),
            joint_confidences=np.where(hidden, 0, one.joint_confidences),
        )

    return [
        replace(record, objects=tuple(replace(one, box_px=box(one.box_px)) for one in record.objects))
        if isinstance(record, Objects)
        else replace(record, skeletons=tuple(person(one, record.joint_names) for one in record.skeletons))
        if isinstance(record, Skeletons)
        else record
        for record in observations
    ]
