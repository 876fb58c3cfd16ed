"""Names enrolled objects: the nearest view by Bhattacharyya distance, unless it is too far.

Where both the object and what is seen have embeddings, the distance between those is added.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from har_nodes import storage
from har_nodes.counter.naming.cutout import cut_out
from har_nodes.counter.naming.histograms import VIEW_SIZE, view_histogram
from har_nodes.errors import HarError
from har_nodes.names import canonical_name

FORMAT = 1
VIEWS = 5
MAX_VIEWS = 200
MAX_NAME_LENGTH = 64
LEAST_REJECT_DISTANCE = 0.18  # What size, exposure and a loose mask alone can add.
MOST_REJECT_DISTANCE = 0.42
SPREAD_FACTOR = 1.1
LEAST_LABEL_SHARE = 0.08
USUAL_SPREAD = 0.12  # Stands in for the spread of an object that has one view.
COLOR_CAST = 0.07  # More red and less blue, or the reverse, as between daylight and a lamp.
NEAR_MISS = 0.2
OTHER_LIGHT_MARGIN = 0.04  # A stranger gets three tries, so the later two must fit better.
JOINT_REJECT_DISTANCE = 0.745  # For colors plus embeddings, which fail on different pairs of cartons.
SMALL_SIDE_PX = 64  # A photo is sharper than the counter's camera, so it is also enrolled at this size.
SQUARE_MARGIN = 0.08
EMBEDDING_SIZE = 768
_WIDTHS = {"views": VIEW_SIZE, "photos": VIEW_SIZE, "embeddings": EMBEDDING_SIZE, "small": EMBEDDING_SIZE}


def default_gallery_path() -> Path:
    return storage.home() / "gallery.npz"


def object_name(text: str) -> str:
    """Return the name under which `text` is enrolled."""
    name = canonical_name(text)
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise HarError(f"an object's name needs 1 to {MAX_NAME_LENGTH} printable characters, such as 'milk'")
    return name


@dataclass(eq=False)
class Segment:
    """Something to be named: what `mask`, which is not empty, covers in a picture."""

    image_bgr: np.ndarray
    mask: np.ndarray
    embedding: np.ndarray | None = None
    """The encoder's unit vector of `square`."""

    @property
    def square(self) -> np.ndarray:
        """The box around the object, padded with gray: a square of the picture would show its neighbors."""
        left, top, width, height = cv2.boundingRect((self.mask > 0).view(np.uint8))
        margin = round(SQUARE_MARGIN * max(width, height))
        box = self.image_bgr[: top + height + margin, : left + width + margin]
        box = box[max(top - margin, 0) :, max(left - margin, 0) :]
        rows, columns = max(box.shape[:2]) - np.array(box.shape[:2])
        borders = (rows // 2, rows - rows // 2, columns // 2, columns - columns // 2)
        return cv2.copyMakeBorder(box, *borders, cv2.BORDER_CONSTANT, value=(128, 128, 128))

    def from_afar(self) -> "Segment":
        """Return the object as a camera sees it across a room: at most SMALL_SIDE_PX long."""
        scale = min(SMALL_SIDE_PX / max(cv2.boundingRect((self.mask > 0).view(np.uint8))[2:]), 1)
        size = [max(round(side * scale), 1) for side in self.mask.shape[::-1]]
        pictures = (self.image_bgr, (self.mask > 0) * np.uint8(255))
        return Segment(*(cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in pictures))

    @cached_property
    def view(self) -> np.ndarray:
        return view_histogram(self.image_bgr, self.mask)

    @cached_property
    def views_in_other_light(self) -> list[np.ndarray]:
        gains = (np.diag([1 - cast, 1, 1 + cast]) for cast in (COLOR_CAST, -COLOR_CAST))
        return [view_histogram(cv2.transform(self.image_bgr, each), self.mask) for each in gains]


def bhattacharyya(overlap: np.ndarray) -> np.ndarray:
    """Return the distance sqrt(1 - Σ sqrt(p q)), given that sum: 0 for equal histograms, at most 1."""
    return np.sqrt(np.clip(1 - overlap, 0, 1))


def embedding_distance(cosine: np.ndarray) -> np.ndarray:
    """Return sqrt(1 - cosine), which is on the scale of the colors' distance."""
    return bhattacharyya(cosine)


@dataclass(frozen=True, slots=True)
class Match:
    """The nearest enrolled object, however far."""

    nearest: str = ""
    distance: float = 1.0
    reject_distance: float = 0.0

    @property
    def name(self) -> str:
        return self.nearest if self.distance <= self.reject_distance else ""


class _Index(NamedTuple):
    roots: np.ndarray
    names: tuple[str, ...]
    reject_distances: np.ndarray
    is_photo: np.ndarray
    mean_embeddings: dict[str, np.ndarray]


class Gallery:
    """Holds each object's views, and the histograms of its whole photos in case they were cropped to it."""

    def __init__(self, encoder_id: str = "") -> None:
        self._tables: dict[str, dict[str, list[np.ndarray]]] = {key: {} for key in _WIDTHS}
        self._views, self._photos = self._tables["views"], self._tables["photos"]
        self._encoder_id = encoder_id
        self._index: _Index | None = None

    @classmethod
    def load(cls, path: Path | None = None) -> "Gallery":
        """Read `path`; given None, what `har enroll` stored, or an empty gallery."""
        gallery = cls()
        if path is None and not default_gallery_path().exists():
            return gallery
        path = path or default_gallery_path()
        facts, arrays = storage.load_arrays(path, "gallery", FORMAT)
        try:
            gallery._encoder_id = str(facts.get("encoder", ""))
            for key, table in gallery._tables.items():
                is_histogram = _WIDTHS[key] == VIEW_SIZE
                if not (is_histogram or gallery._encoder_id):
                    continue
                rows, least = arrays[key].astype(np.float32), 0 if is_histogram else -1
                if rows.shape[1:] != (_WIDTHS[key],) or not ((rows >= least) & (rows <= 1)).all():
                    raise ValueError("neither histograms nor embeddings")
                for name, row in zip(facts[key], rows, strict=True):
                    gallery._append(table, name, row)
        except (KeyError, TypeError, ValueError) as error:
            raise HarError(f"{path}: not a gallery file, or damaged") from error
        return gallery

    def save(self, path: Path) -> None:
        names, arrays = {}, {}
        for key, table in self._tables.items():
            names[key] = [name for name, rows in table.items() for _ in rows]
            arrays[key] = np.reshape([row for rows in table.values() for row in rows], (-1, _WIDTHS[key]))
        storage.save_arrays(path, "gallery", FORMAT, {**names, "encoder": self._encoder_id}, arrays)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(self._views))

    def views(self, name: str) -> np.ndarray:
        """Return the (N, VIEW_SIZE) histograms of one object; N is 0 if it is not enrolled."""
        return np.reshape(self._views.get(canonical_name(name), []), (-1, VIEW_SIZE))

    def add(self, name: str, image_bgr: np.ndarray, mask: np.ndarray | None = None) -> None:
        """Enroll what `mask` covers; without one, the object in the middle of the photo."""
        self.add_segment(name, Segment(image_bgr, cut_out(image_bgr) if mask is None else mask), mask is None)

    def add_segment(self, name: str, segment: Segment, is_photo: bool) -> None:
        if not segment.mask.any():
            raise HarError(f"cannot enroll {name}: the mask is empty")
        self.add_view(name, segment.view)
        # In a photo cropped to the object, what was cut out is only its label.
        if is_photo and segment.mask.mean() >= LEAST_LABEL_SHARE:
            self._append(self._photos, name, view_histogram(segment.image_bgr, np.ones_like(segment.mask)))

    def add_embeddings(self, name: str, near: Segment, far: Segment) -> None:
        """Add the embeddings of a view that was enrolled, and of `near.from_afar()`."""
        for key, segment in (("embeddings", near), ("small", far)):
            assert segment.embedding is not None
            self._append(self._tables[key], name, segment.embedding.astype(np.float32))

    def has_embeddings(self, name: str) -> bool:
        return name in self._tables["embeddings"] and name in self._tables["small"]

    def use_encoder(self, encoder_id: str) -> None:
        """Name the network whose embeddings are to come. Those of another do not compare, and are dropped."""
        if encoder_id != self._encoder_id:
            self._tables |= {"embeddings": {}, "small": {}}
            self._encoder_id, self._index = encoder_id, None

    def add_view(self, name: str, view: np.ndarray) -> None:
        self._append(self._views, name, view)

    def merge(self, other: "Gallery") -> None:
        """Add what `other` holds and this does not."""
        self.use_encoder(other._encoder_id or self._encoder_id)
        for key, table in other._tables.items():
            for name, rows in table.items():
                held = {row.tobytes() for row in self._tables[key].get(name, ())}
                for row in rows:
                    if row.tobytes() not in held:
                        self._append(self._tables[key], name, row)

    def forget(self, name: str) -> None:
        for table in self._tables.values():
            table.pop(canonical_name(name), None)
        self._index = None

    def match(self, image_bgr: np.ndarray, mask: np.ndarray | None = None) -> str:
        """Return the object's name, or "" if it is like nothing enrolled."""
        if not self._views or (mask is not None and not mask.any()):
            return ""
        return self.identify(Segment(image_bgr, cut_out(image_bgr) if mask is None else mask)).name

    def identify(self, segment: Segment) -> Match:
        by_color = self._identify_by_color(segment)
        if segment.embedding is None or not any(map(self.has_embeddings, self._views)):
            return by_color
        joint = self._nearest_jointly(segment.view, segment.embedding)
        enrolled_without = by_color.name and not self.has_embeddings(by_color.name)
        return by_color if enrolled_without and not joint.name else joint

    def _nearest_jointly(self, view: np.ndarray, embedding: np.ndarray) -> Match:
        index = self._index = self._index or self._build_index()
        colors = bhattacharyya(np.sqrt(view) @ index.roots)
        owners = np.where(index.is_photo & (colors > index.reject_distances), "", index.names)
        distance, name = min(
            (float(colors[owners == name].min() + embedding_distance(means @ embedding).min()), name)
            for name, means in index.mean_embeddings.items()
        )
        return Match(name, distance, JOINT_REJECT_DISTANCE)

    def _identify_by_color(self, segment: Segment) -> Match:
        """A near miss is looked at again in warmer and in cooler light."""
        match = self.nearest(segment.view)
        if match.name or match.distance > match.reject_distance + NEAR_MISS:
            return match
        other = min(map(self.nearest, segment.views_in_other_light), key=lambda each: each.distance)
        return other if other.distance + OTHER_LIGHT_MARGIN <= other.reject_distance else match

    def nearest(self, view: np.ndarray) -> Match:
        if not self._views:
            return Match()
        index = self._index = self._index or self._build_index()
        distances = bhattacharyya(np.sqrt(view) @ index.roots)
        distances[index.is_photo & (distances > index.reject_distances)] = np.inf
        nearest = int(distances.argmin())
        return Match(index.names[nearest], float(distances[nearest]), float(index.reject_distances[nearest]))

    def _append(self, table: dict[str, list[np.ndarray]], name: str, histogram: np.ndarray) -> None:
        rows = table.setdefault(object_name(name), [])
        if len(rows) >= MAX_VIEWS:
            raise HarError(f"{name} would have more than {MAX_VIEWS} views: give fewer, {VIEWS} are enough")
        rows.append(histogram)
        self._index = None

    def _build_index(self) -> _Index:
        entries = []
        for name in self._views:
            views = self.views(name)
            limit = reject_distance(views)
            # The mean view stands for the sides between those that were enrolled.
            entries += [(view, name, limit, False) for view in (*views, views.mean(axis=0))]
            entries += [(photo, name, LEAST_REJECT_DISTANCE, True) for photo in self._photos.get(name, ())]
        histograms, names, limits, is_photo = zip(*entries, strict=True)
        means = {}
        for name in filter(self.has_embeddings, self._views):
            sums = np.array([np.sum(self._tables[key][name], axis=0) for key in ("embeddings", "small")])
            means[name] = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
        return _Index(np.sqrt(histograms).T, names, np.array(limits), np.array(is_photo), means)


def reject_distance(views: np.ndarray) -> float:
    """Return how far a view may be from this object's: the more its own views differ, the farther."""
    views = np.array(list({view.tobytes(): view for view in views}.values()))  # A repeat says nothing.
    overlaps = np.sqrt(views) @ np.sqrt(views).T
    np.fill_diagonal(overlaps, 0)
    spread = bhattacharyya(overlaps.max(axis=1)).mean() if len(views) > 1 else USUAL_SPREAD
    return min(float(np.hypot(LEAST_REJECT_DISTANCE, SPREAD_FACTOR * spread)), MOST_REJECT_DISTANCE)
