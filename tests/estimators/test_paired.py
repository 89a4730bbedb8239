import warnings
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import orth
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from gliaflow import InputError, PairedSensors
from gliaflow.errors import SaturationWarning
from gliaflow.examples.unsupervised import heartbeat, paired, partners


def sensors(rows=4000, seed=0):
    """Sensors of 8 and 5 channels, in unlike units, that share three signals."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=(rows, 3)) * [3, 1.5, 0.8]
    a, b = (
        (np.pad(shared, ((0, 0), (0, n - 3))) + rng.normal(size=(rows, n)))
        @ rng.normal(size=(n, n))
        for n in (8, 5)
    )
    return a * np.logspace(-6, 6, 8) + 3, b * 1e-4


def exact_cca(a, b):
    return np.linalg.svd(orth((a - a.mean(0)) / a.std(0)).T @ orth(b - b.mean(0)))[1]


def model(*shape, **settings):
    return PairedSensors(*shape, **{"epochs": 15, "random_state": 0} | settings)


def feed(learner, a, b, size=500):
    for start in range(0, len(a), size):
        learner.partial_fit(a[start : start + size], b[start : start + size])
    return learner


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_one_layer_gives_the_ordered_canonical_components(backend):
    a, b = sensors()
    learner = model(3, backend=backend)
    u, v = learner.fit_transform(a, b)
    np.testing.assert_allclose(learner.correlations_, exact_cca(a, b)[:3], atol=0.005)
    expected = np.c_[np.eye(3), np.diag(learner.correlations_)]
    np.testing.assert_allclose(np.cov(u.T, v.T)[:3], expected, atol=0.005)
    assert np.array_equal(learner.transform(a), u)
    assert learner.score(a, b) == pytest.approx(learner.correlations_.mean(), abs=1e-3)


def test_channels_that_seldom_stir_do_not_swamp_the_components():
    top, bottom = np.hsplit(load_digits().data, 2)
    exact = exact_cca(top[:, top.any(axis=0)], bottom)[:4].mean()
    assert model(4, epochs=None).fit(top, bottom).score(top, bottom) > 0.99 * exact


def test_a_hidden_layer_finds_the_digits_with_no_labels():
    example = paired()
    deep = example.score(model(10, (32,), epochs=None).fit(*example.inputs))
    linear = example.score(model(10, epochs=5).fit(*example.inputs))
    assert deep["accuracy"] > 0.95
    assert deep["correlation"] > linear["correlation"] + 0.1


@pytest.mark.parametrize("hidden", [(), (16,)])
@pytest.mark.parametrize("fault", ["dead", "duplicate", "outlier"])
def test_a_faulty_channel_gives_a_sound_result(fault, hidden):
    a, b = sensors()
    sound = model(2, hidden).fit(a, b).score(a, b)
    a = np.c_[a, {"dead": np.ones(len(a)), "duplicate": 2 * a[:, 0]}.get(fault, b[::-1, 0])]
    spoilt = a.copy()
    if fault == "outlier":
        spoilt[11, 3] = 1e15
    learner = model(2, hidden).fit(spoilt, b)
    assert learner.score(a, b) > sound - 0.02
    np.testing.assert_allclose(learner.transform(a).std(axis=0), 1, atol=0.05)


def test_more_components_than_signals_are_refused_with_the_channels_named():
    a, b = sensors()
    frame = pd.DataFrame({"x": b[:, 0], "flat": 1.0, "y": b[:, 1], "sum": b[:, 0] + b[:, 1]})
    with pytest.raises(InputError, match=r"sensor B.*'flat' is constant, channel 'sum' repeats"):
        model(3).fit(a, frame)
    with pytest.raises(InputError, match="hidden layer of 2"):
        model(3, (2,)).fit(a, b)


def test_sensor_b_must_keep_its_columns():
    a, b = sensors()
    frame = pd.DataFrame(b, columns=list("vwxyz"))
    learner = model(epochs=1).fit(a, frame)
    with pytest.raises(InputError, match="4 channels, not 5"):
        learner.transform(a, b[:, :4])
    with pytest.raises(InputError, match="in that order"):
        learner.transform(a, frame.iloc[:, ::-1])


@pytest.mark.parametrize("hidden", [(), (16,)])
def test_slow_spiky_signals_in_time_order_do_as_well_as_shuffled(hidden):
    rng = np.random.default_rng(0)
    pulse = heartbeat(16_000, rng)
    a, b = np.lib.stride_tricks.sliding_window_view(
        pulse + rng.normal(0, 0.02, (2, len(pulse))), 12, axis=1
    )
    order = rng.permutation(len(a))
    in_order = feed(model(3, hidden), a, b).score(a, b)
    assert in_order > max(0.85, feed(model(3, hidden), a[order], b[order]).score(a, b) - 0.03)


@pytest.mark.parametrize("hidden", [(), (16,)])
def test_a_stream_recovers_when_the_mixing_changes(hidden):
    learner = model(2, hidden).fit(*sensors())
    a, b = sensors(30_000, seed=1)
    a = a * 100
    with warnings.catch_warnings(action="ignore", category=SaturationWarning):
        assert learner.score(a, b) < 0.6
    assert feed(learner, a, b).score(a, b) > 0.93 * exact_cca(a, b)[:2].mean()


def test_a_stream_keeps_the_signs_of_its_components():
    a, b = sensors(12_000)
    learner = model(3, epochs=5).fit(a, b)
    before = learner.transform(a)
    assert np.all(np.mean(before * feed(learner, a, b).transform(a), axis=0) > 0.8)


def test_dense_images_are_learnt_at_least_as_well_as_by_linear_cca():
    """Each digit is enlarged, and lit from one side, by a lamp far stronger than its ink."""
    rng, (digits, labels) = np.random.default_rng(0), load_digits(return_X_y=True)
    images = np.kron(digits.reshape(-1, 8, 8), np.ones((2, 2)))
    lamps = rng.uniform(size=(2, len(images), 1, 1)) * 100
    images = lamps[0] + lamps[1] * np.linspace(0, 1, 16) - images + rng.normal(size=images.shape)
    (a, unseen), (known, unknown) = ((x[::2], x[1::2]) for x in (images.reshape(-1, 256), labels))
    b, others = a[partners(known, rng)], unseen[partners(unknown, rng)]

    def scores(learner):
        learner.fit(a, b)
        reader = LogisticRegression().fit(learner.transform(a), known)
        return np.array(
            [learner.score(unseen, others), reader.score(learner.transform(unseen), unknown)]
        )

    deep = scores(model(10, (64,), epochs=100))
    assert np.all(deep > scores(model(10, epochs=30))) and deep[1] > 0.9


def test_a_few_wide_rows_are_not_repeated_until_learning_diverges():
    a, b = np.random.default_rng(0).normal(size=(2, 60, 200))
    learner = model(10, (64,), epochs=None).fit(a, b)
    assert learner.updates_ < 50_000 and learner.score(a, b) > 0.99


def bent(rows, seed):
    """B sees the square and the size of two signals that A hears mixed."""
    rng, mixing = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(3, 3))
    shared = rng.uniform(-2, 2, (rows, 3))
    b = np.c_[shared[:, 0] ** 2, np.abs(shared[:, 1])] + rng.normal(0, 0.05, (rows, 2))
    return shared @ mixing, b


@pytest.fixture(scope="module")
def bent_learner():
    return model(2, (16,), epochs=30).fit(*bent(4000, 1))


@pytest.mark.parametrize(("gain", "offset"), [(1, 40), (1e3, 0), (1e-2, 0), ([30, 1, 1], 0)])
def test_hidden_layers_lose_nothing_to_a_change_of_units(bent_learner, gain, offset):
    a, b = bent(2000, 2)
    learner = feed(deepcopy(bent_learner), a[:300], b[:300])
    feed(learner, a[300:] * gain + offset, b[300:], size=100)
    assert learner.score(a * gain + offset, b) > bent_learner.score(a, b) - 0.03 > 0.9


def test_a_new_scale_is_carried_into_the_first_layer(bent_learner):
    a, b = bent(4000, 2)
    learner, rare = deepcopy(bent_learner), np.arange(len(a))[:, None] % 4 == 0
    learner._adapt((np.where(rare, 3 * a, a), b))
    assert np.all(learner.scalers_[0].gain < 0.7 * bent_learner.scalers_[0].gain)
    np.testing.assert_allclose(learner.transform(a), bent_learner.transform(a), atol=0.1)
    with pytest.warns(SaturationWarning, match="sensor A has moved so far"):
        learner._adapt((np.where(rare, 100 * a, a), b))


def test_rows_that_hidden_layers_clip_are_reported(bent_learner):
    a = bent(100, 2)[0]
    with warnings.catch_warnings(action="error"):
        bent_learner.transform(a)
    a[:3] += 1000
    with pytest.warns(SaturationWarning, match="3 of sensor A's 100 rows"):
        bent_learner.transform(a)
