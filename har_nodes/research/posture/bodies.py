"""A recorded 3D skeleton as a body that can be resized, restaged and given COCO's joints."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from har_nodes.recordings.clips import Clip
from har_nodes.records import Skeletons
from har_nodes.research.posture.virtual_camera import ANKLES, BODY_RATE_HZ, FACE, HIPS, KNEES, SHOULDERS, unit

_NECK_M = 0.2
# Half the shoulders, half the hips, back, thigh and shin, as the network proportions them in photos.
_BUILD_M, _BUILD_SPREAD_M = (0.175, 0.115, 0.53, 0.39, 0.38), (0.015, 0.012, 0.03, 0.03, 0.03)
_SIDES = np.array([[1.0, 0, 0], [-1.0, 0, 0]])
# Nose, eyes and ears from the middle of the head.
_FACE_M = np.array([[0, -5, 115], [32, 28, 88], [-32, 28, 88], [75, 0, 0], [-75, 0, 0]]) / 1000


@dataclass(frozen=True, eq=False)
class Body:
    """T frames at BODY_RATE_HZ. The trunk's own axes are left, up and forward."""

    path_m: np.ndarray
    """(T, 3): where the hips are over the floor, and the height of what the body rests on."""
    trunk: np.ndarray
    """(T, 3, 3): from the trunk's axes to the world's."""
    upper_m: np.ndarray
    """(T, 5, 3): head, elbows and wrists from between the shoulders, in the trunk's axes."""
    legs: np.ndarray
    """(T, 4, 3): the directions of thighs and shins in the world."""
    postures: np.ndarray
    """(T,): empty where it is unclear."""

    def __getitem__(self, frames: slice) -> "Body":
        return Body(*(getattr(self, field.name)[frames] for field in fields(self)))

    def joints_m(self, rng: np.random.Generator) -> np.ndarray:
        """Return (T, 17, 3) for a person of random build. The sets have no face, so the gaze is random."""
        shoulder, hip, back, thigh, shin = rng.normal(_BUILD_M, _BUILD_SPREAD_M)
        count = len(self.trunk)
        glances = gaussian_filter1d(rng.normal(0, 100, (count, 3)), BODY_RATE_HZ, axis=0, mode="wrap")
        gaze_deg = (rng.normal([0, 12, 0], 14) + glances) * [1.2, 1, 0.4]
        gaze = Rotation.from_euler("YXZ", gaze_deg, degrees=True).as_matrix()

        joints = np.zeros((count, 17, 3))
        joints[:, FACE] = self.upper_m[:, :1] + _FACE_M @ gaze.transpose(0, 2, 1)
        joints[:, SHOULDERS] = shoulder * _SIDES
        joints[:, SHOULDERS.stop : HIPS.start] = self.upper_m[:, 1:]
        joints[:, : HIPS.start, 1] += back
        joints[:, HIPS] = hip * _SIDES
        joints = joints @ self.trunk.transpose(0, 2, 1)
        joints[:, KNEES] = joints[:, HIPS] + thigh * self.legs[:, :2]
        joints[:, ANKLES] = joints[:, KNEES] + shin * self.legs[:, 2:]
        lowest_m = joints[:, [5, 6, *range(HIPS.start, 17)], 1].min(axis=1)
        joints[..., 1] += 0.08 - gaussian_filter1d(lowest_m, 2)[:, None]
        return joints * rng.uniform(0.88, 1.08) + self.path_m[:, None]


def recorded_body(clip: Clip) -> Body:
    """Return the body of a CAD-60 or MSR clip, with the postures that its joint angles make plain."""
    records = [record for record in clip.observations if isinstance(record, Skeletons)]
    names = records[0].joint_names
    joints_m = np.array([record.skeletons[0].joints_m for record in records]) * [1, -1, -1]
    tracked = np.isfinite(joints_m).all(axis=(1, 2)) & joints_m.any(axis=(1, 2))
    joints_m = gaussian_filter1d(joints_m[tracked], 1.5, axis=0)
    confidences = np.array([record.skeletons[0].joint_confidences for record in records])[tracked]

    def pair(*parts: str) -> np.ndarray:
        part = next(part for part in parts if f"left_{part}" in names)
        return joints_m[:, [names.index(f"left_{part}"), names.index(f"right_{part}")]]

    shoulders, elbows, hips, knees = map(pair, ("shoulder", "elbow", "hip", "knee"))
    wrists = elbows + 0.9 * (pair("hand") - elbows)
    head, pelvis = joints_m[:, names.index("head")], hips.mean(axis=1)
    # Each tracker has a neck of its own length, which becomes COCO's by moving both of its ends.
    middle, upward = (head + shoulders.mean(axis=1)) / 2, unit(head - shoulders.mean(axis=1))
    neck, head = middle - _NECK_M / 2 * upward, middle + _NECK_M / 2 * upward
    up = unit(neck - pelvis)
    forward = unit(np.cross(shoulders[:, 0] - shoulders[:, 1], up))
    trunk = np.stack([np.cross(up, forward), up, forward], axis=2)
    upper_m = (np.hstack([head[:, None], elbows, wrists]) - neck[:, None]) @ trunk
    legs = unit(np.hstack([knees - hips, pair("ankle", "foot") - knees]))
    path_m = gaussian_filter1d(pelvis * [1, 0, 1], 2, axis=0)
    knees_seen = confidences[:, [names.index("left_knee"), names.index("right_knee")]].all(axis=1)
    return Body(path_m, trunk, upper_m, legs, np.where(knees_seen, _postures(path_m, up, legs), ""))


def _postures(path_m: np.ndarray, up: np.ndarray, legs: np.ndarray) -> np.ndarray:
    smooth_path_m = gaussian_filter1d(path_m, BODY_RATE_HZ / 4, axis=0, mode="nearest")
    speed_m_s = np.linalg.norm(np.gradient(smooth_path_m, axis=0), axis=1) * BODY_RATE_HZ
    thighs_deg = np.degrees(np.arccos(np.clip(-legs[:, :2, 1], -1, 1)))
    upright = (up[:, 1] > 0.7) & (legs[:, 2:, 1] < -0.5).all(axis=1)
    rules = {
        "standing": upright & (thighs_deg < 25).all(axis=1) & (speed_m_s < 0.08),
        "walking": upright & (thighs_deg < 40).all(axis=1) & (speed_m_s > 0.3),
        "sitting": upright & (thighs_deg > 60).all(axis=1) & (speed_m_s < 0.15),
    }
    return np.select(list(rules.values()), list(rules), "").astype(object)
