"""An object's views for enrollment, from photos or from the times it is set down, and what they look like."""

import collections
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from har_nodes.boxes import iou
from har_nodes.counter.naming.classes import TABLEWARE, counter_name, is_credible
from har_nodes.counter.naming.cutout import cut_out
from har_nodes.counter.naming.gallery import Gallery, Segment
from har_nodes.counter.naming.vocabulary import GROCERIES
from har_nodes.counter.regions import Region
from har_nodes.fusion.router import Router
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.fusion.stages.motion import MotionStage
from har_nodes.fusion.stages.stage import Mode
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import network_path, weights_folder
from har_nodes.records import Action, Counter, Frame, Objects

_LEAST_OVERLAP = 0.3


@dataclass(frozen=True)
class View:
    """The object in `box_px` of a picture."""

    frame: Frame
    box_px: np.ndarray
    segment: Segment
    is_photo: bool = False

    @classmethod
    def of_photo(cls, frame: Frame) -> "View":
        mask = cut_out(frame.image_bgr)
        return cls(frame, Region(mask).box, Segment(frame.image_bgr, mask), is_photo=True)


class Enrollment:
    """Watches one camera as the nodes do, through the enrollment of one object after another."""

    def __init__(
        self, frames: Iterable[Frame], weights: Path | None, files: Mapping[str, Path | None]
    ) -> None:
        nodes = "motion,skeleton,object" if _has_detector(weights) else "motion"
        given = {name: path for name, path in {**files, "weights": weights}.items() if path}
        self._router = Router.offline({"nodes": nodes, **given})
        self._counters = self._watch(frames)
        self._earlier_ids: set[int] = set()

    def wait_until_ready(self) -> None:
        """Return once the counter has been seen as it is before the first object comes."""
        next((counter for _, counter in self._counters if not counter.suspended), None)

    def next_object(self) -> Iterator[View]:
        """Yield a view each time that the first thing to be set down is set down."""
        ignored, own_id = set(self._earlier_ids), None
        for frame, counter in self._counters:
            placed = [
                x for x in counter.objects if x.action in (Action.ADD, Action.MOVE) and x.id not in ignored
            ]
            # Another side may look like another object, so any may be the one once that has left its place.
            if any(x.id == own_id and x.action in (Action.UNCHANGED, Action.MOVE) for x in counter.objects):
                placed = [x for x in placed if x.id == own_id]
            if len(placed) == 1:
                self._earlier_ids.add(own_id := placed[0].id)
                stage = next(x.stage for x in self._router.runners if isinstance(x.stage, MotionStage))
                yield View(frame, placed[0].box_px, stage.cut_out(own_id))

    def _watch(self, frames: Iterable[Frame]) -> Iterator[tuple[Frame, Counter]]:
        frame = None
        for frame in frames:
            yield from ((frame, x) for x in self._router.route(frame) if isinstance(x, Counter))
        if frame:
            yield from ((frame, x) for x in self._router.finish() if isinstance(x, Counter))


@dataclass(frozen=True)
class Opinion:
    """What most views look like to each network: "" for nothing that it knows, None without the network."""

    encoder: str | None
    detector: str | None
    is_far: bool
    """That is far from the name given."""


class Examiner:
    """Shows views to whichever of the encoder and the detector this host has."""

    def __init__(self, weights: Path | None) -> None:
        self._encoder = CounterEncoder.if_there(weights, RuntimeSettings())
        parameters = {"nodes": "object", "weights": weights or ""}
        self._router = Router.offline(parameters, Mode(photo_looks=1)) if _has_detector(weights) else None

    def gallery(self, name: str, views: Sequence[View]) -> Gallery:
        """Return a gallery of these views alone, and give each view's segment its embedding."""
        gallery = Gallery(self._encoder.id if self._encoder else "")
        for view in views:
            gallery.add_segment(name, view.segment, view.is_photo)
        for view in views if self._encoder else ():
            assert self._encoder
            self._encoder.embed(pair := (view.segment, view.segment.from_afar()))
            gallery.add_embeddings(name, *pair)
        return gallery

    def opinion(self, name: str, description: str, views: Sequence[View]) -> Opinion:
        """Judge views that `gallery` has taken."""
        detector = _commonest(self._detect(self._router, view) for view in views) if self._router else None
        if not self._encoder:
            return Opinion(None, detector, name in GROCERIES and detector in {*TABLEWARE, "glass"})
        vocabulary = self._encoder.vocabulary({name: description})
        embeddings = [view.segment.embedding for view in views if view.segment.embedding is not None]
        mean = np.mean(embeddings, axis=0)
        mean /= np.linalg.norm(mean)
        return Opinion(vocabulary.nearest(mean), detector, vocabulary.is_far_from(mean, name))

    @staticmethod
    def _detect(router: Router, view: View) -> str:
        found = (
            x for record in router.photo(view.frame) if isinstance(record, Objects) for x in record.objects
        )
        fits = {
            counter_name(x.name): fit * x.probability
            for x in sorted(found, key=lambda x: x.probability)
            if is_credible(x.name, x.probability) and (fit := iou(x.box_px, view.box_px)) > _LEAST_OVERLAP
        }
        return max(filter(None, fits), key=fits.__getitem__, default="")


def _commonest(names: Iterable[str]) -> str:
    return collections.Counter(names).most_common(1)[0][0]


def _has_detector(weights: Path | None) -> bool:
    """A folder that was named must have it, and its lack is then told."""
    return weights is not None or network_path(weights_folder(None), "detect").exists()
