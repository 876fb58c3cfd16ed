"""Names the packages of Freiburg Groceries from the recipe book's words alone."""

import hashlib
from pathlib import Path
from statistics import fmean
from typing import Any

import cv2
import numpy as np
from tqdm import tqdm

from har_nodes.counter.naming.gallery import Segment
from har_nodes.errors import HarError
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.names import canonical_name
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.recipes.book import RecipeBook
from har_nodes.recordings.photos import SUFFIXES, read_photo
from har_nodes.training.tables import Cell, Tables

SIDE_PX = 130
INGREDIENT_PHOTOS, OTHER_PHOTOS = 60, 15


def benchmark_groceries(
    folder: Path, recipes: Path | None = None, weights: Path | None = None
) -> tuple[Tables, dict[str, Any]]:
    """`folder` has a folder of photos for each kind. They are sampled by the hashes of their names."""
    book, encoder = RecipeBook.load(recipes), CounterEncoder(weights, RuntimeSettings())
    vocabulary, photos = encoder.vocabulary(book.objects), []
    for kind in sorted(folder.glob("*/")):
        name = canonical_name(kind.name)
        paths = sorted((x for x in kind.glob("*") if x.suffix.lower() in SUFFIXES), key=_hash)
        photos += [(x, name) for x in paths[: INGREDIENT_PHOTOS if name in book.users else OTHER_PHOTOS]]
    if not photos:
        raise HarError(f"{folder}: expected a folder of photos for each kind of grocery, such as MILK")
    answers: dict[str, list[str]] = {}
    predictions = []
    for path, kind_name in tqdm(photos, unit="photo", leave=False, disable=None):
        image = cv2.resize(read_photo(path).image_bgr, (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)
        encoder.embed([segment := Segment(image, np.ones(image.shape[:2], bool))])
        assert segment.embedding is not None
        answers.setdefault(kind_name, []).append(label := vocabulary.name(segment.embedding))
        truth = kind_name if kind_name in book.users else ""
        predictions.append({"source": path.name, "truth": truth, "label": label})
    groups = {
        "the book's": [name for name in answers if name in book.users],
        "other groceries": [name for name in answers if name not in book.users],
        **{name: [name] for name in answers},
    }
    rows = {title: _row(answers, names) for title, names in groups.items() if names}
    accuracy = fmean(each["truth"] == each["label"] for each in predictions)
    facts = {"frame_accuracy": accuracy, "clip_accuracy": accuracy, "predictions": predictions}
    return Tables({f"Packages at {SIDE_PX} pixels": rows}), facts


def _hash(path: Path) -> bytes:
    return hashlib.sha256(path.name.encode()).digest()


def _row(answers: dict[str, list[str]], names: list[str]) -> dict[str, Cell]:
    pairs = [(name, label) for name in names for label in answers[name]]
    return {
        "Photos": len(pairs),
        "Named": fmean(label == name for name, label in pairs),
        "Given another name": fmean(label not in ("", name) for name, label in pairs),
        "Left unnamed": fmean(not label for _, label in pairs),
    }
