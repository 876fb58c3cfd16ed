import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from har_nodes.errors import HarError
from har_nodes.solver.gram import CHUNK_ROWS, Gram

SEEDS = st.integers(0, 2**32 - 1)


def frames(seed, count=30):
    random = np.random.default_rng(seed)
    return random.normal(3, 2, (count, 5)), np.eye(3)[random.integers(3, size=count)], random.random(count)


def assert_same(actual, expected):
    for name, sums in vars(expected).items():
        np.testing.assert_allclose(getattr(actual, name), sums, atol=1e-9, err_msg=name)


def test_sums_over_several_chunks_of_single_precision_frames_are_exact():
    x, y, weights = frames(0, 2 * CHUNK_ROWS + 7)
    single = x.astype(np.float32)
    weighted = single.T * weights
    expected = Gram(
        weighted @ single, weighted @ y, weights @ y, weights @ single, weights @ y, weights.sum()
    )
    assert_same(Gram.of(single, y, weights), expected)


@given(SEEDS, st.integers(0, 30))
def test_recordings_stream_add_and_subtract(seed, cut):
    x, y, weights = frames(seed)
    whole = Gram.of(x, y, weights)
    first, second = Gram.of(x[:cut], y[:cut], weights[:cut]), Gram.of(x[cut:], y[cut:], weights[cut:])
    assert_same(first + second, whole)
    assert_same(whole - first, second)
    first.add(x[cut:], y[cut:], weights[cut:])
    assert_same(first, whole)


@given(SEEDS)
def test_a_weight_counts_as_repeated_frames(seed):
    x, y, _ = frames(seed)
    repeats = np.arange(len(x)) % 4
    assert_same(Gram.of(x, y, repeats), Gram.of(x.repeat(repeats, axis=0), y.repeat(repeats, axis=0)))
    assert_same(Gram.of(x, y) * 3, Gram.of(x, y, 3))


@given(SEEDS)
def test_centering_and_scaling_the_statistics_equals_doing_so_to_the_frames(seed):
    x, y, weights = frames(seed)
    gram, factors = Gram.of(x, y, weights), np.arange(5.0)
    x_mean, y_mean = np.average(x, 0, weights), np.average(y, 0, weights)
    assert_same(gram.centered().scaled(factors), Gram.of((x - x_mean) * factors, y - y_mean, weights))


@pytest.mark.parametrize("value", [0.0, 0.1, -1234.567])
def test_a_constant_feature_centers_to_exact_zeros(value):
    x, y, weights = frames(0, 5000)
    x[:, 2] = value
    centered = Gram.of(x, y, weights).centered()
    assert not centered.xx[2].any() and not centered.xx[:, 2].any() and not centered.xy[2].any()
    assert centered.xx[1, 1] > 0


@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        (0, np.nan, f"frame {CHUNK_ROWS + 1} holds NaN"),
        (1, np.inf, f"frame {CHUNK_ROWS + 1} holds NaN or infinity"),
        (2, -1.0, "not negative"),
        (2, np.nan, "finite"),
    ],
)
def test_a_bad_frame_is_refused_and_nothing_is_counted(part, value, message):
    gram, bad = Gram.of(*frames(0)), frames(1, CHUNK_ROWS + 5)
    bad[part][CHUNK_ROWS + 1] = value
    with pytest.raises(HarError, match=message):
        gram.add(*bad)
    assert_same(gram, Gram.of(*frames(0)))


def test_rows_of_another_length_are_refused():
    x, y, _ = frames(0)
    with pytest.raises(HarError, match="one row of 4 features"):
        Gram.zeros(4, 3).add(x, y)


def test_no_frames_have_no_mean():
    with pytest.raises(HarError, match="no frames"):
        Gram.zeros(4, 3).centered()


def test_memory_does_not_grow_with_the_frames():
    def peak_bytes(recordings):
        tracemalloc.start()
        gram = Gram.zeros(5, 3)
        for seed in range(recordings):
            gram.add(*frames(seed, 2000))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(100) < 1.2 * peak_bytes(2)
