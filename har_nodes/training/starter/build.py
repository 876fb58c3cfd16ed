"""Trains the starter: an activity head and a posture head on the same features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.classifier.tracks import Features
from har_nodes.recordings.clips import Clip
from har_nodes.training.cache import Observer
from har_nodes.training.fit import Options, fit_head
from har_nodes.training.folds import Sample
from har_nodes.training.rows import choose_features
from har_nodes.training.starter.samples import PHOTO_POSTURES, TAKE_ACTIVITIES, photo_rows, take_rows
from har_nodes.training.starter.sources import Take, read_photos, read_takes
from har_nodes.training.variations import without

# What is handled or sat on in a home. A taught activity can rest only on these.
OBJECTS = (
    *("apple", "banana", "bed", "book", "bottle", "bowl", "cake", "cell_phone", "chair", "couch", "cup"),
    *(
        "dining_table",
        "donut",
        "fork",
        "hot_dog",
        "keyboard",
        "knife",
        "laptop",
        "microwave",
        "oven",
        "pizza",
    ),
    *(
        "potted_plant",
        "refrigerator",
        "remote",
        "sandwich",
        "sink",
        "spoon",
        "toothbrush",
        "tv",
        "wine_glass",
    ),
)
FILMINGS = 3000
# Each label's weight in each source, where an activity's photos weigh 1.
_PHOTO_BACKGROUND, _TAKE_ACTIVITY, _TAKE_BACKGROUND = 2.0, 0.4, 2.0
_PHOTO_POSTURE = 0.2
_MIN_CONFIDENCE = 0.4


def build_starter(data: Path, weights: Path | None) -> Model:
    photos, far = read_photos(data, Observer(weights))
    takes, _ = read_takes(data)
    features = choose_features(photos, objects=OBJECTS)
    rng = np.random.default_rng(0)
    photo_activities, photo_postures = _photo_samples(features, photos, rng)
    take_activities, take_postures = _take_samples(features, takes, rng)
    options = Options(kept_share=1.0)
    activities = [
        *_weighted(photo_activities, 1.0, _PHOTO_BACKGROUND),
        *_weighted(take_activities, _TAKE_ACTIVITY, _TAKE_BACKGROUND),
    ]
    postures = [*_weighted(take_postures, 1.0), *_weighted(photo_postures, _PHOTO_POSTURE)]
    return Model(
        features,
        replace(fit_head(features, activities, options), min_confidence=_MIN_CONFIDENCE),
        replace(fit_head(features, postures, options), stored_statistics={}),
        about={"name": "starter", "card": "docs/model-card.md"},
    )


def _photo_samples(
    features: Features, photos: Sequence[Clip], rng: np.random.Generator
) -> tuple[list[Sample], list[Sample]]:
    activities, postures = [], []
    for photo in tqdm(photos, "Photos", disable=None, leave=False):
        x = photo_rows(features, photo, rng, copies=3)
        if photo.label in PHOTO_POSTURES:
            postures.append(
                Sample(without(features, x, True, True), PHOTO_POSTURES[photo.label], photo.source)
            )
        x[-1:] = without(features, x[-1:], objects=rng.random() < 0.5, appearance=rng.random() < 0.5)
        activities.append(
            Sample(x, BACKGROUND if photo.label in PHOTO_POSTURES else photo.label, photo.source)
        )
    return activities, postures


def _take_samples(
    features: Features, takes: Sequence[Take], rng: np.random.Generator
) -> tuple[list[Sample], list[Sample]]:
    activities: list[Sample] = []
    postures: list[Sample] = []
    odds = np.array([4.0 if TAKE_ACTIVITIES.get(take.label) else 1.0 for take in takes])
    for index in tqdm(
        rng.choice(len(takes), FILMINGS, p=odds / odds.sum()), "Filming", disable=None, leave=False
    ):
        x, *columns = take_rows(features, takes[index], rng)
        for samples, labels in zip((activities, postures), columns, strict=True):
            samples += [
                Sample(x[labels == label], label, takes[index].person) for label in sorted({*labels} - {""})
            ]
    return activities, postures


def _weighted(
    samples: Sequence[Sample], label_weight: float, background_weight: float = 0.0
) -> Iterator[Sample]:
    rows: Counter[str] = Counter()
    for sample in samples:
        rows[sample.label] += len(sample.x)
    for sample in samples:
        total = background_weight if sample.label == BACKGROUND else label_weight
        yield sample._replace(label=str(sample.label), weight=total / max(rows[sample.label], 1))
