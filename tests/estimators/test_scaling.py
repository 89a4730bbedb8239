"""Scaling, and the order and rates of a schedule."""

import numpy as np
import pytest

from gliaflow import InputError
from gliaflow.estimators.scaling import Scaler
from gliaflow.estimators.schedule import Schedule, rate_schedule


def scaled(data):
    return Scaler.fit(data).words(data, np.arange(len(data))) / 4096


@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.float32, np.float64])
def test_pixels_share_one_exact_scale(kind):
    rng = np.random.default_rng(0)
    pixels = rng.integers(0, 256, (500, 40)) * (rng.random((500, 40)) < 0.3)
    pixels[:, 0] = 3 * (np.arange(500) == 7)  # a corner that was lit once, dimly
    assert np.array_equal(scaled(pixels.astype(kind)), pixels / 256)


@pytest.mark.parametrize(("centre", "unit"), [(0, 1e-12), (1.7e9, 1), (-5, 1e20)])
def test_units_do_not_matter(centre, unit):
    data = np.random.default_rng(0).normal(size=(300, 3))
    assert np.allclose(scaled(centre + unit * data), (data - data.mean(0)) / data.std(0), atol=2e-4)


@pytest.mark.parametrize("wild", [1e9, -1e9])
@pytest.mark.parametrize("filled", [1, 0.1])
def test_one_wild_value_does_not_flatten_its_column(wild, filled):
    rng = np.random.default_rng(0)
    clean = rng.uniform(1, 2, (400, 1)) * (rng.random((400, 1)) < filled)
    assert np.allclose(scaled(np.vstack([clean, [wild]]))[:-1], scaled(clean), atol=0.05)


def test_rare_and_constant_columns():
    data = np.full((600_000, 2), [5.0, 0.1])
    data[123_457, 0] = 6
    words = scaled(data)
    assert 1 <= words[123_457, 0] - words[0, 0] < 8
    assert not words[:, 1].any()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e200])
def test_values_that_cannot_be_scaled_name_their_column(bad):
    data = np.ones((20, 3))
    data[9, 2] = bad
    with pytest.raises(InputError, match="column 2"):
        Scaler.fit(data)


def test_many_dense_counts_are_no_pixels():
    counts = np.random.default_rng(0).binomial(15, 0.4, (20_000, 16))
    assert np.allclose(scaled(counts).mean(axis=0), 0, atol=0.01)


@pytest.mark.parametrize("rows", [1, 7, 2048, 5000])
def test_a_course_shows_each_row_once_an_epoch_and_restarts_anywhere(rows):
    def updates(done):
        return [(row, rate) for batch, rate in schedule.batches(done) for row in batch]

    schedule = Schedule(rows, 6, (0.5, 0.25, 0.125), seed=1)
    order, rates = np.array(updates(0)).T
    assert (np.sort(order.reshape(6, rows)) == np.arange(rows)).all()
    assert np.array_equal(rates, np.repeat(schedule.rates, 2 * rows))
    assert updates(rows + 3) == updates(0)[rows + 3 :]


def test_schedule():
    default = 0.5, 0.25
    assert rate_schedule(None, default) == default
    assert rate_schedule(0.125, default) == (0.125, 0.0625)
    assert rate_schedule([1, 1, 0.5], default) == (1, 1, 0.5)
