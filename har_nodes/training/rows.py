"""From labelled clips to rows of features, by the code that the running nodes use."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from har_nodes.body import joint_name
from har_nodes.classifier.features.joints import lacking
from har_nodes.classifier.features.layout import default_features
from har_nodes.classifier.features.looks import Looks
from har_nodes.classifier.features.paper import ATTRIBUTES, PaperFeatures
from har_nodes.classifier.features.tracks import Features, FeatureTrack, FrameContext, continues
from har_nodes.classifier.focus import Focus
from har_nodes.classifier.model import STARTER, Model
from har_nodes.errors import HarError
from har_nodes.names import canonical_name
from har_nodes.recordings.clips import Clip
from har_nodes.records import Embedding, Objects

FEATURE_SETS = ("default", "paper", "paper-probabilities")
# The most frequent object classes that get a slot, unless the user lists them.
MOST_OBJECTS = {"default": 32, "paper": 12, "paper-probabilities": 80}
MAX_FEATURES = 4000
CHUNK_FRAMES = 512


class Rows(NamedTuple):
    x: np.ndarray  # (N, d)
    stamps_s: np.ndarray  # (N,)


class Outline(NamedTuple):
    """What the choice of features needs to know of a clip, in a size that does not grow with its length."""

    source: str
    label: str
    first: FrameContext | None
    objects: frozenset[str]
    encoder: str


def contexts(clip: Clip) -> Iterator[FrameContext]:
    """Yield the main person in each frame that shows someone, up to the end of the clip's window."""
    objects, embeddings, focus = None, {}, Focus()
    for record in clip.observations:
        if isinstance(record, Objects):
            objects = record
        elif isinstance(record, Embedding):
            embeddings[record.person_id] = record
        elif record.skeletons and (clip.end_ns is None or record.header.stamp_ns <= clip.end_ns):
            person = focus.update(record.skeletons, record.header.stamp_s)
            yield FrameContext(record, person, objects, embeddings.get(person.id))


def outline(clip: Clip) -> Outline:
    detections = (record for record in clip.observations if isinstance(record, Objects))
    names = frozenset(one.name for record in detections for one in record.objects)
    encoders = (record.network for record in clip.observations if isinstance(record, Embedding))
    return Outline(clip.source, clip.label, next(contexts(clip), None), names, next(encoders, ""))


def row_chunks(features: Features, clip: Clip) -> Iterator[Rows]:
    """Yield the rows of `clip_rows` a few at a time, so that a long recording takes no more memory."""
    for track, run in _runs(features, clip):
        try:
            lacking(features.joints, run[0].frame.joint_names)
        except HarError as error:
            raise HarError(f"{clip.source}: {error}") from None
        x, seen = track.update(run)
        kept = (seen.any(axis=1) | [_is_pictured(features, one) for one in run]) & [
            clip.covers(one.frame.header.stamp_ns) for one in run
        ]
        yield Rows(x[kept], np.array([one.frame.header.stamp_s for one in run])[kept])


def _is_pictured(features: Features, context: FrameContext) -> bool:
    if features.looks:
        return features.looks.freshness(context) > 0
    return bool(features.network) and len(context.person.appearance) > 0


def clip_rows(features: Features, clip: Clip) -> Rows:
    """Return the main person's features in each frame of the window that has a joint or a look."""
    chunks = [Rows(np.zeros((0, features.size), np.float32), np.zeros(0)), *row_chunks(features, clip)]
    return Rows(*map(np.concatenate, zip(*chunks, strict=True)))


def _runs(features: Features, clip: Clip) -> Iterator[tuple[FeatureTrack, list[FrameContext]]]:
    track, run = FeatureTrack(features), list[FrameContext]()
    for context in contexts(clip):
        if run:
            goes_on = run[-1].person.id == context.person.id and continues(run[-1].frame, context.frame)
            if not goes_on or len(run) == CHUNK_FRAMES:
                yield track, run
                track, run = track if goes_on else FeatureTrack(features), []
        run.append(context)
    if run:
        yield track, run


def choose_features(
    clips: Sequence[Clip | Outline],
    kind: str = "default",
    objects: Sequence[str] | None = None,
    in_meters: bool | None = None,
) -> Features:
    """Lay features out for the joints, objects and looks that `clips` have.

    The encoder's looks are used if every label has some, and else the pose network's appearance.
    Unless `in_meters` says otherwise, the default features use pixels, which outlast a depth camera, and
    the paper's use meters; each takes the other where a clip has only that.
    """
    outlines = [outline(clip) if isinstance(clip, Clip) else clip for clip in clips]
    firsts = [one.first for one in outlines if one.first]
    if not firsts:
        raise HarError("nobody was seen in any of the recordings, so there is nothing to train on")
    names = Counter(first.frame.joint_names for first in firsts).most_common(1)[0][0]
    if in_meters is None:
        pixels = all(len(first.person.joints_px) for first in firsts)
        meters = all(len(first.person.joints_m) for first in firsts)
        in_meters = meters and (kind != "default" or not pixels)
    chosen = _most_seen(outlines, MOST_OBJECTS[kind]) if objects is None else map(canonical_name, objects)
    slots = tuple(dict.fromkeys(chosen))
    features: Features
    if kind == "default" and (looks := _looks(outlines)):
        features = default_features(names, in_meters, slots, looks=looks)
    elif kind == "default":
        features = default_features(names, in_meters, slots, _appearance(firsts))
    else:
        attributes = ATTRIBUTES if kind == "paper" else ("probability",)
        features = PaperFeatures(tuple(dict.fromkeys(map(joint_name, names))), in_meters, slots, attributes)
    if features.size > MAX_FEATURES:
        raise HarError(f"{features.size} features are over the limit of {MAX_FEATURES}: list fewer objects")
    return features


def _most_seen(outlines: Sequence[Outline], most: int) -> list[str]:
    counts = Counter(name for one in outlines for name in sorted(one.objects - {"person", ""}))
    return sorted(name for name, _ in counts.most_common(most))


def _appearance(firsts: Sequence[FrameContext]) -> tuple[str, np.ndarray]:
    """Return the network that gave most clips an appearance, and its mean."""
    looks: dict[tuple[str, int], list[np.ndarray]] = {}
    for frame, person, *_ in firsts:
        if frame.network and len(person.appearance) and np.isfinite(person.appearance).all():
            looks.setdefault((frame.network, len(person.appearance)), []).append(person.appearance)
    if not looks:
        return "", np.zeros(0, np.float32)
    (network, _), vectors = max(looks.items(), key=lambda item: len(item[1]))
    return network, np.mean(vectors, axis=0, dtype=np.float32)


def _looks(outlines: Sequence[Outline]) -> Looks | None:
    """Return the starter's phrases and mean. A label without looks would be told by their absence."""
    looks = Model.load(STARTER).features.looks if any(one.encoder for one in outlines) else None
    looked = {one.label for one in outlines if looks and one.encoder == looks.encoder}
    return looks if looked == {one.label for one in outlines} else None
