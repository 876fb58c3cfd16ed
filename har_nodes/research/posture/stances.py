"""Scripted trunks and legs, in every posture, to carry a recorded upper body.

The recorded sets hold almost no lying, no sitting on the floor and little walking, and tie each activity to
one posture. Here a body passes through random postures, each a box of joint angles.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from har_nodes.research.posture.bodies import Body
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ

Range = tuple[float, float]


@dataclass(frozen=True)
class Stance:
    """Ranges of angles in degrees. A thigh is measured from straight down, forward positive."""

    posture: str
    share: float
    lean: Range
    thigh: Range
    knee: Range
    spread: Range = (-2, 12)
    twist: Range = (-10, 10)
    """Of each leg about its thigh, positive with the foot inward."""
    tip: Range = (0, 0)
    """Of the whole body, backward."""
    roll: Range = (0, 0)
    """Of the whole body, about its length."""
    speed_m_s: Range = (0, 0)
    support_m: Range = (0, 0)


STANCES = (
    Stance("standing", 0.18, lean=(-6, 14), thigh=(-7, 12), knee=(0, 16)),
    Stance("standing", 0.03, lean=(12, 25), thigh=(-5, 15), knee=(0, 20)),
    Stance("bending", 0.09, lean=(42, 110), thigh=(-5, 45), knee=(0, 60)),
    Stance("bending", 0.05, lean=(25, 75), thigh=(65, 115), knee=(125, 155), spread=(0, 30)),
    Stance("walking", 0.15, lean=(-3, 14), thigh=(2, 10), knee=(4, 14), spread=(-2, 5), speed_m_s=(0.4, 1.2)),
    Stance("walking", 0.08, (-3, 18), thigh=(0, 10), knee=(2, 14), spread=(-2, 9), speed_m_s=(0.15, 0.4)),
    Stance("walking", 0.02, lean=(14, 35), thigh=(5, 15), knee=(8, 22), spread=(-2, 7), speed_m_s=(0.2, 0.7)),
    Stance("sitting", 0.14, lean=(-25, 30), thigh=(60, 100), knee=(50, 120), spread=(-8, 30)),
    Stance("sitting", 0.07, lean=(25, 95), thigh=(70, 100), knee=(70, 120), spread=(0, 30)),
    Stance("sitting", 0.03, lean=(-35, 25), thigh=(80, 100), knee=(0, 35), support_m=(0, 0.6)),
    Stance("sitting", 0.02, lean=(-30, 25), thigh=(110, 145), knee=(70, 135), support_m=(0, 0.6)),
    Stance("sitting", 0.03, (-10, 40), (90, 115), (115, 150), (30, 55), twist=(60, 85), support_m=(0, 0.6)),
    Stance("lying", 0.11, (-5, 22), (-5, 55), (0, 90), tip=(82, 98), roll=(-25, 25), support_m=(0, 0.6)),
    Stance("lying", 0.10, (-5, 30), (0, 75), (0, 110), tip=(78, 98), roll=(55, 115), support_m=(0, 0.6)),
    Stance("lying", 0.03, (-20, 5), (-8, 15), (0, 60), tip=(82, 98), roll=(150, 200), support_m=(0, 0.6)),
)

# How much likelier one posture is after another: people lean about in a chair, and get up before they walk.
_FOLLOWS = {
    **{(posture, posture): 2.0 for posture in ("standing", "walking", "sitting", "lying")},
    **{(posture, "walking"): 0.0 for posture in ("bending", "sitting", "lying")},
    **{(posture, "standing"): 2.0 for posture in ("bending", "sitting", "lying")},
    **{(posture, "walking"): 1.5 for posture in ("", "standing")},
    **{(posture, "lying"): 0.4 for posture in ("standing", "walking")},
}
# How far each of `_draw`'s values may wander within a posture: a trunk sways more than planted feet.
_SHIFTING = np.array([1, 1, 0, 1, 0, 1, *[0.3] * 8])
# Someone who is coming to a stop still walks down to this speed.
_STEPPING_M_S = 0.1


def restaged(body: Body, rng: np.random.Generator) -> Body:
    """Return `body` with its own head and arms, on a trunk and legs that follow a random script."""
    count = len(body.postures)
    postures, script = _script(count, rng)
    lean, tip, roll, speed_m_s, support_m, side_lean = script[:, :6].T
    thigh, knee, spread, twist = script[:, 6:].reshape(count, 4, 2).transpose(1, 0, 2)

    stride_m = (0.3 + 0.9 * speed_m_s) * rng.uniform(0.8, 1.2)
    lift_deg = (20 + 35 * speed_m_s[:, None]) * rng.uniform(0.6, 1.1)
    phase = 2 * np.pi * (rng.random() + np.cumsum(speed_m_s / stride_m)[:, None] / BODY_RATE_HZ + [0, 0.5])
    effort = np.minimum(speed_m_s / 0.2, 1)[:, None]
    thigh = thigh + effort * np.degrees(np.arcsin(stride_m / 3.6))[:, None] * np.sin(phase)
    knee = knee + effort * lift_deg * np.maximum(np.cos(phase + 0.5), 0) ** 2

    turn_rad_s = gaussian_filter1d(rng.normal(0, 9, count), BODY_RATE_HZ) * (0.06 + effort[:, 0])
    heading_rad = np.cumsum(turn_rad_s) / BODY_RATE_HZ
    heading_rad -= heading_rad.mean()
    forward = np.column_stack([np.sin(heading_rad), np.zeros(count), np.cos(heading_rad)])
    whole = _turned("YXY", np.degrees(heading_rad), -tip, roll * rng.choice([-1, 1]))

    legs = np.empty((count, 4, 3))
    for side, outward in enumerate((1, -1)):
        hip = whole * _turned("XZY", -thigh[:, side], outward * spread[:, side], outward * twist[:, side])
        legs[:, side] = hip.apply([0, -1, 0])
        legs[:, 2 + side] = (hip * _turned("X", knee[:, side])).apply([0, -1, 0])
    return Body(
        path_m=np.cumsum(forward * speed_m_s[:, None], axis=0) / BODY_RATE_HZ
        + np.outer(support_m, [0, 1, 0]),
        trunk=(whole * _turned("XZ", lean, side_lean)).as_matrix(),
        upper_m=body.upper_m,
        legs=legs,
        postures=np.where((postures == "standing") & (speed_m_s > _STEPPING_M_S), "walking", postures),
    )


def _turned(axes: str, *angles_deg: np.ndarray) -> Rotation:
    return Rotation.from_euler(axes, np.column_stack(angles_deg), degrees=True)


def _script(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's posture and its angles (count, 14)."""
    postures = np.full(count, "", object)
    frames, keys = [], []
    start, change, posture = 0, 0, ""
    while start - change < count:
        odds = np.array([stance.share * _FOLLOWS.get((posture, stance.posture), 1) for stance in STANCES])
        stance = STANCES[rng.choice(len(STANCES), p=odds / odds.sum())]
        end, posture = start + round(0.4 * 15 ** rng.random() * BODY_RATE_HZ), stance.posture
        # Features lag behind the body, so a posture is taught from early in the change that leads to it.
        postures[start - round(0.7 * change) :] = posture
        key = _draw(stance, rng)
        restlessness = rng.random() ** 2 * _SHIFTING
        for frame in np.linspace(start, end, 2 + (end - start) // BODY_RATE_HZ):
            frames.append(frame)
            keys.append(key + restlessness * (_draw(stance, rng) - key))
        change = round(rng.uniform(0.4, 1.2) * BODY_RATE_HZ)
        start = end + change
    script = np.column_stack([np.interp(np.arange(count), frames, column) for column in np.transpose(keys)])
    return postures, gaussian_filter1d(script, 3, axis=0)


def _draw(stance: Stance, rng: np.random.Generator) -> np.ndarray:
    trunk = (stance.lean, stance.tip, stance.roll, stance.speed_m_s, stance.support_m)
    low, high = np.transpose([stance.thigh, stance.knee, stance.spread, stance.twist])[..., None]
    alike = 0.65 * rng.random((4, 1)) + 0.35 * rng.random((4, 2))
    return np.hstack(
        [rng.uniform(*np.transpose(trunk)), rng.normal(0, 4), np.ravel(low + alike * (high - low))]
    )
