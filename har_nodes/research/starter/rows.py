"""The starter's features, and its training rows: photos, video from homes, and waves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from tqdm import tqdm

from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.classifier.features.layout import default_features
from har_nodes.classifier.features.looks import AGE, PHRASES, Looks
from har_nodes.classifier.features.tracks import columns_of
from har_nodes.classifier.head import BACKGROUND
from har_nodes.errors import HarError
from har_nodes.perception.networks.words import embed_words
from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, Embedding
from har_nodes.research.benchmarks.video import EXCUSED_WITHIN_S, observe
from har_nodes.research.datasets.action_photos import name_hash
from har_nodes.research.datasets.video_list import ListedVideo, read_video_list, within
from har_nodes.research.starter.sources import LABELS, photo_files
from har_nodes.storage import BUNDLED
from har_nodes.training.cache import Observer
from har_nodes.training.rows import clip_rows

FOLDS = 5
CLASSES = (*LABELS, BACKGROUND)
PHOTO, VIDEO, WAVE = "photo", "video", "wave"
# What is handled or sat on in a home. A taught activity can rest only on these.
OBJECTS = (
    *("apple", "banana", "bed", "book", "bottle", "bowl", "cake", "cell_phone", "chair", "couch", "cup"),
    *("dining_table", "donut", "fork", "hot_dog", "keyboard", "knife", "laptop", "microwave", "oven"),
    *("pizza", "potted_plant", "refrigerator", "remote", "sandwich", "sink", "spoon", "toothbrush", "tv"),
    "wine_glass",
)
_SMOOTHING_S = 0.15
_ROW_STEP_S = 0.4
_UNCLEAR_WITHIN_S = 1.0


class Rows(NamedTuple):
    """A label's photos weigh 1 together. So do the waves, the idle video, and the video of activities."""

    x: np.ndarray  # (N, d)
    labels: np.ndarray
    sources: np.ndarray  # PHOTO, VIDEO or WAVE.
    folds: np.ndarray
    weights: np.ndarray
    right: np.ndarray  # (N, CLASSES): the answers that are no error. None, in video that nobody labelled.

    def at(self, rows: np.ndarray) -> "Rows":
        return Rows(*(column[rows] for column in self))


class Material:
    """Everything in `data` that the starter learns from."""

    def __init__(self, data: Path, weights: Path | None) -> None:
        self.observer, self.videos = Observer(weights), read_video_list(data / "video")
        self.folds = _deal(self.videos)
        self.files = list(photo_files(data))
        self.photos = [
            file.observe(self.observer) for file in tqdm(self.files, "Photos", disable=None, leave=False)
        ]
        filmed = [
            (video, Clip(str(video.path), "", observe(video, self.observer, small)))
            for video in tqdm(self.videos, "Video", disable=None, leave=False)
            for small in (False, True)
        ]
        looks = _looks(self.photos, [clip for _, clip in filmed], weights)
        self.features = default_features(COCO_JOINTS, False, OBJECTS, looks=looks, smoothing_s=_SMOOTHING_S)
        video_rows = _balanced([self._video_rows(video, clip) for video, clip in filmed])
        self.rows = _joined([self._photo_rows(), video_rows, _waves(self.features, video_rows)])

    def _photo_rows(self) -> Rows:
        found = [
            (file, clip_rows(self.features, clip).x)
            for file, clip in zip(self.files, self.photos, strict=True)
        ]
        files = [file for file, x in found if len(x)]
        labels = np.array([file.label for file in files])
        counts = Counter(labels)
        return Rows(
            np.concatenate([x for _, x in found]),
            labels,
            np.full(len(labels), PHOTO),
            np.array([photo_fold(file.path) for file in files]),
            np.array([1 / counts[label] for label in labels]),
            labels[:, None] == np.array(CLASSES),
        )

    def _video_rows(self, video: ListedVideo, clip: Clip) -> Rows:
        """A label's rows in one clip weigh the square root of their number. Unclear rows weigh nothing."""
        x, stamps_s = clip_rows(self.features, clip)
        looked = x[:, columns_of(self.features, AGE)][:, 0] < 0.5
        x, stamps_s = x[looked], stamps_s[looked]
        kept = np.diff(stamps_s // _ROW_STEP_S, prepend=np.nan) != 0
        x, stamps_s = x[kept], stamps_s[kept]
        shown, near, right = (
            np.column_stack([within(spans, label, stamps_s, slack_s) for label in CLASSES])
            for spans, slack_s in (
                (video.shown, 0),
                (video.allowed, _UNCLEAR_WITHIN_S),
                (video.allowed, EXCUSED_WITHIN_S),
            )
        )
        right[:, -1] = ~shown.any(axis=1)
        indices = np.where(right[:, -1], len(LABELS), shown.argmax(axis=1))
        clear = (shown.sum(axis=1) == 1) | ~near.any(axis=1)
        weights = clear / np.sqrt(np.bincount(indices, clear).clip(1))[indices]
        sources, folds = np.full(len(x), VIDEO), np.full(len(x), self.folds[video.person])
        return Rows(x, np.array(CLASSES)[indices], sources, folds, weights, right & video.labelled)


def photo_fold(path: Path) -> int:
    return name_hash(path) % FOLDS


def _deal(videos: Sequence[ListedVideo]) -> dict[str, int]:
    """Give people to the folds in turn, those with the most activities first."""
    shown: Counter[str] = Counter()
    for video in videos:
        shown[video.person] += len({span.label for span in video.shown})
    people = sorted(shown, key=lambda person: (-shown[person], person))
    return {person: place % FOLDS for place, person in enumerate(people)}


def _looks(photos: Sequence[Clip], videos: Sequence[Clip], weights: Path | None) -> Looks:
    """The mean lies halfway between web photos and video from homes, so that neither looks like a phrase."""
    both = [list(_embeddings(clips)) for clips in (photos, videos)]
    if not all(both):
        raise HarError("the starter learns from the encoder's looks: run `har models download`")
    mean = np.mean([np.mean([one.vector for one in looks], axis=0) for looks in both], axis=0)
    headings = yaml.safe_load((BUNDLED / "phrases.yaml").read_text("utf-8"))
    phrases = tuple(phrase for listed in headings.values() for phrase in listed)
    vectors = embed_words([f"a photo of a person {phrase}." for phrase in phrases], weights)
    return Looks(both[0][0].network, mean, phrases, vectors)


def _embeddings(clips: Sequence[Clip]) -> Iterator[Embedding]:
    return (record for clip in clips for record in clip.observations if isinstance(record, Embedding))


def _joined(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _balanced(clips: Sequence[Rows]) -> Rows:
    rows = _joined(clips)
    idle = (rows.labels == BACKGROUND).astype(int)
    return rows._replace(weights=rows.weights / np.bincount(idle, rows.weights)[idle])


def _waves(features: DefaultFeatures, video: Rows) -> Rows:
    """Return the idle rows with a raised hand that swings, which is a wave whatever the last look showed.

    The photos show a wave without its motion, and the video shows none.
    """
    idle = video.at((video.labels == BACKGROUND) & (video.weights > 0))
    idle.x[:, columns_of(features, "gesture")] = 0, 1, 1
    idle.x[:, np.flatnonzero(columns_of(features, PHRASES))[1::2]] = 0
    labels, sources = np.full(len(idle.x), "waving"), np.full(len(idle.x), WAVE)
    return idle._replace(labels=labels, sources=sources, right=np.zeros_like(idle.right))
