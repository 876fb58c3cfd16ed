"""Teaching, simulated on CAD-60 through the virtual camera, by people whom the starter has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.model import Model
from har_nodes.recordings.cad60 import NO_ACTIVITY
from har_nodes.recordings.clips import Clip
from har_nodes.records import Skeletons
from har_nodes.training.cache import Observer
from har_nodes.training.starter.home_check import answers
from har_nodes.training.starter.samples import PHOTO_POSTURES, TAKE_ACTIVITIES
from har_nodes.training.starter.sources import Take, read_photos, read_takes
from har_nodes.training.teaching.learning import learn, study
from har_nodes.training.teaching.recorder import DEFAULT_DURATION_S
from har_nodes.training.virtual_camera import BODY_RATE_HZ, VirtualCamera

_RATE_HZ = 10
_LEAST_REST_S = 5


def simulate_teaching(data: Path, base: Model, weights: Path | None) -> list[dict[str, float | str]]:
    """Each held-out person teaches their activities one after another. Return one row for each lesson."""
    trained, held_out = ([take for take in takes if "cad60" in take.person] for takes in read_takes(data))
    photos = [photo for photo in read_photos(data, Observer(weights))[1] if photo.label not in PHOTO_POSTURES]
    rng = np.random.default_rng(0)
    clips = [_filmed(take, rng) for take in (*trained, *held_out) if _is_long(take)]
    rows = []
    for person in sorted({take.person for take in held_out}):
        own = [clip for clip in clips if clip.person == person]
        new = [clip for clip in own if clip.label not in (*base.labels, *NO_ACTIVITY)]
        known = [clip for clip in own if clip.label in base.labels]
        lessons, model = [], base
        photos_before, earlier_before = _right(base, photos), _right(base, known)
        for clip in tqdm(new, person, disable=None, leave=False):
            shown = [one for one in clip.observations if one.header.stamp_s < DEFAULT_DURATION_S]
            lessons.append(study(base.features, clip.label, [shown]))
            model = replace(base, activity=learn(base, lessons, ()))
            rest = replace(clip, start_ns=int(DEFAULT_DURATION_S * 1e9))
            others = [other for other in clips if other.label == clip.label and other.person != person]
            right, earlier, on_photos = _right(model, [rest]), _right(model, known), _right(model, photos)
            rows.append(
                {
                    "person": person,
                    "label": clip.label,
                    "same_person": float(right.mean()),
                    "other_people": float(_right(model, others).mean()),
                    "earlier_labels_change": float(earlier.mean() - earlier_before.mean()),
                    "photos_change": float(on_photos.mean() - photos_before.mean()),
                }
            )
            known.append(rest)
            earlier_before, photos_before = np.r_[earlier, right], on_photos
    return rows


def _is_long(take: Take) -> bool:
    return len(take.body.postures) > (DEFAULT_DURATION_S + _LEAST_REST_S) * BODY_RATE_HZ


def _filmed(take: Take, rng: np.random.Generator) -> Clip:
    """Film from within 45° of where the Kinect stood, and, as a teacher would, with the person in view."""
    joints_m = take.body.joints_m(rng)
    while True:
        camera = replace(VirtualCamera.random(joints_m, rng, rng.uniform(-0.8, 0.8)), rate_hz=_RATE_HZ)
        messages = camera.film(joints_m, rng)
        if np.mean([_shows_shoulders(message) for message in messages]) > 0.8:
            return Clip(take.label, TAKE_ACTIVITIES.get(take.label) or take.label, messages, take.person)


def _shows_shoulders(message: Skeletons) -> bool:
    return any(person.joint_confidences[5:7].min() > 0.5 for person in message.skeletons)


def _right(model: Model, clips: Sequence[Clip]) -> np.ndarray:
    """Return, for each frame of the clips' windows, whether the running system names its label."""
    return np.array(
        [
            answer.label == clip.label
            for clip in clips
            for answer in answers(model, clip.observations)
            if clip.covers(answer.header.stamp_ns)
        ]
    )
