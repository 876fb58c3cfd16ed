"""Trains the starter: an activity head and a posture head on the same features."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from har_nodes.classifier.features.tracks import Features
from har_nodes.classifier.head import BACKGROUND, Head
from har_nodes.classifier.model import Model
from har_nodes.recordings.clips import Clip
from har_nodes.research.starter.samples import PHOTO_POSTURES, photo_rows, take_rows
from har_nodes.research.starter.sources import Take, read_photos, read_takes
from har_nodes.training.cache import Observer
from har_nodes.training.fit import Options, fit_head
from har_nodes.training.folds import Sample
from har_nodes.training.rows import choose_features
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
# More than other models have, for the postures, and as many as keep the file under 10 MB.
_LEGS_SIZE = 368
# Less than other models have, since a posture changes in half a second.
_SMOOTHING_S = 0.15
_FILMINGS = 7000
# How much more often than others a take is filmed. Few show a bite, and busy hands look like texting.
_FILMING_ODDS = {
    "eat": 10.0,
    **dict.fromkeys(("drink", "drinking_water", "call_cellphone", "talking_on_the_phone"), 2.0),
    **dict.fromkeys(("read_book", "play_game", "write_on_a_paper", "opening_pill_container"), 2.5),
}
# Each label's weight in each source, with "" for the others. To miss a call costs a robot the most, and
# most of what it sees across a room is no activity.
_PHOTO_WEIGHTS = {
    "near": {"": 1.7, "calling": 6.5, "texting": 8.0, "drinking": 3.2, BACKGROUND: 1.8},
    "mid": {"": 1.0, "calling": 1.2, "texting": 0.5, BACKGROUND: 6.5},
    "far": {"": 0.5, "texting": 0.1, "using_laptop": 0.3, BACKGROUND: 5.0},
}
_TAKE_WEIGHTS = {"": 0.8, "eating": 1.5, "drinking": 1.1, BACKGROUND: 4.2}
_DRESSED_SHARE = 0.7
# Walking looks like standing until there is some history, and is otherwise the posture most often missed.
_TAKE_POSTURE_WEIGHTS, _PHOTO_POSTURE_WEIGHTS = {"": 1.0, "walking": 1.4}, {"": 0.15}
_MIN_CONFIDENCE = 0.2
# Nobody reads a posture's probabilities, and sharp ones let a new posture take over sooner.
_POSTURE_SHARPNESS = 30.0
# λ1 and λ2 for each row.
_ACTIVITY_LAMBDAS, _POSTURE_LAMBDAS = (0.0006, 0.0016), (0.0004, 0.0004)


def build_starter(data: Path, weights: Path | None) -> Model:
    photos = read_photos(data, Observer(weights))
    takes, _ = read_takes(data)
    features = choose_features(
        photos["near"], objects=OBJECTS, legs_size=_LEGS_SIZE, smoothing_s=_SMOOTHING_S
    )
    rng = np.random.default_rng(0)
    photo_activities, photo_postures = {}, []
    for distance, clips in photos.items():
        photo_activities[distance], postured = _photo_samples(features, clips, rng)
        photo_postures += postured
    take_activities, take_postures = _take_samples(features, takes, rng)
    distant = photo_activities["mid"] + photo_activities["far"]
    looks = np.concatenate([sample.x[:1] for sample in distant if sample.label == BACKGROUND])
    activities = chain(
        *(_weighted(photo_activities[distance], totals) for distance, totals in _PHOTO_WEIGHTS.items()),
        _weighted([_dressed(features, sample, looks, rng) for sample in take_activities], _TAKE_WEIGHTS),
    )
    postures = chain(
        _weighted(take_postures, _TAKE_POSTURE_WEIGHTS), _weighted(photo_postures, _PHOTO_POSTURE_WEIGHTS)
    )
    return Model(
        features,
        replace(_fit(features, activities, _ACTIVITY_LAMBDAS), min_confidence=_MIN_CONFIDENCE),
        replace(
            _fit(features, postures, _POSTURE_LAMBDAS), sharpness=_POSTURE_SHARPNESS, stored_statistics={}
        ),
    )


def _fit(features: Features, samples: Iterable[Sample], lambdas: tuple[float, float]) -> Head:
    """The background class says what is unknown. A test of distance would refuse every real home."""
    samples = list(samples)
    rows = sum(len(sample.x) for sample in samples)
    return fit_head(features, samples, Options(lambdas[0] * rows, lambdas[1] * rows, kept_share=1.0))


def _photo_samples(
    features: Features, photos: Sequence[Clip], rng: np.random.Generator
) -> tuple[list[Sample], list[Sample]]:
    activities, postures = [], []
    for photo in tqdm(photos, "Varying photos", disable=None, leave=False):
        x = photo_rows(features, photo, rng, copies=2)
        if posture := PHOTO_POSTURES.get(photo.label):
            postures.append(
                Sample(without(features, x, objects=True, appearance=True), posture, photo.source)
            )
        x[-1:] = without(features, x[-1:], objects=rng.random() < 0.5, appearance=rng.random() < 0.5)
        activities.append(Sample(x, BACKGROUND if posture else photo.label, photo.source))
    return activities, postures


def _take_samples(
    features: Features, takes: Sequence[Take], rng: np.random.Generator
) -> tuple[list[Sample], list[Sample]]:
    activities: list[Sample] = []
    postures: list[Sample] = []
    odds = np.array([_FILMING_ODDS.get(take.label, 1.0) for take in takes])
    chosen = rng.choice(len(takes), _FILMINGS, p=odds / odds.sum())
    for take in tqdm([takes[index] for index in chosen], "Filming", disable=None, leave=False):
        x, *columns = take_rows(features, take, rng)
        for samples, labels in zip((activities, postures), columns, strict=True):
            samples += [
                Sample(x[labels == name], str(name), take.person) for name in sorted({*labels} - {""})
            ]
    return activities, postures


def _dressed(features: Features, sample: Sample, looks: np.ndarray, rng: np.random.Generator) -> Sample:
    """Give most rows the appearance of someone idle. Another activity's would teach to overlook that one."""
    dressed = rng.random((len(sample.x), 1)) < _DRESSED_SHARE
    borrowed = looks[rng.integers(len(looks), size=len(sample.x))] * dressed
    return sample._replace(x=sample.x + borrowed - without(features, borrowed, appearance=True))


def _weighted(samples: Sequence[Sample], totals: Mapping[str, float]) -> Iterator[Sample]:
    rows: Counter[str] = Counter()
    for sample in samples:
        rows[sample.label] += len(sample.x)
    for sample in samples:
        yield sample._replace(weight=totals.get(sample.label, totals[""]) / max(rows[sample.label], 1))
