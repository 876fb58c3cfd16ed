"""The starter's training rows.

Photos have objects and appearance and no motion; recorded skeletons have the reverse; a robot sees all three.
So that no model can learn which set a row came from, photos are also held as short shaky videos and lose
their objects or appearance at random, and skeletons also come as stills.
"""

from dataclasses import replace

import numpy as np

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import BACKGROUND
from har_nodes.recordings.clips import Clip
from har_nodes.records import Header, Skeletons
from har_nodes.research.posture.bodies import Body
from har_nodes.research.posture.stances import restaged
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ, VirtualCamera
from har_nodes.research.starter.sources import Take
from har_nodes.training.rows import clip_rows
from har_nodes.training.variations import augmented

PHOTO_POSTURES = {"sitting": "sitting", "sleeping": "lying"}
# Every other take is background, also at a laptop: hands alone do not tell that from reading.
TAKE_ACTIVITIES = {
    "drink": "drinking",
    "drinking_water": "drinking",
    "eat": "eating",
    "call_cellphone": "calling",
    "talking_on_the_phone": "calling",
    # Left out: without the object, these hands are no different from those of someone who eats or drinks.
    "brushing_teeth": None,
    "rinsing_mouth_with_water": None,
    "wearing_contact_lenses": None,
}
_HAND_AT_HEAD_M = 0.3
# A bite is over in a moment, and the meal is not.
_GESTURE_LASTS_S, _BITE_LASTS_S = 0.3, 2.0
_TAKE_S = 6
_ROWS_PER_TAKE = 12


def photo_rows(features: Features, clip: Clip, rng: np.random.Generator, copies: int) -> np.ndarray:
    """Return the photo as it is, then `copies` times as the end of a short video."""
    objects, skeletons = clip.observations
    rows = [clip_rows(features, clip).x]
    for _ in range(copies):
        step_ns = int(rng.uniform(0.1, 0.5) * 1e9)
        held = [replace(skeletons, header=Header(index * step_ns)) for index in range(5)]
        video = augmented([objects, *held], rng, flicker=rng.uniform(0.002, 0.015))
        rows.append(clip_rows(features, replace(clip, observations=video)).x[-1:])
    return np.concatenate(rows)


def filmed(body: Body, rng: np.random.Generator) -> tuple[Body, list[Skeletons]]:
    """Return a random few seconds of `body`, mostly restaged, and the frames that a random camera took."""
    length = _TAKE_S * BODY_RATE_HZ
    start = rng.integers(max(len(body.postures) - length, 1))
    body = body[start : start + length]
    if rng.random() < 0.8:
        body = restaged(body, rng)
    joints_m = body.joints_m(rng)
    return body, VirtualCamera.random(joints_m, rng).film(joints_m, rng)


def take_rows(features: Features, take: Take, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Film `take` once. Return some rows, and the activity and posture of each, empty where there is none."""
    body, messages = filmed(take.body, rng)
    x, stamps_s = clip_rows(features, Clip("", "", messages))
    # Denser at the start: someone who comes into view has no history, and must be answered all the same.
    kept = np.unique((np.linspace(0, 1, min(_ROWS_PER_TAKE, len(x))) ** 2 * (len(x) - 1)).astype(int))
    frames = np.round(stamps_s[kept] * BODY_RATE_HZ).astype(int)
    postures = body.postures[frames]
    # A first frame has the features of someone who holds still, and such a person does not walk.
    postures[(kept == 0) & (postures == "walking")] = ""
    return x[kept], activities(take.label, body)[frames], postures


def activities(label: str, body: Body) -> np.ndarray:
    """Return each frame's activity. Drinking, eating and calling hold only around a hand at the head."""
    activity = TAKE_ACTIVITIES.get(label, BACKGROUND) or ""
    reach_m = np.linalg.norm(body.upper_m[:, 3:] - body.upper_m[:, :1], axis=2).min(axis=1)
    lasts_s = _BITE_LASTS_S if activity == "eating" else _GESTURE_LASTS_S
    lately = (
        np.convolve(reach_m < _HAND_AT_HEAD_M, np.ones(round(lasts_s * BODY_RATE_HZ)))[: len(reach_m)] > 0
    )
    return np.where((activity == BACKGROUND) | lately, activity, "")
