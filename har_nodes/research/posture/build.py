"""Trains the posture model: W on scripted bodies before a virtual camera, and U on words and pictures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from tqdm import tqdm

from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.classifier.features.layout import default_features
from har_nodes.classifier.posture import LYING, POSTURES, SIGHTS, UPRIGHT, PostureModel, softmax
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.words import embed_words
from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS
from har_nodes.research.datasets.cad60 import read_cad60
from har_nodes.research.datasets.msr import read_msr
from har_nodes.research.posture.bodies import Body, recorded_body
from har_nodes.research.posture.examples import LabelledCrops
from har_nodes.research.posture.stances import restaged
from har_nodes.research.posture.virtual_camera import BODY_RATE_HZ, VirtualCamera
from har_nodes.training.fit import Options, fit_head
from har_nodes.training.folds import Sample
from har_nodes.training.rows import clip_rows

_LEGS_SIZE = 480
_SMOOTHING_S = 0.15  # Less than activities have, since a posture changes in half a second.
_FILMINGS, _TAKE_S, _ROWS_PER_TAKE = 4000, 6, 16
# Walking looks like standing until there is some history, and few people bend for long.
_POSTURE_WEIGHTS = {"walking": 1.3, "bending": 0.7}
_LAMBDA_PER_ROW = 0.0004

PHRASES = {
    "standing": (
        "a person standing",
        "a person standing in a room",
        "a person walking",
        "a man standing upright",
    ),
    "sitting": (
        "a person sitting",
        "a person sitting on a chair",
        "a person sitting on a sofa",
        "a person sitting on a bed",
        "a person seated at a desk",
    ),
    "bending": (
        "a person bending over",
        "a person crouching",
        "a person squatting",
        "a person bending down to pick something up",
    ),
    "lying_on_floor": (
        "a person lying on the floor",
        "a person who has fallen on the floor",
        "a body lying on the ground",
        "a person lying on the carpet",
    ),
    "lying_on_furniture": (
        "a person lying on a bed",
        "a person lying on a sofa",
        "a person sleeping in bed",
        "a person resting on a couch",
    ),
    "upside_down": ("an upside down photo of a room", "an upside down photo of a person"),
    "picture": (
        "a poster of a person on a wall",
        "a framed portrait on a wall",
        "a television showing a person",
    ),
    "animal": ("a dog", "a cat", "a pet lying on the floor"),
    "nobody": (
        "an empty room",
        "an empty floor",
        "an empty bed",
        "furniture",
        "coats hanging on a rack",
        "a pile of clothes",
        "an empty chair",
    ),
}
_WORD_SHARPNESS = 115.0
_PULL_TO_WORDS = 0.008
_BIAS = 0.3


def build_posture_model(data: Path, weights: Path | None) -> PostureModel:
    encoder = load_encoder(weights, RuntimeSettings())
    examples = tqdm(LabelledCrops(data, weights), "Looking", disable=None, leave=False)
    vectors, labels = zip(*((encoder.embed(one.crop_bgr), one.labels) for one in examples), strict=True)
    looks = fit_looks(np.array(vectors), labels, word_weights(weights))
    return PostureModel(*fit_poses(data), encoder.description.id, *looks)


def word_weights(weights: Path | None) -> np.ndarray:
    """Return (768, SIGHTS): the classifier that words alone give."""
    texts = [text for name in SIGHTS for text in PHRASES[name]]
    vectors = dict(zip(texts, embed_words(texts, weights), strict=True))
    means = np.column_stack([np.mean([vectors[text] for text in PHRASES[name]], axis=0) for name in SIGHTS])
    return _WORD_SHARPNESS * means / np.linalg.norm(means, axis=0)


def fit_looks(
    vectors: np.ndarray, labels: Sequence[tuple[str, ...]], words: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return U and its intercept, by logistic regressions that stay near the words' classifier.

    An example counts as right under any of its labels. The upright postures are told apart first, on the
    examples that tell them apart, and then move together. The floor and furniture are left to words: there
    are so few rooms that a fit would learn the rooms.
    """
    mean = vectors.mean(axis=0)
    x = np.column_stack([vectors - mean, np.full(len(vectors), _BIAS)])
    allowed = np.array([[name in names for name in SIGHTS] for names in labels])
    weights = np.vstack([words, np.zeros(len(SIGHTS))])
    upright, lying = np.isin(SIGHTS, UPRIGHT), np.isin(SIGHTS, LYING)
    telling = ~allowed[:, ~upright].any(axis=1) & ~allowed[:, upright].all(axis=1)
    weights[:, upright] = _fit(
        x[telling], allowed[telling][:, upright], weights[:, upright], np.eye(len(UPRIGHT))
    )
    together = np.eye(len(SIGHTS))
    for group in (upright, lying):
        together[np.ix_(group, group)] = 1 / group.sum()
    weights = _fit(x, allowed, weights, together)
    return weights[:-1], _BIAS * weights[-1] - mean @ weights[:-1]


def _fit(x: np.ndarray, allowed: np.ndarray, start: np.ndarray, together: np.ndarray) -> np.ndarray:
    """Return weights (d, C) near `start`. Each change is projected by `together` (C, C)."""

    def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities = softmax(x @ (start + change.reshape(start.shape)))
        right = (probabilities * allowed).sum(axis=1, keepdims=True)
        slope = x.T @ (probabilities - probabilities * allowed / right) @ together
        return _PULL_TO_WORDS * change @ change - np.log(
            right
        ).sum(), slope.ravel() + 2 * _PULL_TO_WORDS * change

    return start + minimize(loss, np.zeros(start.size), jac=True, method="L-BFGS-B").x.reshape(start.shape)


def fit_poses(data: Path) -> tuple[DefaultFeatures, np.ndarray, np.ndarray]:
    """Return the features, W and its intercept."""
    bodies = [*map(recorded_body, [*read_cad60(data / "cad60"), *read_msr(data / "msr_daily_activity3d")])]
    features = default_features(COCO_JOINTS, False, legs_size=_LEGS_SIZE, smoothing_s=_SMOOTHING_S)
    rng = np.random.default_rng(0)
    chosen = tqdm(rng.integers(len(bodies), size=_FILMINGS), "Filming", disable=None, leave=False)
    samples = [sample for index in chosen for sample in _filmed(features, bodies[index], rng)]
    rows: Counter[str] = Counter()
    for sample in samples:
        rows[sample.label] += len(sample.x)
    weighted = (one._replace(weight=_POSTURE_WEIGHTS.get(one.label, 1) / rows[one.label]) for one in samples)
    strength = _LAMBDA_PER_ROW * rows.total()
    head = fit_head(features, weighted, Options(strength, strength, kept_share=1.0))
    order = [head.labels.index(name) for name in POSTURES]
    return features, head.weights[:, order], head.intercept[order]


def _filmed(features: DefaultFeatures, body: Body, rng: np.random.Generator) -> Iterator[Sample]:
    """Film a few seconds of a body, mostly on scripted legs, with a random camera."""
    length = _TAKE_S * BODY_RATE_HZ
    start = rng.integers(max(len(body.postures) - length, 1))
    body = body[start : start + length]
    body = restaged(body, rng) if rng.random() < 0.8 else body
    joints_m = body.joints_m(rng)
    x, stamps_s = clip_rows(features, Clip("", "", VirtualCamera.random(joints_m, rng).film(joints_m, rng)))
    # Denser at the start: someone who comes into view has no history, and must be answered all the same.
    kept = np.unique((np.linspace(0, 1, min(_ROWS_PER_TAKE, len(x))) ** 1.5 * (len(x) - 1)).astype(int))
    postures = body.postures[np.round(stamps_s[kept] * BODY_RATE_HZ).astype(int)]
    # A first frame has the features of someone who holds still, and such a person does not walk.
    postures[(kept == 0) & (postures == "walking")] = ""
    for name in sorted({*postures} - {""}):
        yield Sample(x[kept][postures == name], str(name), "")
