"""From a lesson's recordings and words to rows and vectors, the same every time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from har_nodes.classifier.features.described import DescribedFeatures, Description
from har_nodes.classifier.features.looks import ATTRIBUTES, EMBEDDING
from har_nodes.classifier.features.tracks import Features, columns_of
from har_nodes.classifier.head import BACKGROUND
from har_nodes.errors import HarError
from har_nodes.perception.networks import weights as networks
from har_nodes.perception.networks.words import embed_phrases
from har_nodes.recordings.clips import Clip
from har_nodes.records import Skeletons
from har_nodes.training.cache import Seen
from har_nodes.training.examples import spaced
from har_nodes.training.fit import thinned
from har_nodes.training.rows import clip_rows
from har_nodes.training.variations import augmented, without

_VIEWS, _VIEW_STEP_S = 4, 0.19
_MOST_FRAMES, _MOST_PHOTOS, _MOST_VARIED, _MOST_VARIED_WITH_LOOKS = 24, 400, 48, 12
# A label weighs as much as one of the base model's from this many frames, at 10 a second, or photos on.
_FULL_FRAMES, _FULL_PHOTOS = 100, 40
# A label's own words count if this quantile of their likeness is higher in the lesson than in other footage.
_FITTING_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Shown:
    x: np.ndarray
    """(N, d): frames as they were seen."""
    varied: np.ndarray
    """(M, d): from other angles, and without the looks that would tie the label to a room or a shirt."""
    amount: float
    """1 for enough."""
    looked: np.ndarray
    """Those of `x` that the encoder really looked at."""
    has_looks: bool
    """Whether it is video that the encoder looked at."""


def study(
    features: Features, label: str, recordings: Sequence[Sequence[Seen]], ordinary: np.ndarray
) -> Shown:
    """Variations of a video get the encoder's looks of the `ordinary` rows (N, d) in place of their own."""
    rng, nothing = np.random.default_rng(0), np.zeros((0, features.size), np.float32)
    looks = columns_of(features, *ATTRIBUTES)
    frames, photos, varied = [nothing], [nothing], [nothing]
    for recording in recordings:
        clip = Clip(f"the recording of {label}", label, recording)
        x, stamps_s = clip_rows(features, clip)
        (photos if clip.photo else frames).append(x[thinned(stamps_s)])
        sparse = _sparse(recording)
        for view in range(_VIEWS):
            x = clip_rows(features, replace(clip, observations=augmented(sparse, rng, flicker=0.004))).x
            x = x[:: len(x) // _MOST_VARIED + 1]
            x = without(features, x, objects=view in (0, 2), appearance=not clip.photo or view == 1)
            if view and len(ordinary) and not clip.photo:
                x[:, looks] = rng.choice(ordinary, len(x))[:, looks]
            varied.append(x)
    amount = sum(map(len, frames)) / _FULL_FRAMES + sum(map(len, photos)) / _FULL_PHOTOS
    x = np.concatenate([_some(frames, _MOST_FRAMES), _some(photos, _MOST_PHOTOS)])
    has_looks = any(x[:, columns_of(features, EMBEDDING)].any() for x in frames)
    looked = x[x[:, columns_of(features, EMBEDDING)].any(axis=1)]
    if len(ordinary) and looks.any() and not len(looked):
        # It was recorded without the encoder, and must also be told once the encoder looks.
        x = np.tile(x, (3, 1))
        x[len(x) // 3 :, looks] = rng.choice(ordinary, 2 * len(x) // 3)[:, looks]
    return Shown(
        x,
        _some(varied, _MOST_VARIED_WITH_LOOKS if has_looks else _MOST_VARIED),
        min(amount, 1.0),
        looked,
        has_looks,
    )


def described(features: Features, texts: Sequence[str], weights: Path | None) -> Description:
    if features.looks is None:
        raise HarError(
            "this model was trained without the encoder, so words mean nothing to it: show the activity, "
            "teach the starter, or train the model again"
        )
    wanted, present = (
        features.looks.encoder,
        networks.describe(networks.weights_folder(weights), "encoder").id,
    )
    if present != wanted:
        raise HarError(f"this model knows the encoder {wanted}, but the weights folder has {present}")
    vectors = embed_phrases(texts, weights)
    return Description(" or ".join(texts)[:80], vectors, 0.0)


def own_words(
    features: Features, label: str, shown: Shown, others: np.ndarray, weights: Path | None
) -> Description | None:
    """Return the label as a description, unless the encoder is absent or sees no such thing in the lesson."""
    if label != BACKGROUND and len(x := shown.looked):
        with suppress(HarError):
            words = described(features, [label.replace("_", " ")], weights)
            log_odds = DescribedFeatures(features, [words]).log_odds
            if np.quantile(log_odds(x), _FITTING_SHARE) > np.quantile(log_odds(others), _FITTING_SHARE):
                return words
    return None


def _some(parts: Sequence[np.ndarray], most: int) -> np.ndarray:
    x = np.concatenate(parts)
    return x[spaced(len(x), most)].astype(np.float32)


def _sparse(recording: Sequence[Seen]) -> list[Seen]:
    kept: list[Seen] = []
    last_s = -np.inf
    for record in recording:
        if not isinstance(record, Skeletons):
            kept.append(record)
        elif not 0 <= record.header.stamp_s - last_s < _VIEW_STEP_S:
            kept.append(record)
            last_s = record.header.stamp_s
    return kept
