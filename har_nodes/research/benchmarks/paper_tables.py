"""The paper's comparisons on one benchmark: its norms, λ, two cues, features and baselines."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from har_nodes.errors import HarError
from har_nodes.records import EvidenceKind
from har_nodes.research.benchmarks.classifier import Benchmark, Scorer, Split, scorer
from har_nodes.training.fit import fit_folds, pooled
from har_nodes.training.folds import Fold
from har_nodes.training.problem import Problem
from har_nodes.training.tables import Tables

SWEEP = (1000.0, 100.0, 10.0, 1.0, 0.1)
# The baselines hold their rows in memory, and take one in this many of ours.
BASELINE_STRIDE = 4


def baselines() -> dict[str, Callable[[], Any]]:
    try:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.svm import LinearSVC
    except ImportError:
        raise HarError("the baselines need scikit-learn: pip install 'har_nodes[baselines]'") from None
    return {
        "Linear SVM, C = 0.1": partial(LinearSVC, C=0.1, dual=False, tol=1e-3),
        "Linear SVM, C = 1": partial(LinearSVC, C=1.0, dual=False, tol=1e-3),
        "Random forest, 100 trees": partial(RandomForestClassifier, 100, random_state=0),
    }


def paper_tables(benchmark: Benchmark) -> Tables:
    """A set without objects has no attribute norm and no objects-only model, so those rows are left out."""

    @cache
    def problem(split: Split) -> Problem:
        return Problem(benchmark.features, pooled(benchmark.training_folds(split)))

    def solved(lambda1: float | None, lambda2: float | None, split: Split) -> Scorer:
        chosen = benchmark.head(split)
        lambda1 = chosen.lambda1 if lambda1 is None else lambda1
        return scorer(problem(split).head(lambda1, chosen.lambda2 if lambda2 is None else lambda2))

    fits: dict[str, Callable[[Split], Scorer] | None] = {"Both norms, λ cross-validated": None}
    if benchmark.features.objects:
        fits["Skeletal norm only, λ₂ = 0"] = partial(solved, None, 0.0)
        fits["Attribute norm only, λ₁ = 0"] = partial(solved, 0.0, None)
        fits["Pose only"] = partial(_one_cue, benchmark, EvidenceKind.JOINT)
        fits["Objects only"] = partial(_one_cue, benchmark, EvidenceKind.OBJECT)
    fits |= {f"λ₁ = λ₂ = {value:g}": partial(solved, value, value) for value in SWEEP}
    fits["No norm"] = partial(solved, 0.0, 0.0)
    for name, make in baselines().items():
        fits[name] = partial(_baseline, benchmark, problem, make)
    rows = {name: benchmark.scores(fit, name).summary for name, fit in fits.items()}
    paper = Benchmark(benchmark.clips, benchmark.splits, replace(benchmark.options, features="paper"))
    return Tables({"The paper's comparisons": rows | {"The paper's features": paper.scores().summary}})


def _one_cue(benchmark: Benchmark, kind: EvidenceKind, split: Split) -> Scorer:
    features = benchmark.features
    kept = np.repeat(
        [group.kind == kind for group in features.groups], [group.size for group in features.groups]
    )
    folds = [
        Fold((sample._replace(x=sample.x * kept) for sample in benchmark.samples(person)), features.size)
        for person in split.training
    ]
    return scorer(fit_folds(features, folds, benchmark.options))


def _baseline(
    benchmark: Benchmark, problem: Callable[[Split], Problem], make: Callable[[], Any], split: Split
) -> Scorer:
    """Fit on the same features, with the same standardization and the same weight for each label."""
    samples = [sample for person in split.training for sample in benchmark.samples(person)]
    parts = [sample.x[::BASELINE_STRIDE] for sample in samples]
    counts = [len(x) for x in parts]
    weights = np.repeat([sample.weight for sample in samples], counts)
    mean, scales = problem(split).statistics.gram.x_mean, problem(split).scales
    estimator = make().fit(
        (np.concatenate(parts) - mean) * scales,
        np.repeat([sample.label for sample in samples], counts),
        sample_weight=weights / weights.mean(),
    )
    score = getattr(estimator, "decision_function", None) or estimator.predict_proba
    return estimator.classes_.tolist(), lambda x: score((x - mean) * scales)
