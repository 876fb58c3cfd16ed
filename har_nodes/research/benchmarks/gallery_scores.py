"""Enrolls five photos of each object, and names the others."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.spatial.distance import cdist

from har_nodes.counter.naming.cutout import cut_out
from har_nodes.counter.naming.gallery import VIEWS, Gallery, Segment
from har_nodes.counter.naming.histograms import paper_histogram
from har_nodes.errors import HarError
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.research.datasets.object_views import ObjectView

ROUNDS = 3
GAINS_BGR = {
    "64 px, 40% darker": (0.6, 0.6, 0.6),
    "64 px, 20% brighter": (1.2, 1.2, 1.2),
    "64 px, warmer light": (0.95, 1.0, 1.05),
    "64 px, much cooler light": (1.1, 1.0, 0.9),
}


def _chi_square(queries: np.ndarray, views: np.ndarray) -> np.ndarray:
    return np.array([((views - query) ** 2 / (views + query + 1e-12)).sum(axis=1) for query in queries])


DISTANCES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "Correlation": lambda queries, views: cdist(queries, views, "correlation"),
    "Chi-square": _chi_square,
    "Intersection": lambda queries, views: cdist(queries, views, "cityblock") / 2,
    "Bhattacharyya": lambda queries, views: cdist(np.sqrt(queries), np.sqrt(views)) / np.sqrt(2),
}


@dataclass(frozen=True, eq=False)
class Described:
    """One photo under each histogram that is compared, and as the counter might see it."""

    photo: ObjectView
    histograms: dict[str, np.ndarray]
    segment: Segment
    far: Segment
    changed_segments: dict[str, Segment]


@dataclass(frozen=True)
class PhotoAnswers:
    """The answers for one photo; "" is a rejection."""

    source: str
    truth: str
    label: str
    label_if_never_enrolled: str
    changed_labels: dict[str, str]


@dataclass(frozen=True)
class SetScores:
    errors: dict[str, dict[str, float]]
    trials: list[PhotoAnswers]


def describe_photo(photo: ObjectView, encoder: CounterEncoder | None = None) -> Described:
    image, mask = photo.image_bgr, cut_out(photo.image_bgr)
    segment = Segment(image, mask)
    histograms = {
        "the paper's, whole photo": paper_histogram(image, np.ones_like(mask)),
        "the paper's, cut out": paper_histogram(image, mask),
        "ours": segment.view,
    }
    far = segment.from_afar()
    changed = {
        change: Segment((far.image_bgr * gains).clip(0, 255).astype(np.uint8), far.mask)
        for change, gains in GAINS_BGR.items()
    }
    if encoder:
        encoder.embed([segment, far, *changed.values()])
    return Described(photo, histograms, segment, far, changed)


def score_set(photos: Sequence[Described]) -> SetScores:
    rounds = list(_rounds(photos))
    errors = {
        kind: {
            name: float(np.mean([_error(kind, distance, *split) for split in rounds]))
            for name, distance in DISTANCES.items()
        }
        for kind in photos[0].histograms
    }
    return SetScores(errors, [trial for split in rounds for trial in _trials(*split)])


def _rounds(photos: Sequence[Described]) -> Iterator[tuple[list[Described], list[Described]]]:
    """Yield enrolled and tested photos: five evenly spaced of each object, starting one later each round."""
    ordered = sorted(photos, key=lambda each: each.photo.order)
    objects = [list(views) for _, views in groupby(ordered, key=lambda each: each.photo.name)]
    if len(objects) < 2 or min(map(len, objects)) <= VIEWS:
        raise HarError(f"each set needs two or more objects, with more than {VIEWS} photos of each")
    for start in range(ROUNDS):
        enrolled = [
            views[(start + step * len(views) // VIEWS) % len(views)]
            for views in objects
            for step in range(VIEWS)
        ]
        chosen = set(enrolled)
        yield enrolled, [each for each in ordered if each not in chosen]


def _error(kind: str, distance: Callable, enrolled: list[Described], tested: list[Described]) -> float:
    """Return the share of wrong names from the plain nearest neighbor, which rejects nothing."""
    queries, views = (np.array([each.histograms[kind] for each in group]) for group in (tested, enrolled))
    pairs = zip(tested, distance(queries, views).argmin(axis=1), strict=True)
    return float(np.mean([each.photo.name != enrolled[nearest].photo.name for each, nearest in pairs]))


def _trials(enrolled: list[Described], tested: list[Described]) -> Iterator[PhotoAnswers]:
    gallery = Gallery()
    for each in enrolled:
        gallery.add_segment(each.photo.name, each.segment, is_photo=True)
        if each.segment.embedding is not None:
            gallery.add_embeddings(each.photo.name, each.segment, each.far)
    for name, group in groupby(tested, key=lambda each: each.photo.name):
        others = Gallery()
        others.merge(gallery)
        others.forget(name)
        for each in group:
            changed = {change: gallery.identify(seen).name for change, seen in each.changed_segments.items()}
            labels = (gallery.identify(each.segment).name, others.identify(each.segment).name)
            yield PhotoAnswers(each.photo.source, name, *labels, changed)
