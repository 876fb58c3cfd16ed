"""Names objects by their colors: the nearest enrolled view, unless it is too far."""

from pathlib import Path

import numpy as np

from har_nodes import storage
from har_nodes.counter.histograms import BINS, rg_histogram
from har_nodes.names import canonical_name

REJECT_DISTANCE = 0.35


def default_gallery_path() -> Path:
    return storage.home() / "gallery.npz"


class Gallery:
    def __init__(self) -> None:
        self._owners: list[str] = []
        self._views = np.zeros((0, BINS * BINS), np.float32)

    @classmethod
    def load(cls, path: Path | None = None) -> "Gallery":
        gallery = cls()
        if path is not None or default_gallery_path().exists():
            facts, arrays = storage.load_arrays(path or default_gallery_path(), "gallery", 1)
            gallery._owners, gallery._views = facts["names"], arrays["views"]
        return gallery

    def save(self, path: Path) -> None:
        storage.save_arrays(path, "gallery", 1, {"names": self._owners}, {"views": self._views})

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(set(self._owners)))

    def add(self, name: str, image_bgr: np.ndarray, mask: np.ndarray | None = None) -> None:
        self._owners.append(canonical_name(name))
        self._views = np.vstack([self._views, np.sqrt(rg_histogram(image_bgr, mask))])

    def match(self, image_bgr: np.ndarray, mask: np.ndarray | None = None) -> str:
        if not self._owners:
            return ""
        overlaps = self._views @ np.sqrt(rg_histogram(image_bgr, mask))
        return self._owners[overlaps.argmax()] if 1 - overlaps.max() <= REJECT_DISTANCE**2 else ""
