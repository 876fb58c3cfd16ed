"""`har doctor`'s checks of this host: the networks, the CPU and the user's files."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from har_nodes.classifier.model import Model
from har_nodes.counter.calibration.calibration import Calibration
from har_nodes.counter.naming.classes import producible_names
from har_nodes.counter.naming.gallery import Gallery
from har_nodes.doctor.capacity import capacity
from har_nodes.doctor.findings import Finding, Verdict, judge
from har_nodes.errors import HarError
from har_nodes.fusion.stages.counter_encoder import CounterEncoder
from har_nodes.perception.networks.encoder import load_encoder
from har_nodes.perception.networks.runtimes import RuntimeSettings
from har_nodes.perception.networks.weights import detector_classes
from har_nodes.perception.objects import ObjectFinder, ObjectSettings
from har_nodes.perception.skeletons import SkeletonFinder, SkeletonSettings
from har_nodes.recipes.book import RecipeBook

_FIXES = {
    "model": ". Give another --model, or make one with `har train` or `har teach`",
    "gallery": ". Give another --gallery, or move it away and run `har enroll`",
    "calibration": ". Run `har calibrate` again",
}


class HostChecks:
    """Later checks use what earlier ones loaded."""

    def __init__(self, cpu_budget: float) -> None:
        self._cpu_budget = cpu_budget
        self._pose_id = ""
        self._gallery = Gallery()

    def run(
        self,
        weights: Path | None,
        model: Path | None,
        recipes: Path | None,
        gallery: Path | None,
        calibration: Path | None,
    ) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterator[Finding]]] = {
            "weights": partial(self._networks, weights),
            "model": partial(self._model, model),
            "gallery": partial(self._colors, gallery),
            "recipes": partial(self._recipes, recipes, weights),
            "calibration": partial(_calibration, calibration),
        }
        for subject, check in checks.items():
            try:
                yield from check()
            except HarError as error:
                yield Finding(Verdict.FAILURE, subject, f"{error}{_FIXES.get(subject, '')}")

    def _networks(self, weights: Path | None) -> Iterator[Finding]:
        people, things = SkeletonFinder(weights, SkeletonSettings()), ObjectFinder(weights, ObjectSettings())
        self._pose_id = people.network.description.id
        yield Finding(Verdict.OK, "weights", f"{people.network}, {things.network}")
        look_s = 0.0
        try:
            encoder = load_encoder(weights, RuntimeSettings())
            look_s = _cpu_s(lambda: encoder.embed(np.zeros((2, 2, 3), np.uint8)), runs=2)
            yield Finding(Verdict.OK, "encoder", str(encoder))
        except HarError as error:
            told = f"most activities are UNKNOWN unless another host runs it: {error}"
            yield Finding(Verdict.WARNING, "encoder", told)
        yield capacity(_cpu_s(people.warm_up), _cpu_s(things.warm_up), look_s, self._cpu_budget)

    def _model(self, path: Path | None) -> Iterator[Finding]:
        model = Model.load(path)
        problem = ""
        if self._pose_id and model.features.network not in ("", self._pose_id):
            problem = (
                f"it learned appearance from pose network {model.features.network}, and does without it on "
                f"{self._pose_id}: use that network, or train again with this one"
            )
        yield judge("model", problem, ", ".join(model.labels))

    def _colors(self, path: Path | None) -> Iterator[Finding]:
        self._gallery = Gallery.load(path)
        yield Finding(Verdict.OK, "gallery", f"{len(self._gallery.names)} objects enrolled")

    def _recipes(self, path: Path | None, weights: Path | None) -> Iterator[Finding]:
        book = RecipeBook.load(path)
        yield Finding(Verdict.OK, "recipes", f"{len(book.recipes)} recipes")
        producible = producible_names(detector_classes(weights), self._gallery)
        if not CounterEncoder.if_there(weights, RuntimeSettings()) and (
            problem := book.unknown_names(producible)
        ):
            yield Finding(Verdict.WARNING, "recipes", problem)


def _calibration(path: Path | None) -> Iterator[Finding]:
    calibration = Calibration.load(path)
    told = (
        f"error {calibration.error_mm:.1f} mm" if calibration else "none; `har calibrate` gives millimeters"
    )
    yield Finding(Verdict.OK, "calibration", told)


def _cpu_s(work: Callable[[], object], runs: int = 4) -> float:
    """The least of a few runs, since the first one compiles."""
    costs_s = []
    for _ in range(runs):
        before_s = time.process_time()
        work()
        costs_s.append(time.process_time() - before_s)
    return min(costs_s)
