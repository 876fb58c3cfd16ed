from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import cho_factor
from scipy.optimize import minimize

from har_nodes.classifier import solve
from har_nodes.errors import HarError
from har_nodes.solver import admm
from har_nodes.solver.algorithm1 import algorithm1
from har_nodes.solver.gram import CHUNK_ROWS, Gram
from har_nodes.solver.solver import Solver, solve_gram

SEEDS = st.integers(0, 2**32 - 1)
LAMBDAS = st.sampled_from([0.0, 0.01, 0.1, 1.0, 10.0, 100.0])


@dataclass
class Problem:
    """The arguments of `solve`, and Eq. (5) computed from the frames, without the code under test."""

    T: np.ndarray
    O: np.ndarray
    Y: np.ndarray
    joint_sizes: list
    attribute_sizes: list
    lambda1: float
    lambda2: float

    @property
    def x(self):
        return np.vstack([self.T, self.O]).T

    @property
    def sizes(self):
        return np.array(self.joint_sizes + self.attribute_sizes)

    @property
    def lambdas(self):
        return np.array([self.lambda1] * len(self.joint_sizes) + [self.lambda2] * len(self.attribute_sizes))

    def sums(self, values):
        return np.array([block.sum(axis=0) for block in np.split(values, np.cumsum(self.sizes)[:-1])])

    def norms(self, weights):
        return np.sqrt(self.sums(weights**2))

    def objective(self, weights):
        return np.square(self.x @ weights - self.Y).sum() + (self.lambdas @ self.norms(weights)).sum()

    def solved(self):
        return np.vstack(solve(**vars(self)))

    def statistics(self):
        gram = Gram.of(self.x, self.Y)
        return gram.xx, gram.xy, gram.yy, self.sizes, self.lambdas

    def reference(self):
        """SciPy's L-BFGS on a smooth form of Eq. (5): ‖w‖ is the least (a² + ‖v‖²) / 2 with w = a v."""
        x, sizes, lambdas = self.x, self.sizes, self.lambdas[:, None]
        row_lambdas = lambdas.repeat(sizes, axis=0)

        def unpack(flat):
            a, v = np.split(flat.reshape(-1, self.Y.shape[1]), [len(sizes)])
            return a, a.repeat(sizes, axis=0), v

        def value_and_gradient(flat):
            a, rows, v = unpack(flat)
            errors = x @ (rows * v) - self.Y
            slopes = 2 * x.T @ errors
            value = np.square(errors).sum() + ((lambdas * a**2).sum() + (row_lambdas * v**2).sum()) / 2
            gradient = np.vstack([self.sums(slopes * v) + lambdas * a, slopes * rows + row_lambdas * v])
            return value, gradient.ravel()

        start = np.random.default_rng(0).normal(0, 0.3, (len(sizes) + sizes.sum()) * self.Y.shape[1])
        options = {"ftol": 1e-15, "gtol": 1e-9, "maxiter": 20_000, "maxfun": 40_000}
        _, rows, v = unpack(
            minimize(value_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
        )
        return rows * v


def make_problem(lambda1=0.1, lambda2=0.1, seed=0, frames=80):
    """T and O are correlated through three causes, and the first three rows decide the class."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(21, 3)) @ random.normal(size=(3, frames)) / 2 + random.normal(size=(21, frames))
    return Problem(x[:12], x[12:], np.eye(3)[x[:3].argmax(axis=0)], [3] * 4, [1, 5, 3], lambda1, lambda2)


def scenarios():
    plain = make_problem(2, 2)
    T, O, Y = plain.T, plain.O, plain.Y
    return {
        "the paper's lambda": make_problem(),
        "sparse": make_problem(15, 25),
        "skeletal norm alone": make_problem(10, 0),
        "attribute norm alone": make_problem(0, 10),
        "neither norm": make_problem(0, 0),
        "fewer frames than features": make_problem(1, 1, frames=12),
        "no objects": replace(plain, O=O[:0], attribute_sizes=[]),
        "no joints": replace(plain, T=T[:0], joint_sizes=[]),
        "constant and absent features": replace(plain, O=np.vstack([O[:1] * 0, O[1:6], O[6:] * 0 + 1])),
        "objects that repeat joints": replace(plain, O=T[:9]),
        "unpenalized objects that repeat each other": replace(plain, O=O[[0, 1, 2] * 3], lambda2=0),
        "an empty class": replace(plain, Y=np.c_[Y, Y[:, 0] * 0]),
        "one class": replace(plain, Y=Y[:, :1] * 0 + 1),
    }


def assert_optimal(problem, weights):
    """At an optimum, a used group's gradient cancels its penalty's, and no other exceeds λ."""
    pull = 2 * problem.x.T @ (problem.Y - problem.x @ weights)
    norms, lambdas = problem.norms(weights), problem.lambdas[:, None]
    push = weights * (lambdas / np.where(norms > 0, norms, 1)).repeat(problem.sizes, axis=0)
    excess = np.where(norms > 0, problem.norms(pull - push), problem.norms(pull) - lambdas)
    assert (excess <= 1e-3 * problem.norms(problem.x.T @ problem.Y) + 1e-6).all()


@pytest.mark.parametrize("problem", scenarios().values(), ids=scenarios())
def test_solve_and_algorithm1_reach_the_optimum_that_scipy_finds(problem):
    optimum = problem.objective(problem.reference())
    assert optimum < 0.99 * problem.objective(0 * problem.solved())
    assert problem.objective(problem.solved()) == pytest.approx(optimum, rel=1e-7)

    published = algorithm1(*problem.statistics(), len(problem.joint_sizes), tolerance=1e-9)
    assert problem.objective(published.weights) == pytest.approx(optimum, rel=1e-5)
    assert published.objective - published.gap <= optimum * (1 + 1e-9)


def test_discarded_groups_are_exact_zeros_and_the_rest_are_scipys_weights():
    problem = make_problem(15, 25)
    W, U = solve(**vars(problem))
    assert (W.shape, U.shape) == ((12, 3), (9, 3))
    weights, reference = np.vstack([W, U]), problem.reference()
    discarded = problem.norms(weights) == 0
    assert 0.3 < discarded.mean() < 0.9
    np.testing.assert_array_equal(discarded, problem.norms(reference) < 1e-6)
    np.testing.assert_allclose(weights, reference, atol=1e-5)


def test_algorithm1_takes_the_papers_first_round():
    problem = make_problem(2, 3)
    T, O, Y = problem.T, problem.O, problem.Y
    start = np.random.default_rng(0).standard_normal((3, 21)).T
    D = (1 / (2 * problem.norms(start))).repeat(problem.sizes, axis=0)[:, 0]
    w = np.linalg.solve(T @ T.T + 2 * np.diag(D[:12]), T @ (Y[:, 0] - O.T @ start[12:, 0]))
    u = np.linalg.solve(O @ O.T + 3 * np.diag(D[12:]), O @ (Y[:, 0] - T.T @ w))
    np.testing.assert_allclose(algorithm1(*problem.statistics(), 4, max_rounds=1).weights[:, 0], np.r_[w, u])


@given(SEEDS, LAMBDAS, LAMBDAS, st.sampled_from([1, 5, 20, 200]), st.sampled_from([1e-3, 1.0, 1e3]))
def test_any_shape_and_units_meet_the_conditions_for_an_optimum(seed, lambda1, lambda2, frames, unit):
    problem = make_problem(lambda1, lambda2, seed, frames)
    problem.O = (problem.O + 2) * unit
    assert_optimal(problem, problem.solved())


@given(SEEDS, LAMBDAS, LAMBDAS, st.sampled_from([0.3, 1e-2, 1e-5]))
def test_the_gap_bounds_the_distance_from_the_optimum(seed, lambda1, lambda2, tolerance):
    problem = make_problem(lambda1, lambda2, seed)
    rough = solve_gram(*problem.statistics(), tolerance=tolerance)
    assert rough.objective == pytest.approx(problem.objective(rough.weights))
    assert rough.objective - problem.objective(problem.solved()) <= rough.gap + 1e-9
    assert rough.gap <= tolerance * rough.objective + 1e-9


@given(SEEDS, LAMBDAS)
def test_any_start_leads_to_the_same_optimum(seed, strength):
    problem = make_problem(strength, 1.0, seed)
    start = np.random.default_rng(seed).normal(size=(21, 3))
    warm = solve_gram(*problem.statistics(), start=start)
    assert problem.objective(warm.weights) == pytest.approx(problem.objective(problem.solved()), rel=1e-7)


def test_a_lambda_past_every_gradient_discards_everything():
    problem = make_problem()
    largest = 2 * problem.norms(problem.x.T @ problem.Y).max()
    assert not make_problem(1.001 * largest, 1.001 * largest).solved().any()
    assert make_problem(0.99 * largest, 0.99 * largest).solved().any()


def test_a_path_gives_the_separate_optima_in_fewer_rounds_and_factors(monkeypatch):
    xx, xy, yy, sizes, _ = make_problem().statistics()
    path = np.geomspace(20, 1, 12)
    separate = [solve_gram(xx, xy, yy, sizes, strength) for strength in path]
    factored = []
    monkeypatch.setattr(admm, "cho_factor", lambda *a, **k: factored.append(a) or cho_factor(*a, **k))
    solver, start, rounds = Solver(xx, sizes), None, 0
    for strength, expected in zip(path, separate, strict=True):
        solution = solver.solve(xy, yy, strength, start)
        start, rounds = solution.weights, rounds + solution.rounds
        assert solution.objective == pytest.approx(expected.objective, rel=1e-7)
    assert len(factored) <= len(path) / 2
    assert rounds < sum(solution.rounds for solution in separate)


def test_one_solver_serves_each_norm_alone_and_both():
    xx, xy, yy, sizes, _ = make_problem().statistics()
    solver = Solver(xx, sizes)
    for problem in make_problem(5, 0), make_problem(0, 5), make_problem(5, 5):
        assert_optimal(problem, solver.solve(xy, yy, problem.lambdas).weights)


@pytest.mark.parametrize("strength", [1e-3, 0.1, 10])
def test_many_rank_deficient_features_need_few_rounds(strength):
    random = np.random.default_rng(0)
    causes = random.normal(size=(300, 8))
    x = np.maximum(causes @ random.normal(size=(8, 600)), 0)
    gram = Gram.of(x, np.eye(8)[causes.argmax(axis=1)]).centered()
    solution = solve_gram(gram.xx, gram.xy, gram.yy, [30] * 20, strength, tolerance=1e-6)
    assert solution.weights.any()
    assert solution.rounds <= 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"T": np.where(np.arange(80) == 7, np.nan, np.ones((12, 1)))}, "frame 7 holds NaN"),
        ({"Y": np.full((80, 3), np.inf)}, "frame 0 holds NaN or infinity"),
        ({"T": np.ones((80, 12))}, r"expected T \(d_T, N\)"),
        ({"Y": np.ones(80)}, r"Y \(N, C\)"),
        ({"T": np.ones((12, 0)), "O": np.ones((9, 0)), "Y": np.ones((0, 3))}, "no frames"),
        ({"joint_sizes": [3, 3]}, "add up to 6, but there are 12"),
        ({"attribute_sizes": [9, 0]}, "1 or more"),
        ({"attribute_sizes": [4.5, 4.5]}, "whole numbers"),
        ({"lambda1": -1}, "0 or more"),
        ({"lambda2": np.nan}, "finite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, message):
    with pytest.raises(HarError, match=message):
        solve(**vars(make_problem()) | changes)


def test_statistics_that_hold_nan_are_refused():
    xx, *rest = make_problem().statistics()
    xx[3, 3] = np.nan
    with pytest.raises(HarError, match="NaN"):
        solve_gram(xx, *rest)


def test_a_group_that_helps_only_beside_another_is_not_screened_out():
    random = np.random.default_rng(0)
    signal, noise, other = np.linalg.qr(random.normal(size=(100, 3)))[0].T * 10
    problem = Problem((signal + noise)[None], np.array([noise, other]), signal[:, None], [1], [1, 1], 5, 5)
    weights = problem.solved()
    assert weights[1] < -0.5 and weights[2] == 0
    assert_optimal(problem, weights)


@pytest.mark.parametrize("kind", [np.float32, np.uint8, bool])
def test_other_number_types_over_several_chunks_give_the_same_weights(kind):
    plain = make_problem(50, 50, frames=CHUNK_ROWS + 50)
    T, O, Y = ((np.abs(table) * 30).astype(int).astype(kind) for table in (plain.T, plain.O - 1, plain.Y))
    problem = replace(plain, T=T.astype(float), O=O.astype(float), Y=Y.astype(float))
    weights = replace(plain, T=T, O=O, Y=Y).solved()
    assert weights.any()
    assert problem.objective(weights) == pytest.approx(solve_gram(*problem.statistics()).objective, rel=1e-7)


@pytest.mark.parametrize(("lambda1", "lambda2"), [(0.01, 0.01), (0, 1), (1, 0), (0, 0)])
def test_singular_statistics_survive_storage_in_single_precision(lambda1, lambda2):
    problem = make_problem(lambda1, lambda2)
    problem.O[1:6] = np.random.default_rng(0).normal(size=(5, 2)) @ problem.T[:2]
    xx, *rest = problem.statistics()
    weights = solve_gram(xx.astype(np.float32), *rest, tolerance=1e-5).weights
    assert problem.objective(weights) == pytest.approx(problem.objective(problem.solved()), rel=1e-4)
    assert np.abs(weights).max() < 10
