"""The default features of a new model: its groups, and the fixed random expansion of each joint and limb."""

from collections.abc import Iterator, Sequence

import numpy as np

from har_nodes.body import SIDES, Link, joint_name, other_side, part
from har_nodes.classifier.features.default import NOTHING, DefaultFeatures
from har_nodes.classifier.features.gestures import GESTURES
from har_nodes.classifier.features.joints import sources
from har_nodes.classifier.features.links import Links, choose_links
from har_nodes.classifier.features.looks import Looks
from har_nodes.classifier.features.object_use import CUES
from har_nodes.classifier.features.pose_cues import cue_shape
from har_nodes.classifier.features.tracks import SMOOTHING_S, Group
from har_nodes.records import EvidenceKind

POSE_MEMORIES_S = (0.1, 0.3, 1.5)
OBJECT_MEMORIES_S = (0.3, 8.0)
# Radians per unit of each kind of pose cue, and of a link's flag.
CUE_GAINS, FLAG_GAIN = (3.5, 3.5, 2.7, 3.3, 3.3, 3.3), 0.5
CUES_PER_FEATURE = 8
ARM_SIZE, UPPER_BODY_SIZE, LEGS_SIZE, JOINT_SIZE = 480, 256, 160, 10
_LEG_PARTS = ("hip", "knee", "ankle", "foot")


def default_features(
    tracker_names: Sequence[str],
    in_meters: bool,
    objects: Sequence[str] = (),
    appearance: tuple[str, np.ndarray] = ("", NOTHING),
    looks: Looks | None = None,
    legs_size: int = LEGS_SIZE,
    smoothing_s: float = SMOOTHING_S,
) -> DefaultFeatures:
    """`appearance` is a pose network's id, and the mean in training of what it gives."""
    links, names = choose_links(tracker_names), [joint_name(name) for name in tracker_names]
    shape = cue_shape(len(links), in_meters, len(POSE_MEMORIES_S))
    kind_of, link_of, _ = np.indices(shape).reshape(3, -1)
    link_of = np.r_[link_of, np.arange(len(links))]
    cue_gains = np.r_[np.array(CUE_GAINS)[kind_of], np.full(len(links), FLAG_GAIN)]
    # The legacy generator's stream is the same in every NumPy.
    random = np.random.RandomState(0)
    groups, drawn = [], []
    for name, size, members in _limbs(links, legs_size):
        choices = np.flatnonzero(np.isin(link_of, members))
        drawn.append(random.choice(choices, (CUES_PER_FEATURE, size)))
        ends = [joint for index in members for joint in (links[index].end, other_side(links[index].end))]
        joints = tuple(sorted({source for joint in ends for source in sources(joint, names)}))
        groups.append(Group(EvidenceKind.JOINT, name, "pose", size, joints))
    taps = np.hstack(drawn)
    gains = random.normal(size=taps.shape) * cue_gains[taps] * (6 / CUES_PER_FEATURE) ** 0.5
    phases = random.uniform(0, 2 * np.pi, taps.shape[1])
    origins, signs = _mirror(links, shape)

    if looks:
        wrists = tuple(source for side in SIDES for source in sources(f"{side}_wrist", names))
        groups += [Group(EvidenceKind.JOINT, name, "gesture", 1, wrists) for name in GESTURES]
    groups += [
        Group(EvidenceKind.OBJECT, name, "use", len(CUES) * len(OBJECT_MEMORIES_S)) for name in objects
    ]
    if len(appearance[1]):
        groups.append(Group(EvidenceKind.OBJECT, "appearance", "appearance", len(appearance[1])))
    groups += looks.groups if looks else []
    return DefaultFeatures(
        links=links,
        in_meters=in_meters,
        objects=objects,
        scene=(),
        network=appearance[0],
        groups=groups,
        pose_memories_s=POSE_MEMORIES_S,
        object_memories_s=OBJECT_MEMORIES_S,
        smoothing_s=smoothing_s,
        taps=np.hstack([taps, origins[taps]]),
        gains=np.hstack([gains, gains * signs[taps]]).astype(np.float32),
        phases=np.tile(phases, 2).astype(np.float32),
        scene_mean=NOTHING,
        appearance_mean=appearance[1],
        encoder=looks.encoder if looks else "",
        phrases=looks.phrases if looks else (),
        embedding_mean=looks.mean if looks else NOTHING,
        phrase_vectors=looks.phrase_vectors if looks else NOTHING,
    )


def _limbs(links: Sequence[Link], legs_size: int) -> Iterator[tuple[str, int, list[int]]]:
    """Yield each group's name, size and links. One side is enough: the mirror image brings the other."""
    parts = [part(link.end) for link in links]
    one_side = [index for index, link in enumerate(links) if not link.end.startswith("right_")]
    limbs = [
        ("arm", ARM_SIZE, [index for index in one_side if parts[index] in ("elbow", "wrist", "hand")]),
        ("upper_body", UPPER_BODY_SIZE, [i for i, name in enumerate(parts) if name not in _LEG_PARTS]),
        ("legs", legs_size, [i for i, name in enumerate(parts) if name in (*_LEG_PARTS, "neck")]),
    ]
    for name in dict.fromkeys(parts):
        limbs.append((name, JOINT_SIZE, [index for index in one_side if parts[index] == name]))
    return (limb for limb in limbs if limb[2])


def _mirror(links: Sequence[Link], shape: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Return which cue each cue of the mirror image is, and its sign. Spreads and flags have none."""
    twins, flips = Links(links).mirror(shape[2] - 1)
    cues, signs = np.arange(np.prod(shape)).reshape(shape), np.ones(shape)
    signs[: shape[0] // 2] = flips
    return np.r_[cues[:, twins].ravel(), cues.size + twins], np.r_[signs.ravel(), np.ones(len(links))]
