"""Rare values are data, and a saturation that changes an answer reaches the caller."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import gliaflow
from gliaflow import GliaClassifier, GliaRegressor, SaturationWarning
from gliaflow.cli import main

quietly = pytest.mark.filterwarnings("error::gliaflow.SaturationWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 2))
RARE = RNG.random(2000) < 0.015


@pytest.mark.parametrize("size", [990, -1e6])
@quietly
def test_rare_large_targets_are_learnt(size):
    inputs, y = np.column_stack([X, RARE]), 10 + X[:, 0] + size * RARE
    model = GliaRegressor(epochs=10, random_state=0).fit(inputs[:1500], y[:1500])
    assert model.score(inputs[1500:], y[1500:]) > 0.99


@quietly
def test_rare_large_inputs_are_learnt_if_their_size_matters():
    x = np.where(RARE, 500 + 100 * X[:, 1], X[:, 0])[:, None]
    model = GliaRegressor(random_state=0).fit(x[:1500], 2 * x[:1500, 0])
    assert model.score(x[1500:], 2 * x[1500:, 0]) > 0.99


@quietly
def test_rare_wild_inputs_do_not_flatten_the_others():
    x, y = np.where(RARE, 1e6, X[:, 0])[:, None], X[:, 0] > 0
    assert GliaClassifier(epochs=5, random_state=0).fit(x, y).score(x, y) > 0.97


@quietly
def test_a_lone_wild_target_is_named_and_does_not_flatten_the_others():
    with pytest.warns(SaturationWarning, match=r"target 1e\+09 stands alone"):
        model = GliaRegressor(epochs=10, random_state=0).fit(X, np.append(X[:-1, 0], 1e9))
    assert model.score(X, X[:, 0]) > 0.99


@pytest.mark.parametrize("far", [50, -50, 5e6])
@quietly
def test_an_answer_far_outside_the_learnt_range_warns(far):
    model = GliaRegressor(epochs=5, random_state=0).fit(X, 2 * X[:, 1])
    model.predict(X)
    with pytest.warns(SaturationWarning, match="1 row saturated: column 1 holds") as caught:
        model.predict([[0, 1], [0, far]])
    assert caught[0].filename == __file__


def test_so_does_one_where_the_sigmoids_have_levelled_off_before():
    x = np.linspace(0, 10, 500)[:, None]
    with pytest.warns(SaturationWarning, match="holds 50"):
        GliaRegressor(random_state=0).fit(x, 2 * x[:, 0]).predict([[50]])


@quietly
def test_a_classifier_warns_only_if_its_answer_changes():
    model = GliaClassifier((), epochs=5, random_state=0).fit(X, X[:, 0] > X[:, 1])
    assert model.predict([[50, 0]])
    with pytest.warns(SaturationWarning, match="2 rows"):
        model.predict([[50, 40], [40, 50], [-50, -40], [-40, -50]])


def test_the_command_prints_the_warning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = GliaRegressor(epochs=5).fit(pd.DataFrame({"volts": X[:, 0]}), 2 * X[:, 0])
    gliaflow.save(model, "m.glia")
    pd.DataFrame({"volts": [1, 50]}).to_csv("far.csv", index=False)
    done = CliRunner().invoke(main, "predict m.glia far.csv")
    assert done.exit_code == 0 and "column 'volts' holds 50" in done.stderr


@quietly
def test_a_warm_start_makes_room_for_new_values():
    model = GliaRegressor(epochs=10, warm_start=True, random_state=0).fit(X, X[:, 0])
    assert model.fit(100 * X, 100 * X[:, 0]).score(100 * X, 100 * X[:, 0]) > 0.99
