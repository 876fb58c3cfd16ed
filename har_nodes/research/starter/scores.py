"""The figures of the model card: the starter's build, cross-validated over people and photos."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from har_nodes.classifier.features import looks
from har_nodes.classifier.features.tracks import columns_of
from har_nodes.classifier.head import BACKGROUND
from har_nodes.classifier.model import Model
from har_nodes.research.benchmarks.video import figures, observe, score_videos, tally
from har_nodes.research.starter.build import Fitting
from har_nodes.research.starter.rows import FOLDS, Material, photo_fold
from har_nodes.training.scoring import answers
from har_nodes.training.tables import Cell, Tables

# The attributes that each comparison is trained without.
_ABLATIONS = {
    "encoder alone": ("pose", "gesture", "use"),
    "encoder and objects": ("pose", "gesture"),
    "encoder, pose and motion": ("use",),
    "pose, motion and objects": looks.ATTRIBUTES,
    "all but the phrases": (looks.PHRASES,),
}


def benchmark_starter(data: Path, weights: Path | None, ablations: bool = False) -> Tables:
    material = Material(data, weights)
    fitting = Fitting(material.features, material.rows)
    models = [fitting.model_without(fold) for fold in range(FOLDS)]
    video = score_videos(material.videos, material.observer, lambda one: models[material.folds[one.person]])
    tables = {**video.cells, "Photos": _on_photos(material, models)}
    if ablations:
        tables["Trained on"] = compared = {"everything": _brief(material, models)}
        for name, dropped in _ABLATIONS.items():
            rows = material.rows._replace(x=material.rows.x * ~columns_of(material.features, *dropped))
            ablated = Fitting(material.features, rows, [fitting.choice])
            compared[name] = _brief(material, list(map(ablated.model_without, range(FOLDS))))
    return Tables(tables)


def _on_photos(material: Material, models: Sequence[Model]) -> dict[str, dict[str, Cell]]:
    """Return the share of each label's photos that /activity names so; for BACKGROUND, not at all."""
    hits: dict[str, dict[str, list[bool]]] = {}
    for file, clip in zip(material.files, material.photos, strict=True):
        (said,) = answers(models[photo_fold(clip)], clip.observations, photo=True)
        ways = hits.setdefault(file.label, {"as they are": [], "degraded": []})
        ways["degraded" if file.is_degraded else "as they are"].append(
            (said.label or BACKGROUND) == file.label
        )
    shares = {
        label: {way: float(np.mean(one)) for way, one in ways.items()} for label, ways in sorted(hits.items())
    }
    named = [row for label, row in shares.items() if label != BACKGROUND]
    means = {way: float(np.mean([row[way] for row in named])) for way in named[0]}
    return {label: dict(row) for label, row in (shares | {"mean of the activities": means}).items()}


def _brief(material: Material, models: Sequence[Model]) -> dict[str, Cell]:
    counts: Counter[str] = Counter()
    for video in material.videos:
        if video.labelled:
            said = answers(models[material.folds[video.person]], observe(video, material.observer))
            counts.update(tally(video, list(said)))
    video_figures, photos = figures(counts), _on_photos(material, models)["mean of the activities"]
    return {name: video_figures[name] for name in ("found", "time wrong")} | {"photos": photos["as they are"]}
