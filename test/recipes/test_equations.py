"""Every expected value is worked out from the paper's a = 0.5, b = 0.3 and c = 0.2."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.recipes.book import RecipeBook
from har_nodes.recipes.equations import Values, Window, instant_score, list_values, time_factors
from har_nodes.recipes.recipe import Recipe, Weights
from har_nodes.records import Action

HIDDEN, STILL, ADD, MOVE, REMOVE = Action
CEREAL = Recipe("cereal", ("cereal", "milk"), ("bowl", "spoon"), {"milk": ("oat_milk",)}, duration_s=60)
COFFEE = RecipeBook.load().recipe("coffee")


@pytest.mark.parametrize(
    ("recipe", "actions", "expected"),
    [
        (CEREAL, {"cereal": MOVE, "milk": ADD, "bowl": MOVE, "spoon": STILL}, (0.25 + 0.15, 0.25, 0.15)),
        (CEREAL, dict.fromkeys(CEREAL.needed, STILL), (0, 0, 0.8)),
        (CEREAL, {"cereal": REMOVE, "milk": HIDDEN, "coffee": MOVE}, (0, 0, 0)),
        (CEREAL, {"milk": STILL, "oat_milk": MOVE}, (0.25, 0, 0)),
        (COFFEE, {"coffee": MOVE, "glass": MOVE, "sugar": MOVE}, (0.5 + 0.2, 0, 0)),
        (COFFEE, {"coffee": MOVE, "glass": MOVE, "cup": MOVE}, (0.5 + 0.3, 0, 0)),
        (COFFEE, {"glass": ADD, "cup": HIDDEN}, (0, 0, 0)),
    ],
)
def test_equations_1_to_3(recipe, actions, expected):
    assert list_values(recipe, Weights(), actions) == pytest.approx(expected)


def test_equation_4():
    assert instant_score(Values(0.4, 0.25, 0.15), Values(1 / 3, 1 / 3, 1 / 6)) == pytest.approx(29 / 120)


@pytest.mark.parametrize(
    ("countdown", "expected"), [(1, (1 / 6, 1 / 6, 1 / 3)), (0.5, (1 / 3, 1 / 3, 1 / 6)), (0, (0.5, 0.5, 0))]
)
def test_equations_5_to_7(countdown, expected):
    assert time_factors(Weights(), countdown) == pytest.approx(expected)


def test_equation_8():
    """Cereal moves at 0 s and milk at 30 s, each for 60 s; α = 1/6 + t/180 and γ = 1/3 − t/180 up to 60 s."""
    window, resting = Window(CEREAL, Weights()), dict.fromkeys(CEREAL.needed, STILL)
    window.observe(0, resting, {"cereal": MOVE})
    window.restart(0, counting=True)
    assert window.scores(0) == pytest.approx((0.225, 0.225))  # 0.25/6 + 0.55/3
    assert window.scores(30) == pytest.approx((0.175, 0.2))  # 0.25/3 + 0.55/6, and the mean of the two
    window.observe(30, resting, {"milk": MOVE})
    # From 30 to 60 s Eq. (4) rises from 0.5/3 + 0.3/6 = 13/60 to 0.25; then only the milk counts, 0.125.
    assert window.scores(60) == pytest.approx((0.125, (0.2 + 7 / 30) / 2))
    assert window.scores(90) == pytest.approx((0, (7 / 30 + 0.125) / 2))
    assert window.scores(200) == pytest.approx((0, 0))


@given(
    st.dictionaries(
        st.integers(0, 150), st.tuples(st.sampled_from(CEREAL.needed), st.sampled_from([ADD, MOVE]))
    )
)
def test_window_equals_the_mean_of_densely_sampled_instants(moves):
    window, resting = Window(CEREAL, Weights(moved=0.7)), dict.fromkeys(CEREAL.needed, STILL)
    window.observe(0, resting, {})
    window.restart(0, counting=True)
    instants = []
    for second in range(160):
        if second in moves:
            window.observe(second, resting, dict([moves[second]]))
        instants.append(window.scores(second + 0.5)[0])
        assert window.scores(second + 1)[1] == pytest.approx(np.mean(instants[-60:]), abs=1e-9)
