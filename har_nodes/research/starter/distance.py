"""A web photo fills its frame and is well lit. This makes it what a camera sees across a dim room."""

from dataclasses import replace

import cv2
import numpy as np

from har_nodes.perception.geometry import pixels_per_meter
from har_nodes.recordings.clips import Clip
from har_nodes.records import Frame
from har_nodes.training.rows import contexts

_ROOM_PX = np.array([640, 480])
# A person 2 to 5 m, and 1.2 to 2.2 m, from a camera with a view of 60°.
PIXELS_PER_M = {"far": (110, 280), "mid": (250, 450)}


def across_a_room(near: Clip, distance: str, seed: int, frame: Frame) -> Frame:
    """Return `frame`, in which the networks saw `near`, smaller, duller and blurred, before a random wall."""
    rng = np.random.default_rng(seed)
    sizes = [pixels_per_meter(one.person.joints_px, one.person.joint_confidences) for one in contexts(near)]
    photo_px = np.array(frame.image_bgr.shape[1::-1])
    largest = min(_ROOM_PX / photo_px)
    scale = np.fmin(rng.uniform(*PIXELS_PER_M[distance]) / sizes[0] if sizes else np.nan, 0.8 * largest)
    width, height = np.maximum(photo_px * scale, 32).astype(int).tolist()
    left, top = rng.integers(_ROOM_PX - (width, height) + 1)

    patches = rng.uniform(40, 220, (6, 8, 1)) + rng.normal(0, 18, (6, 8, 3))
    blend = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_LINEAR]))
    room = cv2.resize(patches.astype(np.float32), _ROOM_PX.tolist(), interpolation=blend)
    photo = cv2.resize(frame.image_bgr, (width, height), interpolation=cv2.INTER_AREA)
    room[top : top + height, left : left + width] = photo[:, :: rng.choice([-1, 1])]

    gray, color = room.mean(axis=2, keepdims=True), rng.uniform(0.4, 1)
    room = (color * room + (1 - color) * gray) * rng.uniform(0.35, 1) + rng.uniform(0, 30)
    room = cv2.GaussianBlur(room, (0, 0), rng.uniform(0.3, 1.8))
    room += rng.uniform(0, 5) * rng.standard_normal(gray.shape, np.float32)
    return replace(frame, image_bgr=room.clip(0, 255).astype(np.uint8))
