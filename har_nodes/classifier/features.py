"""The default t and o: pose and its motion by joint and limb, objects by their use, and appearance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from har_nodes.classifier.body import Body, Link, choose_links, part
from har_nodes.classifier.history import History
from har_nodes.classifier.joints import joint_name, read_joints, sources
from har_nodes.classifier.object_use import CUES, object_cues
from har_nodes.classifier.tracks import Group, Sighting
from har_nodes.records import EvidenceKind, Objects

POSE_MEMORIES_S = (0.1, 0.5, 2.0)
OBJECT_MEMORIES_S = (0.3, 3.0)


class DefaultFeatures:
    kind = "default"

    def __init__(
        self,
        links,
        in_meters,
        objects,
        network,
        groups,
        projection,
        offsets,
        appearance_mean,
        smoothing_s=0.4,
    ):
        self.body = Body([Link(*link) for link in links])
        self.joints, self.in_meters, self.objects, self.network = (
            self.body.joints,
            in_meters,
            tuple(objects),
            network,
        )
        self.groups = tuple(
            Group(EvidenceKind(kind), name, attribute, size, tuple(joints))
            for kind, name, attribute, size, joints in groups
        )
        self.size = sum(group.size for group in self.groups)
        self.projection, self.offsets, self.appearance_mean = projection, offsets, appearance_mean
        self.smoothing_s = smoothing_s
        self.slots = {name: index for index, name in enumerate(objects)}
        origins, signs = self.body.mirror(2 + in_meters)
        width = signs.shape[1]
        index = (origins[:, None] * width + np.arange(width)).ravel()
        self.mirror_index = np.concatenate(
            [index + k * index.size for k in range(5)] + [5 * index.size + origins]
        )
        self.mirror_signs = np.r_[np.tile(signs.ravel(), 3), np.ones(2 * index.size + len(origins))].astype(
            np.float32
        )

    def describer(self) -> _Describer:
        return _Describer(self)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        facts = dict(
            links=self.body.links,
            in_meters=self.in_meters,
            objects=self.objects,
            network=self.network,
            groups=self.groups,
            smoothing_s=self.smoothing_s,
        )
        return facts, dict(
            projection=self.projection, offsets=self.offsets, appearance_mean=self.appearance_mean
        )


def default_features(tracker_names, in_meters, objects, network="", appearance_mean=np.zeros(0, np.float32)):
    links = choose_links(tracker_names)
    names = [joint_name(name) for name in tracker_names]
    width = 3 + in_meters
    link_of = np.r_[np.tile(np.repeat(np.arange(len(links)), width), 5), np.arange(len(links))]
    gains = np.r_[np.repeat([3, 6, 4, 12, 12], len(links) * width), np.full(len(links), 0.5)]
    limbs = {
        "arm": (
            256,
            lambda link: part(link.end) in ("elbow", "wrist", "hand") and link.end.startswith("left"),
        ),
        "arms": (256, lambda link: part(link.end) not in ("knee", "ankle", "foot", "hip")),
        "legs": (128, lambda link: part(link.end) in ("knee", "ankle", "neck", "hip")),
    }
    for name in dict.fromkeys(part(link.end) for link in links):
        limbs[name] = (
            16,
            lambda link, name=name: part(link.end) == name and not link.end.startswith("right"),
        )
    random = np.random.default_rng(0)
    groups, columns = [], []
    for name, (size, takes) in limbs.items():
        chosen = np.array([takes(link) for link in links])
        if chosen.any():
            rows = chosen[link_of] * gains
            columns.append(
                random.normal(size=(len(rows), size)) * rows[:, None] / np.sqrt(chosen.sum() * width)
            )
            parts = {part(link.end) for link in links if takes(link)}
            joints = {
                source for link in links if part(link.end) in parts for source in sources(link.end, names)
            }
            groups.append(Group(EvidenceKind.JOINT, name, "pose", size, tuple(sorted(joints))))
    projection = np.hstack(columns).astype(np.float32)
    groups += [
        Group(EvidenceKind.OBJECT, name, "use", len(CUES) * len(OBJECT_MEMORIES_S)) for name in objects
    ]
    if len(appearance_mean):
        groups.append(Group(EvidenceKind.OBJECT, "appearance", "appearance", len(appearance_mean)))
    offsets = random.normal(size=projection.shape[1]).astype(np.float32) * 0.5
    return DefaultFeatures(links, in_meters, objects, network, groups, projection, offsets, appearance_mean)


class _Describer:
    def __init__(self, features: DefaultFeatures) -> None:
        self.features = features
        self.pose = History(POSE_MEMORIES_S, len(features.body.links) * (2 * (3 + features.in_meters) + 1))
        self.use = History(OBJECT_MEMORIES_S, len(features.objects) * len(CUES))
        self.objects: Objects | None = None
        self.cues = np.zeros(len(features.objects) * len(CUES))

    def describe(self, steps_s: np.ndarray, sightings: Sequence[Sighting]) -> tuple[np.ndarray, np.ndarray]:
        features, count = self.features, len(sightings)
        people = [sighting.person for sighting in sightings]
        points, seen = read_joints(
            people, sightings[0].frame.joint_names, features.joints, features.in_meters
        )
        values, linked, _ = features.body.vectors(points, seen)
        width = values.shape[2]
        sums = self.pose.update(
            steps_s, np.concatenate([values, values**2, linked[..., None]], axis=2).reshape(count, -1)
        )
        sums = sums.reshape(count, 3, -1, 2 * width + 1)
        moments = sums[..., :-1] / (sums[..., -1:] + 1e-9)
        means, shown = moments[..., :width], sums[:, :1, :, -1:]
        spreads = np.sqrt(np.maximum(moments[:, 1:, :, width:] - means[:, 1:] ** 2, 0))
        cues = np.concatenate([means[:, :1], means[:, :1] - means[:, 1:], spreads], axis=1) * shown
        cues = np.concatenate([cues.reshape(count, -1), shown.reshape(count, -1)], axis=1, dtype=np.float32)
        views = np.concatenate([cues, cues[:, features.mirror_index] * features.mirror_signs])
        hidden = np.maximum(views @ features.projection + features.offsets, 0)
        use = np.empty((count, len(self.cues)))
        looks = np.zeros((count, len(features.appearance_mean)))
        for index, sighting in enumerate(sightings):
            if (objects := sighting.fresh_objects) is not self.objects:
                self.objects = objects
                self.cues = object_cues(
                    sighting._replace(objects=objects), features.slots, features.body
                ).ravel()
            use[index] = self.cues
            look = sighting.person.appearance
            if (
                sighting.frame.network == features.network
                and len(look) == looks.shape[1]
                and np.isfinite(look).all()
            ):
                looks[index] = look - features.appearance_mean
        use = self.use.update(steps_s, use).reshape(count, 2, len(features.objects), len(CUES))
        use[:, 1] -= use[:, 0]
        use = use.transpose(0, 2, 1, 3).reshape(count, -1)
        return np.concatenate([hidden[:count] + hidden[count:], use, looks], axis=1, dtype=np.float32), seen
