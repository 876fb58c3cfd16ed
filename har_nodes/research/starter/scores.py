"""The figures of the model card: a model on photos, people and videos that the starter never trains on."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.recordings.clips import Clip
from har_nodes.records import State
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ
from har_nodes.research.starter.home_check import POSTURES, VIEWS, empty_room_states, score_home
from har_nodes.research.starter.samples import PHOTO_POSTURES, activities, filmed
from har_nodes.research.starter.sources import Take, read_photos, read_takes
from har_nodes.training.cache import Observer
from har_nodes.training.scoring import answers
from har_nodes.training.tables import Tables

PHONE = ("calling", "texting")
# A few long takes hold most frames of an activity, so the luck of their cameras must average out.
_FILMINGS = 20
_PHOTO_ROWS = {"near": "photos", "mid": "photos, a few steps away", "far": "photos, across a room"}

Pairs = Counter[tuple[str, str]]


def benchmark_starter(data: Path, model: Model, weights: Path | None) -> Tables:
    observer, folder = Observer(weights), data / "home_video"
    held_out = read_photos(data, observer, held_out=True)
    photos = {name: _on_photos(model, held_out[distance]) for distance, name in _PHOTO_ROWS.items()}
    take_activities, take_postures = _on_takes(model, read_takes(data)[1])
    homes = {f"home video, {name}": score_home(model, folder, observer, view) for name, view in VIEWS.items()}
    postures = {name: home.postures for name, home in homes.items()} | {"skeletons alone": take_postures}
    empty = [state == State.NO_PERSON for state in empty_room_states(model, folder, observer)]
    return Tables(
        {
            "Activity right": {
                name: {label: _share(pairs, [label], [label]) for label in (*model.labels, BACKGROUND)}
                for name, pairs in (photos | {"skeletons alone": take_activities}).items()
            },
            "Phone use": {
                name: {
                    "found": _share(pairs, PHONE, PHONE),
                    "taken for eating": _share(pairs, PHONE, ["eating"]),
                }
                for name, pairs in photos.items()
            },
            "Posture right": {
                name: {posture: _share(pairs, [posture], [posture]) for posture in POSTURES}
                | {"all but lying": _right(pairs, POSTURES[:3])}
                for name, pairs in postures.items()
            },
            "Activity in home video": {
                name: {
                    "frames of eating, in its clip": home.activities["eating", "eating"],
                    "wrong": _wrong(home.activities),
                }
                for name, home in homes.items()
            },
            "Empty room": {"home video, the empty third": {"NO_PERSON": float(np.mean(empty))}},
        }
    )


def _on_photos(model: Model, photos: Sequence[Clip]) -> Pairs:
    return Counter(
        (BACKGROUND if photo.label in PHOTO_POSTURES else photo.label, answer.label or BACKGROUND)
        for photo in photos
        for answer in answers(model, photo.observations)
    )


def _on_takes(model: Model, takes: Sequence[Take]) -> tuple[Pairs, Pairs]:
    rng = np.random.default_rng(1)
    said: Pairs = Counter()
    postures: Pairs = Counter()
    for take in [*takes] * _FILMINGS:
        body, messages = filmed(take.body, rng)
        truths = activities(take.label, body)
        for answer in answers(model, messages):
            if answer.state != State.NO_PERSON:
                frame = round(answer.header.stamp_s * BODY_RATE_HZ)
                said[truths[frame], answer.label or BACKGROUND] += 1
                postures[body.postures[frame], answer.posture] += 1
    return said, postures


def _share(pairs: Pairs, truths: Collection[str], said: Collection[str]) -> float | None:
    counts = {pair: count for pair, count in pairs.items() if pair[0] in truths}
    return sum(counts[pair] for pair in counts if pair[1] in said) / sum(counts.values()) if counts else None


def _right(pairs: Pairs, truths: Collection[str]) -> float:
    total = sum(count for (truth, _), count in pairs.items() if truth in truths)
    return sum(pairs[truth, truth] for truth in truths) / max(total, 1)


def _wrong(pairs: Pairs) -> float:
    return sum(count for (truth, said), count in pairs.items() if said != truth) / pairs.total()
