import numpy as np
import pandas as pd
import pytest

import gliaflow
from gliaflow import InputError, LearningError, SourceSeparator
from gliaflow.errors import DataWarning
from gliaflow.examples.unsupervised import separate, separation_db


def mixture(count=4, rows=20_000, seed=0):
    """Peaked and flat sources by turns, and what some channels hear of them."""
    rng = np.random.default_rng(seed)
    sources = np.column_stack(
        [rng.uniform(-2, 2, rows) if i % 2 else rng.laplace(size=rows) for i in range(count)]
    )
    return sources, sources @ rng.normal(size=(count, count))


def separator(**settings):
    return SourceSeparator(**{"epochs": 8, "random_state": 0} | settings)


def feed(model, X, size=500):
    for start in range(0, len(X), size):
        model.partial_fit(X[start : start + size])
    return model


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_the_example_is_separated(backend):
    example = separate()
    model = separator(backend=backend).fit(*example.inputs)
    assert example.score(model)["separation_db"] > 30
    assert all({"H", "E", "S"} <= record.keys() for record in model.history_)
    assert model.history_[-1]["H"] < model.history_[0]["H"]


def test_the_score_is_what_it_says():
    sources = np.random.default_rng(0).laplace(size=(50_000, 2))
    leaky = sources @ [[0.1, -3], [1, 0.03]]
    assert separation_db(leaky, sources) == pytest.approx((20 + 40) / 2, abs=0.1)
    assert separation_db(sources[:, [0, 0]] + 0.01 * sources[:, [1, 1]], sources) < 1


def test_units_and_offsets_do_not_matter():
    sources, X = mixture()
    X = X * [1e-9, 1, 1e12, 1e-100] + [0, 1e6, 0, 0]
    assert separation_db(separator().fit_transform(X), sources) > 30


def test_transform_is_linear_however_large_a_row_is():
    X = mixture()[1]
    model = separator(epochs=1).fit(X)
    rows = X[:4] * [[1], [30], [1e4], [1e9]]
    exact, found = (rows - model.mean_) @ model.components_.T, model.transform(rows)
    assert np.all(np.abs(found - exact) < 1e-3 * (1 + np.linalg.norm(exact, axis=1, keepdims=True)))
    np.testing.assert_allclose(model.inverse_transform(exact), rows, rtol=1e-6)


@pytest.mark.parametrize("outlier", [1e3, 1e9, -1e300])
def test_one_huge_outlier_does_no_harm(outlier):
    sources, X = mixture()
    spoilt = X.copy()
    spoilt[7, 2] = outlier
    assert separation_db(separator().fit(spoilt).transform(X), sources) > 30


@pytest.mark.parametrize("glitch", [0, 1e6])
@pytest.mark.parametrize(("extra", "told"), [(0, "is constant"), (-3, "repeats other channels")])
def test_a_dead_or_duplicated_channel_is_named_and_left_out(extra, told, glitch):
    sources, X = mixture(3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(d=5 + extra * X[:, 1])
    spoilt = frame.copy()
    spoilt.loc[9, "d"] += glitch
    with pytest.warns(DataWarning, match=f"channel 'd' {told}"):
        model = separator().fit(spoilt)
    assert separation_db(model.transform(frame), sources) > 30
    with pytest.raises(InputError, match=f"channel 'd' {told}"):
        separator(n_components=4).fit(spoilt)


def test_a_source_of_exact_silence_is_reported_and_the_advice_works():
    sources, rng = mixture(3)[0], np.random.default_rng(1)
    sources[:, 0] *= rng.random(len(sources)) < 0.01
    X = sources @ rng.normal(size=(3, 3))
    with pytest.raises(LearningError, match="Add a little noise"):
        separator().fit(X)
    assert (
        separation_db(separator().fit(X + rng.normal(0, 0.003, X.shape)).transform(X), sources) > 25
    )


def test_n_components_finds_a_few_sources_in_many_noisy_channels():
    sources, rng = mixture(2)[0], np.random.default_rng(1)
    X = sources @ rng.normal(size=(2, 12)) + rng.normal(0, 0.05, (len(sources), 12))
    assert separation_db(separator(n_components=2).fit_transform(X), sources) > 30


def test_a_refused_fit_leaves_the_model_as_it_was():
    X = mixture(2)[1]
    model = separator(epochs=1).fit(X)
    before = model.transform(X[:5])
    with pytest.raises(InputError, match="channel 0 is constant"):
        model.fit(np.ones((50, 3)))
    assert np.array_equal(model.transform(X[:5]), before)


@pytest.mark.parametrize("level", [1e-3, 1, 1e3])
def test_a_stream_recovers_when_the_mixing_changes(level):
    sources, before = mixture(rows=36_000)
    after = level * sources @ np.random.default_rng(5).normal(size=(4, 4))
    model = feed(separator(), before[:20_000])
    assert separation_db(model.transform(before), sources) > 20
    assert separation_db(model.transform(after), sources) < 10
    assert separation_db(feed(model, after).transform(after), sources) > 20


def test_a_channel_that_dies_in_a_stream_is_named_and_the_stream_can_go_on():
    sources, X = mixture(rows=30_000)
    model = feed(separator(), X[:5000])
    with pytest.raises(InputError, match="channel 1 is constant"):
        feed(model, X * [1, 0, 1, 1])
    assert separation_db(feed(model, X).transform(X), sources) > 20


def test_a_stream_may_come_one_row_at_a_time_even_after_a_fit():
    sources, X = mixture(2)
    assert feed(separator(), X[:300], size=1).transform(X).shape == X.shape
    model = separator().fit(X)
    updates = model.updates_
    assert model.partial_fit(X[:1]).updates_ > updates
    assert separation_db(feed(model, np.sort(X[:300], axis=0), size=1).transform(X), sources) > 25


def test_slow_signals_in_time_order_are_separated():
    time = np.arange(40_000)
    sources = np.c_[np.sin(time / 130), np.sign(np.sin(time / 211)), np.sin(time / 77) ** 9]
    X = sources @ np.random.default_rng(0).normal(size=(3, 3))
    assert separation_db(feed(separator(), X, size=100).transform(X), sources) > 20


@pytest.mark.parametrize(("gain", "offset"), [(1, 50), (1e3, 0), ([30, 1, 1, 1], 0)])
def test_a_change_of_units_loses_nothing(gain, offset):
    sources, X = mixture(rows=14_000)
    later = X * gain + offset
    model = feed(feed(separator(), X[:11_000]), later[11_000:], size=100)
    assert separation_db(model.transform(later), sources) > 20


def test_a_stream_recovers_once_its_level_stops_drifting():
    sources = np.random.default_rng(0).laplace(size=(34_000, 3))
    X = sources @ np.random.default_rng(1).normal(size=(3, 3))
    X += 20 * X.std() * np.minimum(np.arange(len(X)) / 9000, 1)[:, None]
    assert separation_db(feed(separator(), X).transform(X[-3000:]), sources[-3000:]) > 25


@pytest.mark.parametrize("rows", [300, 10_000])
def test_a_stream_that_is_loaded_without_its_rows_goes_on_learning(rows, tmp_path):
    sources, X = mixture()
    gliaflow.save(feed(separator(), X[:rows]), tmp_path / "model.glia")
    model = gliaflow.load(tmp_path / "model.glia")
    assert model.recent_ is None
    before = separation_db(model.transform(X), sources)
    assert separation_db(feed(model, X[rows:][:200], size=1).transform(X), sources) > before - 3
    assert separation_db(feed(model, X[rows + 200 :]).transform(X), sources) > 25


def test_going_on_with_a_data_set_shuffles_it():
    sources, X = mixture()
    model = separator().fit(X @ np.random.default_rng(1).normal(size=(4, 4)))
    in_runs = X[np.argsort(sources[:, 0])]
    assert separation_db(model.fit_further(in_runs).transform(X), sources) > 30
