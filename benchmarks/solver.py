"""Time `solve` against skglm, celer and adelie, from frames to weights, at equal objective, on one thread.

    python -m venv build/peers && build/peers/bin/pip install -r benchmarks/requirements-solver.txt
    HAR_DATA=... PYTHONPATH=. build/peers/bin/python benchmarks/solver.py

`solve` runs with its defaults. Each peer runs in several forms, compiled beforehand, each at the loosest
tolerance that brings it within EQUAL of the optimum; its best time counts. The search is not timed.
"""

import multiprocessing
import os
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import adelie
import celer
import numpy as np
import skglm
from threadpoolctl import threadpool_limits

from har_nodes.classifier import solve
from har_nodes.research.datasets.cad60 import PAPER_ACTIVITIES, read_cad60
from har_nodes.solver.group_lasso import Groups
from har_nodes.training.rows import choose_features, clip_rows

EQUAL = 1e-6
TOLERANCES = 10.0 ** -np.arange(2, 15)
REPEATS = 3
# A peer is stopped once a run takes this many times as long as `solve`.
PATIENCE = 7


@dataclass
class Problem:
    name: str
    x: np.ndarray  # (N, d), column-major, as the peers want it.
    y: np.ndarray
    joint_sizes: list[int]
    attribute_sizes: list[int]
    strength: float

    @property
    def sizes(self) -> list[int]:
        return self.joint_sizes + self.attribute_sizes

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def alpha(self) -> float:
        """λ as the peers count it: their loss is divided by 2N."""
        return self.strength / (2 * len(self.x))

    def norms(self, weights: np.ndarray) -> np.ndarray:
        return np.sqrt(np.add.reduceat(weights**2, self.starts))

    def objective(self, weights: np.ndarray) -> float:
        return np.square(self.x @ weights - self.y).sum() + self.strength * self.norms(weights).sum()


def make_problem(frames: int, objects: int, classes: int, strength: float) -> Problem:
    """15 joints, 3 attributes an object, correlated through 20 causes; a class shifts 15% of the groups."""
    random = np.random.default_rng(0)
    joint_sizes, attribute_sizes = [3] * 15, [48, 33, 15] * objects
    sizes = joint_sizes + attribute_sizes
    labels = random.integers(classes, size=frames)
    shifted = np.repeat(random.random((classes, len(sizes))) < 0.15, sizes, axis=1)
    x = random.normal(size=(frames, 20)) @ random.normal(size=(20, sum(sizes))) * 0.3
    x += random.normal(size=x.shape) + (random.normal(size=shifted.shape) * shifted)[labels]
    x = np.asfortranarray((x - x.mean(axis=0)) / x.std(axis=0))
    y = np.asfortranarray(np.eye(classes)[labels])
    return Problem("drawn", x, y, joint_sizes, attribute_sizes, strength)


def cad60_problems(folder: Path) -> Iterator[Problem]:
    """The paper's six activities at 3 frames a second, centered and scaled by group as in training."""
    clips = [clip for clip in read_cad60(folder) if clip.label in PAPER_ACTIVITIES]
    clips = [replace(clip, observations=clip.observations[::10]) for clip in clips]
    for kind in "paper", "default":
        features = choose_features(clips, kind)
        rows = [clip_rows(features, clip).x for clip in clips]
        labels = np.repeat([PAPER_ACTIVITIES.index(clip.label) for clip in clips], [len(x) for x in rows])
        x, y = np.concatenate(rows, dtype=float), np.eye(len(PAPER_ACTIVITIES))[labels]
        groups = Groups([group.size for group in features.groups], features.size)
        spreads = groups.norms(x.std(axis=0))
        varies = spreads > 1e-6  # skglm divides by zero on a constant group.
        x = (x - x.mean(axis=0))[:, groups.spread(varies)] / np.repeat(spreads[varies], groups.sizes[varies])
        x, y = np.asfortranarray(x), np.asfortranarray(y - y.mean(axis=0))
        problem = Problem(f"CAD-60, {kind}", x, y, groups.sizes[varies].tolist(), [], 0.1)
        yield problem
        yield replace(problem, strength=100)


def ours(problem: Problem) -> np.ndarray:
    T, O = np.split(problem.x.T, [sum(problem.joint_sizes)])
    sizes = problem.joint_sizes, problem.attribute_sizes
    return np.vstack(solve(T, O, problem.y, *sizes, problem.strength, problem.strength))


def with_estimator(estimator: type, problem: Problem, tolerance: float, **options) -> Iterator[np.ndarray]:
    for y in problem.y.T:
        model = estimator(problem.sizes, problem.alpha, tol=tolerance, fit_intercept=False, **options)
        yield model.fit(problem.x, y).coef_


def with_adelie(problem: Problem, tolerance: float, covariance: bool, steps: int) -> Iterator[np.ndarray]:
    x = problem.x
    options = {
        "groups": problem.starts,
        "penalty": np.ones(len(problem.sizes)),
        "lmda_path": problem.alpha * 3.0 ** np.arange(steps)[::-1],
        "tol": tolerance,
        "early_exit": False,
        "progress_bar": False,
    }
    if covariance:
        xx = adelie.matrix.dense((x.T @ x / len(x)).T, method="cov")
        states = (adelie.gaussian_cov(xx, yx, **options) for yx in problem.y.T @ x / len(x))
    else:
        states = (adelie.grpnet(x, adelie.glm.gaussian(y), intercept=False, **options) for y in problem.y.T)
    for state in states:
        yield state.betas[-1].toarray()[0]


Form = Callable[[Problem, float], Iterator[np.ndarray]]
PEERS: dict[str, list[Form]] = {
    "adelie": [
        partial(with_adelie, covariance=covariance, steps=steps)
        for covariance in (True, False)
        for steps in (1, 3)
    ],
    "skglm": [partial(with_estimator, skglm.GroupLasso, p0=first_groups) for first_groups in (10, 100)],
    "celer": [partial(with_estimator, celer.GroupLasso, p0=first_groups) for first_groups in (10, 100)],
}


def time_form(form: Form, problem: Problem, optimum: float, limit_s: float) -> float:
    """Return the time at the loosest tolerance that reaches the optimum, or infinity past `limit_s`."""
    best_s = multiprocessing.Value("d", np.inf, lock=False)

    def search() -> None:
        for tolerance in TOLERANCES:
            for _ in range(REPEATS):
                # Compiled code cannot be interrupted, so the timer's signal ends this process instead.
                signal.setitimer(signal.ITIMER_PROF, 1.2 * limit_s + 0.02)
                start_s = time.thread_time()
                weights = np.column_stack(list(form(problem, tolerance)))
                took_s = time.thread_time() - start_s
                signal.setitimer(signal.ITIMER_PROF, 0)
                if problem.objective(weights) > optimum * (1 + EQUAL):
                    break
                best_s.value = min(best_s.value, took_s)
            if best_s.value < np.inf:
                return

    child = multiprocessing.get_context("fork").Process(target=search)
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGPROF):
        raise SystemExit(f"a peer failed: {form}")
    return best_s.value


def best_time(run: Callable[[], object], repeats: int) -> float:
    times_s = []
    for _ in range(repeats):
        start_s = time.thread_time()
        run()
        times_s.append(time.thread_time() - start_s)
    return min(times_s)


def compare(problem: Problem) -> str:
    weights = ours(problem)
    ours_s = best_time(lambda: ours(problem), REPEATS)
    optimum, limit_s = problem.objective(weights), PATIENCE * ours_s
    times_s = []
    for forms in PEERS.values():
        best_s = limit_s
        for form in forms:
            best_s = min(best_s, time_form(form, problem, optimum, best_s))
        times_s.append(best_s)
    cells = [
        problem.name,
        f"{len(problem.x)} × {problem.x.shape[1]}, {problem.y.shape[1]}",
        f"{problem.strength:g}",
        f"{(problem.norms(weights) > 0).mean():.0%}",
        f"{ours_s:.3f}",
        *(f"{'> ' * (time_s == limit_s)}{time_s:.3f}" for time_s in times_s),
        f"{'> ' * (min(times_s) == limit_s)}{min(times_s) / ours_s:.1f}",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    warnings.simplefilter("ignore")
    for forms in PEERS.values():
        for form in forms:
            list(form(make_problem(200, 1, 2, 10.0), 1e-3))
    columns = ["Data", "Frames × features, classes", "λ", "Groups used", "solve (s)", *PEERS, "Times as fast"]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    problems = [make_problem(1000, 1, 4, 0.1), *(make_problem(5000, 5, 8, value) for value in (0.1, 50, 500))]
    if "HAR_DATA" in os.environ:
        problems += cad60_problems(Path(os.environ["HAR_DATA"]) / "cad60")
    for problem in problems:
        print(compare(problem), flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
