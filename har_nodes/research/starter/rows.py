"""The starter's features, and its training rows: photos, video from homes, and mixtures of the two."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.constants
import yaml
from tqdm import tqdm

from har_nodes.classifier.features.default import DefaultFeatures
from har_nodes.classifier.features.layout import default_features
from har_nodes.classifier.features.looks import AGE, ATTRIBUTES, EMBEDDING, PHRASES, Looks
from har_nodes.classifier.features.tracks import columns_of
from har_nodes.classifier.head import BACKGROUND
from har_nodes.errors import HarError
from har_nodes.perception.networks.words import embed_phrases
from har_nodes.recordings.clips import Clip
from har_nodes.records import COCO_JOINTS, Embedding
from har_nodes.research.benchmarks.video import EXCUSED_WITHIN_S, observe
from har_nodes.research.datasets.action_photos import name_hash
from har_nodes.research.datasets.video_list import ListedVideo, read_video_list, within
from har_nodes.research.starter.sources import LABELS, photo_files, short_clips
from har_nodes.storage import BUNDLED
from har_nodes.training.cache import Observer
from har_nodes.training.rows import clip_rows

FOLDS = 5
CLASSES = (*LABELS, BACKGROUND)
PHOTO, IDLE_VIDEO, ACTIVE_VIDEO, MADE = "photo", "idle video", "active video", "made"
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
# An activity stands out less in a home than in a photo of it. A mixture takes this much of the photo's part.
_MIXED_SHARE = 0.6


class LabelledRows(NamedTuple):
    """A label's photos weigh 1 together, and so does each kind of video."""

    x: np.ndarray  # (N, d)
    labels: np.ndarray
    sources: np.ndarray  # PHOTO, IDLE_VIDEO, ACTIVE_VIDEO or MADE.
    folds: np.ndarray
    weights: np.ndarray
    right: np.ndarray  # (N, CLASSES): the answers that are no error. None where nobody can tell.

    def at(self, rows: np.ndarray) -> "LabelledRows":
        return LabelledRows(*(column[rows] for column in self))


class Material:
    """Everything in `data` that the starter learns from."""

    def __init__(self, data: Path, weights: Path | None) -> None:
        self.observer, self.videos = Observer(weights), read_video_list(data / "video")
        self.folds = _deal(self.videos)
        self.files = list(photo_files(data))
        self.photos = [
            file.observe(self.observer) for file in tqdm(self.files, "Photos", disable=None, leave=False)
        ]
        self.short_clips = list(tqdm(short_clips(data, self.observer), "Clips", disable=None, leave=False))
        filmed = [
            (video, Clip(str(video.path), "", observe(video, self.observer, small)))
            for video in tqdm(self.videos, "Video", disable=None, leave=False)
            for small in (False, True)
        ]
        looks = _looks(self.photos, [clip for _, clip in filmed], weights)
        self.features = default_features(COCO_JOINTS, False, OBJECTS, looks=looks, smoothing_s=_SMOOTHING_S)
        photos, video = self._photo_rows(), _balanced([self._video_rows(*pair) for pair in filmed])
        idle = video.at((video.sources == IDLE_VIDEO) & (video.weights > 0))
        self.rows = _joined([photos, video, _mixed(self.features, photos, idle), _waves(self.features, idle)])

    def _photo_rows(self) -> LabelledRows:
        clips = [*self.photos, *self.short_clips]
        found = [(clip, x[-1]) for clip in clips if len(x := clip_rows(self.features, clip).x)]
        labels = np.array([clip.label for clip, _ in found])
        counts = Counter(labels)
        return LabelledRows(
            np.array([x for _, x in found]),
            labels,
            np.full(len(labels), PHOTO),
            np.array([photo_fold(clip) for clip, _ in found]),
            np.array([1 / counts[label] for label in labels]),
            labels[:, None] == np.array(CLASSES),
        )

    def _video_rows(self, video: ListedVideo, clip: Clip) -> LabelledRows:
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
        sources, folds = (
            np.where(right[:, -1], IDLE_VIDEO, ACTIVE_VIDEO),
            np.full(len(x), self.folds[video.person]),
        )
        return LabelledRows(x, np.array(CLASSES)[indices], sources, folds, weights, right & video.labelled)


def photo_fold(clip: Clip) -> int:
    return name_hash(Path(clip.person or clip.source)) % FOLDS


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
    vectors = embed_phrases(phrases, weights)
    return Looks(both[0][0].network, mean, phrases, vectors)


def _embeddings(clips: Sequence[Clip]) -> Iterator[Embedding]:
    return (record for clip in clips for record in clip.observations if isinstance(record, Embedding))


def _joined(parts: Sequence[LabelledRows]) -> LabelledRows:
    return LabelledRows(*map(np.concatenate, zip(*parts, strict=True)))


def _balanced(clips: Sequence[LabelledRows]) -> LabelledRows:
    rows = _joined(clips)
    idle = (rows.labels == BACKGROUND).astype(int)
    return rows._replace(weights=rows.weights / np.bincount(idle, rows.weights)[idle])


def _mixed(features: DefaultFeatures, photos: LabelledRows, idle: LabelledRows) -> LabelledRows:
    """Return each photo with the look of an idle frame of its fold, plus what sets the photo apart.

    Most labels have no video, and would otherwise be known only as they look on the web.
    """
    embedding, hosts = columns_of(features, EMBEDDING), np.zeros(len(photos.x), int)
    for fold in range(FOLDS):
        own, guests = np.flatnonzero(idle.folds == fold), photos.folds == fold
        # Steps of the golden ratio spread every label over all the frames, as often as their weights say.
        shares = idle.weights[own].cumsum() / idle.weights[own].sum()
        hosts[guests] = own[np.searchsorted(shares, np.arange(guests.sum()) * scipy.constants.golden % 1)]
    apart = photos.x[:, embedding] - photos.x[photos.labels == BACKGROUND][:, embedding].mean(axis=0)
    vectors = features.embedding_mean + idle.x[:, embedding][hosts] + _MIXED_SHARE * apart
    at_face = photos.x[:, columns_of(features, "gesture")][:, 0]
    looked = features.look_columns(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), at_face)
    x = np.where(columns_of(features, *ATTRIBUTES), looked, photos.x)
    return _made(photos._replace(x=x, weights=photos.weights / 2))


def _waves(features: DefaultFeatures, idle: LabelledRows) -> LabelledRows:
    """Return the idle rows with a raised hand that swings, which is a wave whatever the last look showed.

    The photos show a wave without its motion, and the video shows none.
    """
    x = idle.x.copy()
    x[:, columns_of(features, "gesture")] = 0, 1, 1, 0
    x[:, np.flatnonzero(columns_of(features, PHRASES))[1::2]] = 0
    return _made(idle._replace(x=x, labels=np.full(len(x), "waving")))


def _made(rows: LabelledRows) -> LabelledRows:
    return rows._replace(sources=np.full(len(rows.x), MADE), right=np.zeros_like(rows.right))
