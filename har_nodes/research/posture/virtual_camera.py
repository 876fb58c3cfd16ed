"""Films a 3D body as the pose network would report it from a robot: low, cropped, noisy and at any rate.

World coordinates are meters, with y up and the floor at 0. Bodies have the COCO joints.
"""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from har_nodes.records import COCO_JOINTS, Header, Skeleton, Skeletons

BODY_RATE_HZ = 30
IMAGE_SIZES = ((640, 480), (250, 250), (1280, 720))

FACE, EARS, SHOULDERS, HIPS = slice(0, 5), slice(3, 5), slice(5, 7), slice(11, 13)
KNEES, ANKLES, LEGS = slice(13, 15), slice(15, 17), slice(13, 17)

# COCO's annotators agree least on the hips and best on the face, and so does a network trained on them.
_RELATIVE_ERROR = np.repeat([0.35, 0.35, 0.45, 0.8, 1.0, 1.2, 1.1, 1.1, 1.2], 2)[1:]
# How far the flesh reaches beyond each joint, which is where a person's box ends.
_FLESH_M = np.repeat([0.04, 0.1, 0.12, 0.07, 0.05, 0.09, 0.1, 0.07, 0.1], 2)[1:]


@dataclass(frozen=True)
class VirtualCamera:
    position_m: np.ndarray
    rotation: Rotation
    """From the world to the optical frame."""
    image_size: tuple[int, int]
    focal_px: float
    rate_hz: float
    error_m: float
    """The network's typical error, at the person's distance."""
    legs_hidden: bool = False

    @classmethod
    def random(
        cls, joints_m: np.ndarray, rng: np.random.Generator, azimuth_rad: float | None = None
    ) -> "VirtualCamera":
        """Place a camera 0.2 to 1.5 m high around a body (T, 17, 3). Azimuth 0 is on the +z side."""
        trunk_m = joints_m[:, [5, 6, 11, 12]].mean(axis=1)
        center_m = trunk_m.mean(axis=0)
        azimuth_rad = rng.uniform(-np.pi, np.pi) if azimuth_rad is None else azimuth_rad
        toward = np.array([np.sin(azimuth_rad), 0, np.cos(azimuth_rad)])
        distance_m = ((trunk_m - center_m) @ toward).max() + rng.uniform(1.1, 4.5)
        position_m = center_m + distance_m * toward
        position_m[1] = rng.uniform(0.2, 1.5)
        pitch_rad = np.arctan2(center_m[1] - position_m[1], distance_m) * rng.uniform(0.2, 1.3)
        angles_rad = [azimuth_rad + rng.normal(0, 0.15), pitch_rad + np.pi, rng.normal(0, 0.03)]
        size = IMAGE_SIZES[rng.integers(len(IMAGE_SIZES))]
        return cls(
            position_m,
            Rotation.from_euler("YXZ", angles_rad).inv(),
            size,
            focal_px=size[0] / 2 / np.tan(np.radians(rng.uniform(50, 85)) / 2),
            rate_hz=2 * 15 ** rng.random(),
            error_m=rng.uniform(0.008, 0.035),
            legs_hidden=rng.random() < 0.08,
        )

    def film(self, joints_m: np.ndarray, rng: np.random.Generator) -> list[Skeletons]:
        """Return a message for each of the body's frames (T, 17, 3) that is taken."""
        taken = np.arange(0, len(joints_m), BODY_RATE_HZ / self.rate_hz).astype(int)
        seen_m = self._misplaced(joints_m[taken], rng)
        optical_m = (seen_m - self.position_m) @ self.rotation.as_matrix().T
        pixels_per_m = self.focal_px / np.maximum(optical_m[..., 2:], 0.1)
        size = np.array(self.image_size)
        joints_px = optical_m[..., :2] * pixels_per_m + size / 2

        inside = ((joints_px >= 0) & (joints_px <= size)).all(axis=2) & (optical_m[..., 2] > 0.1)
        visible = inside & self._unhidden(joints_m[taken], rng)
        confidences = np.where(
            visible, rng.uniform(0.6, 1, visible.shape), rng.uniform(0, 0.4, visible.shape)
        )
        flesh_px = _FLESH_M[:, None] * pixels_per_m
        boxed = slice(0, LEGS.start if self.legs_hidden else None)
        corners = (joints_px - flesh_px)[:, boxed].min(axis=1), (joints_px + flesh_px)[:, boxed].max(axis=1)
        boxes_px = np.hstack([corner.clip(0, size) for corner in corners])

        people = zip(
            boxes_px.astype(np.float32),
            np.clip(joints_px, 0, size).astype(np.float32),
            confidences.astype(np.float32),
            strict=True,
        )
        return [
            Skeletons(
                Header(int(index) * 10**9 // BODY_RATE_HZ, "virtual_camera"),
                *self.image_size,
                skeletons=(Skeleton(1, 0.9, box, points, joint_confidences=confidence),) if found else (),
            )
            for index, found, (box, points, confidence) in zip(
                taken, visible[:, FACE.stop :].sum(axis=1) >= 4, people, strict=True
            )
        ]

    def _misplaced(self, joints_m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Add the network's errors: a lasting one, a flicker, and now and then legs taken for each other."""
        lasting = self._drift(joints_m.shape, 8.0, rng)
        flicker = self._drift(joints_m.shape, 0.1, rng)
        seen_m = joints_m + self.error_m * _RELATIVE_ERROR[:, None] * (
            lasting + rng.uniform(0.05, 0.6) * flicker
        )
        swapped = self._drift(joints_m.shape[:1], 0.2, rng) > 2.3
        seen_m[swapped, LEGS] = seen_m[swapped][:, [14, 13, 16, 15]]
        return seen_m

    def _unhidden(self, joints_m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return (T, 17): not on the far side of the head or body, behind furniture, or simply missed."""
        head_m = joints_m[:, EARS].mean(axis=1, keepdims=True)
        to_camera = unit(self.position_m - head_m)
        luck = self._drift((len(joints_m), len(COCO_JOINTS)), 1.0, rng)
        unhidden = luck > -2.2
        facing = (unit(joints_m[:, FACE] - head_m) * to_camera).sum(axis=2)
        unhidden[:, FACE] = facing + 0.12 * luck[:, FACE] > [-0.4, -0.15, -0.15, -0.4, -0.4]
        sideways = (unit(joints_m[:, 5] - joints_m[:, 6]) * to_camera[:, 0]).sum(axis=1)
        for arm, toward_camera in (([7, 9], sideways), ([8, 10], -sideways)):
            unhidden[:, arm] &= (toward_camera + 0.25 * luck[:, arm[0]] > -0.95)[:, None]
        unhidden[:, LEGS] &= not self.legs_hidden
        return unhidden

    def _drift(self, shape: tuple[int, ...], memory_s: float, rng: np.random.Generator) -> np.ndarray:
        """Return noise of unit variance that forgets its past, along the first axis, in `memory_s`."""
        kept = np.exp(-1 / (self.rate_hz * memory_s))
        steps = rng.normal(size=shape)
        steps[1:] *= np.sqrt(1 - kept**2)
        return lfilter([1], [1, -kept], steps, axis=0)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
