from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.messages.clock import LiveClock, StampClock, restamped
from har_nodes.records import Embedding, Header


def repaired_ms(stamps_ms, arrivals_ms):
    clock = StampClock()
    return [clock.update(s * 10**6, a * 10**6) / 10**6 for s, a in zip(stamps_ms, arrivals_ms, strict=False)]


@pytest.mark.parametrize(
    ("stamps_ms", "expected_ms"),
    [
        ([0, 40, 90], [0, 40, 90]),
        ([0, 0, 0], [0, 100, 200]),
        ([500, 500, 500, 800], [500, 600, 700, 800]),
        ([500, 0, 700], [500, 600, 700]),
        ([500, 500, 560, 660], [500, 600, 630, 660]),
        ([500, 900, 500, 900], [500, 900, 500, 900]),
    ],
    ids=["late but good", "zero", "stuck", "one zero", "repair ran ahead", "looped"],
)
def test_only_stamps_that_say_nothing_are_repaired(stamps_ms, expected_ms):
    assert repaired_ms(stamps_ms, range(3000, 9000, 100)) == expected_ms


@pytest.mark.parametrize("dead_ms", [0, 500])
def test_live_stamps_that_stay_dead_follow_the_arrivals_until_they_come_back(dead_ms):
    clock, arrivals_ms = LiveClock(), range(70_000, 80_000, 600)
    pairs = zip([dead_ms] * 4 + [900, 1500], arrivals_ms, strict=False)
    repaired = [clock.update(stamp * 10**6, arrival * 10**6) / 10**6 for stamp, arrival in pairs]
    assert repaired == [dead_ms, dead_ms + 600, 71_200, 71_800, 900, 1500]


@given(st.lists(st.tuples(st.sampled_from([0, 0, 1, 33, 900]), st.booleans(), st.integers(-5, 200))))
def test_stamps_that_never_go_back_give_a_time_that_always_advances(steps):
    stamps_ms = [
        stamp * kept for stamp, (_, kept, _) in zip(accumulate(s[0] for s in steps), steps, strict=True)
    ]
    assert all(a < b for a, b in pairwise(repaired_ms(stamps_ms, accumulate(s[2] for s in steps))))


def test_two_looks_at_one_image_keep_its_stamp():
    clock, look = LiveClock(), Embedding(Header(10**9))
    assert [restamped(look, clock, arrival_ns).header for arrival_ns in (0, 10**8)] == [look.header] * 2
