"""Exact stick figures, in pixels and meters at once, doing a few things with their arms."""

from dataclasses import replace

import numpy as np

from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, DetectedObject, Header, Objects, Skeleton, Skeletons

PX_PER_M = 200
# The left side, from between the hips, in the optical frame.
_LEFT_M = {
    "eye": (0.03, -0.72, -0.08),
    "ear": (0.08, -0.7, 0),
    "shoulder": (0.17, -0.48, 0),
    "elbow": (0.2, -0.2, 0),
    "wrist": (0.21, 0.05, -0.03),
    "hip": (0.1, 0, 0),
    "knee": (0.1, 0.41, 0),
    "ankle": (0.1, 0.8, 0),
}
_POSES_M = {
    "resting": {},
    "calling": {"left_elbow": (0.25, -0.35, -0.2), "left_wrist": (0.12, -0.62, -0.1)},
    "pointing": {"left_elbow": (0.45, -0.48, 0), "left_wrist": (0.71, -0.48, 0)},
    "waving": {"left_elbow": (0.45, -0.48, 0), "left_wrist": (0.47, -0.74, 0)},
    "cheering": {
        **{"left_elbow": (0.25, -0.75, 0), "left_wrist": (0.27, -1, 0)},
        **{"right_elbow": (-0.25, -0.75, 0), "right_wrist": (-0.27, -1, 0)},
    },
}


def pose_m(activity, time_s=0.0):
    joints = {f"left_{part}": place for part, place in _LEFT_M.items()}
    joints |= {f"right_{part}": (-x, y, z) for part, (x, y, z) in _LEFT_M.items()}
    joints |= {"nose": (0, -0.68, -0.1), **_POSES_M[activity]}
    points = np.array([joints[name] for name in COCO_JOINTS], float)
    if activity == "waving":
        points[COCO_JOINTS.index("left_wrist"), 0] += 0.15 * np.sin(2 * np.pi * 0.8 * time_s)
    return points


def figure(points_m, person_id=1, x_px=320):
    joints_px = (points_m[:, :2] * PX_PER_M + (x_px, 260)).astype(np.float32)
    box_px = np.r_[joints_px.min(axis=0), joints_px.max(axis=0)]
    joints_m = (points_m + np.array([0, 0, 3])).astype(np.float32)
    return Skeleton(person_id, 1.0, box_px, joints_px, joints_m, np.ones(len(points_m), np.float32))


def frame(time_s, *people):
    return Skeletons(Header(round(time_s * 1e9)), 640, 480, skeletons=people)


def held(skeletons, name, person=0):
    """Return one object at a person's left wrist."""
    wrist_px = skeletons.skeletons[person].joints_px[COCO_JOINTS.index("left_wrist")]
    return Objects(skeletons.header, (DetectedObject(name, 0.8, np.r_[wrist_px - 10, wrist_px + 10]),))


def perform(activity, seed=0, duration_s=4, rate_hz=10, start_s=0, holding=""):
    """Return one person's records. The seed gives them their own build, and the tracker its jitter."""
    random = np.random.default_rng(seed)
    build_m = random.normal(0, 0.012, (len(COCO_JOINTS), 3))
    records = []
    for time_s in start_s + np.arange(round(duration_s * rate_hz)) / rate_hz:
        jitter_m = random.normal(0, 0.003, build_m.shape)
        skeletons = frame(time_s, figure(pose_m(activity, time_s) + build_m + jitter_m))
        records += [held(skeletons, holding), skeletons] if holding else [skeletons]
    return records


def clips(activities=("resting", "calling", "waving"), people=range(3), **options):
    return [
        Clip(f"{activity}_{person}", activity, perform(activity, person, **options), str(person))
        for activity in activities
        for person in people
    ]


def changed(records, **changes):
    """Return the records with each named field of every skeleton passed through its function."""

    def change(person):
        return replace(person, **{name: how(getattr(person, name)) for name, how in changes.items()})

    return [
        replace(record, skeletons=tuple(map(change, record.skeletons)))
        if isinstance(record, Skeletons)
        else record
        for record in records
    ]


def showing(records, *parts):
    """Return the records with only the joints of these parts seen."""
    seen = np.array([name.endswith(parts) for name in COCO_JOINTS], np.float32)
    return changed(records, joint_confidences=lambda _: seen)
