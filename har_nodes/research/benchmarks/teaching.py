"""Teaching, simulated on CAD-60 through the virtual camera, by people whom the starter has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.model import Model
from har_nodes.recordings.clips import Clip
from har_nodes.records import SEEN, Skeletons
from har_nodes.research.datasets.cad60 import NO_ACTIVITY
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ, VirtualCamera
from har_nodes.research.starter.samples import PHOTO_POSTURES, TAKE_ACTIVITIES
from har_nodes.research.starter.sources import Take, read_photos, read_takes
from har_nodes.teaching.learning import learn, study
from har_nodes.teaching.recorder import DEFAULT_DURATION_S
from har_nodes.training.cache import Observer
from har_nodes.training.scoring import answers
from har_nodes.training.tables import Tables

_RATE_HZ = 10
_LEAST_REST_S = 5
_COLUMNS = (
    *("rest of the recording", "other people"),
    *("change in earlier lessons", "change on photos", "change in own drinking and calling"),
)


def benchmark_teaching(data: Path, base: Model, weights: Path | None) -> Tables:
    """Each held-out person teaches their activities one after another."""
    trained, held_out = ([take for take in takes if "cad60" in take.person] for takes in read_takes(data))
    photos = read_photos(data, Observer(weights), held_out=True)["near"]
    photos = [photo for photo in photos if photo.label not in PHOTO_POSTURES]
    rng = np.random.default_rng(0)
    clips = [
        _filmed(take, rng)
        for take in (*trained, *held_out)
        if _is_long(take) or TAKE_ACTIVITIES.get(take.label)
    ]
    rows: dict[str, dict[str, float]] = {}
    for person in sorted({take.person for take in held_out}):
        rows |= _lessons(base, person, clips, photos)
    means = {column: float(np.mean([row[column] for row in rows.values()])) for column in _COLUMNS}
    return Tables({"Taught from 30 s": rows | {"mean": means}})


def _lessons(
    base: Model, person: str, clips: Sequence[Clip], photos: Sequence[Clip]
) -> dict[str, dict[str, float]]:
    own = [clip for clip in clips if clip.person == person and clip.label not in NO_ACTIVITY]
    strangers = [clip for clip in clips if clip.person != person]
    untaught = [clip for clip in own if clip.label in base.labels]
    before = [0.0, _right(base, photos), _right(base, untaught)]
    rows, lessons, rests, rests_right = {}, [], [], list[float]()
    for clip in tqdm([clip for clip in own if clip not in untaught], person, disable=None, leave=False):
        shown = [one for one in clip.observations if one.header.stamp_s < DEFAULT_DURATION_S]
        lessons.append(study(base.features, clip.label, [shown]))
        model = replace(base, activity=learn(base, lessons, ()))
        rests.append(replace(clip, start_ns=int(DEFAULT_DURATION_S * 1e9)))
        now_right = [_right(model, [rest]) for rest in rests]
        kept = float(np.mean(np.subtract(now_right[:-1], rests_right))) if rests_right else 0.0
        now = [kept, _right(model, photos), _right(model, untaught)]
        others = _right(model, [other for other in strangers if other.label == clip.label])
        values = (now_right[-1], others, *np.subtract(now, before).tolist())
        rows[f"{person} {clip.label}"] = dict(zip(_COLUMNS, values, strict=True))
        before, rests_right = [0.0, *now[1:]], now_right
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
    return any(person.joint_confidences[5:7].min() >= SEEN for person in message.skeletons)


def _right(model: Model, clips: Sequence[Clip]) -> float:
    """Return the share of the frames in the clips' windows for which the running system names the label."""
    said = ((clip, answer) for clip in clips for answer in answers(model, clip.observations))
    return float(np.mean([one.label == clip.label for clip, one in said if clip.covers(one.header.stamp_ns)]))
