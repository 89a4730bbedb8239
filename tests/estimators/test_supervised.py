"""The classifier and the regressor: scikit-learn's conventions, and defaults that learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from gliaflow import GliaClassifier, GliaRegressor, InputError
from gliaflow.estimators.history import LONGEST

DIGITS = datasets.load_digits(return_X_y=True)
IRIS = datasets.load_iris(return_X_y=True)
MOONS = datasets.make_moons(600, noise=0.1, random_state=0)
WIDE = datasets.make_blobs(400, 1000, centers=4, cluster_std=20, random_state=0)
FRIEDMAN = datasets.make_friedman1(1000, random_state=0)


def held_out(model, X, y):
    learn, test, y_learn, y_test = train_test_split(X, y, random_state=0)
    return model.set_params(random_state=0).fit(learn, y_learn).score(test, y_test)


@pytest.mark.parametrize("kind", [GliaClassifier, GliaRegressor])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(hidden=(16,), epochs=30), on_skip=None)
    assert {r["check_name"] for r in results if r["status"] != "passed"} <= {
        "check_array_api_input"  # scikit-learn runs it only when SCIPY_ARRAY_API is set
    }


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(PCA(3), GliaClassifier(random_state=0, epochs=30))
    grid = {"gliaclassifier__learning_rate": [1e-4, None]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(*IRIS)
    assert search.best_params_ == {"gliaclassifier__learning_rate": None}
    assert search.best_score_ > 0.9


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"rule": "lms"},
        {"output": "linear"},
        {"beta": 4},
        {"beta": 0.25},
        {"rule": "lms", "beta": 4},
        {"hidden": (32,) * 5},
        {"hidden": (512,)},
        {"weight_bits": 8},
        {"backend": "float"},
    ],
    ids=str,
)
def test_default_rates_suit_the_settings_and_the_data(settings):
    for X, y in DIGITS, MOONS, WIDE:
        epochs = {64: 20, 2: 130, 1000: 4}[X.shape[1]]
        assert held_out(GliaClassifier(epochs=epochs, **settings), X, y) >= 0.96


def test_four_rows_are_enough_for_xor():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["same", "other", "other", "same"]
    assert GliaClassifier(random_state=0).fit(X, y).predict(X).tolist() == y


def test_a_rare_class_is_learnt_from_a_rare_column():
    X = np.random.default_rng(0).normal(size=(2000, 6))
    X[:, 0] = y = np.arange(2000) % 100 == 0
    assert held_out(GliaClassifier(), X, y) == 1


@pytest.mark.parametrize(("columns", "side"), [(1, 12), (2, 6)])
def test_many_classes_on_few_columns_in_sorted_rows(columns, side):
    X = np.random.default_rng(0).uniform(0, side, (3000, columns))
    y = X.astype(int) @ side ** np.arange(columns)
    order = np.argsort(y[:2400])
    model = GliaClassifier(random_state=0).fit(X[order], y[order])
    assert model.score(X[2400:], y[2400:]) > 0.9


def test_two_columns_are_enough_for_a_chessboard():
    X = np.random.default_rng(0).uniform(0, 4, (3000, 2))
    assert held_out(GliaClassifier(), X, X.astype(int).sum(axis=1) % 2) > 0.93


def test_noisy_data_is_not_learnt_by_heart():
    X, y = datasets.load_diabetes(return_X_y=True)
    assert held_out(GliaRegressor(), X, y) > 0.25 > held_out(GliaRegressor(epochs=180), X, y)


@pytest.mark.parametrize("settings", [{}, {"output": "sigmoid"}, {"beta": 4}], ids=str)
def test_regression_answers_in_each_targets_units(settings):
    X, y = FRIEDMAN
    assert held_out(GliaRegressor(**settings), X, np.column_stack([1e9 + y, -1e-6 * y])) > 0.95


def test_a_table_with_text_and_gaps():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": rng.choice(["a", "b"], 300), "size": rng.normal(50, 1, 300)})
    y = np.where((table["kind"] == "a") & (table["size"] > 50), "yes", "no")
    table.loc[::60, "size"] = np.nan
    model = GliaClassifier(random_state=0).fit(table, y)
    assert model.encoder_.missing == 5
    assert model.score(table.assign(other=1)[["size", "other", "kind"]], y) > 0.97
    with pytest.raises(InputError, match="DataFrame"):
        model.predict(np.zeros((1, 2)))


def test_probabilities_match_frequencies():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (8000, 1))
    y = rng.random(8000) < np.where(X[:, 0], 0.8, 0.3)
    chances = GliaClassifier(random_state=0).fit(X, y).predict_proba([[0], [1]])
    assert np.allclose(chances, [[0.7, 0.3], [0.2, 0.8]], atol=0.04)


def test_streams_may_start_with_one_row():
    X, y = IRIS
    X = X * [1e3, 1, 1e-3, 1] + 100
    classifier, regressor = GliaClassifier(random_state=0), GliaRegressor(random_state=0)
    for row in np.random.default_rng(0).integers(0, 150, (400, 1)):
        classifier.partial_fit(X[row], y[row], classes=[0, 1, 2])
        regressor.partial_fit(X[row], 1e4 * y[row])
    assert classifier.score(X, y) > 0.8 and regressor.score(X, 1e4 * y) > 0.8
    assert [entry["updates"] for entry in classifier.history_] == [256, 400]


def test_an_endless_stream_has_a_bounded_history():
    X, y = MOONS
    model = GliaClassifier((2,), random_state=0)
    for _ in range(LONGEST + 20):
        model.partial_fit(X[:256], y[:256])
    ends = [entry["updates"] for entry in model.history_]
    assert len(ends) < LONGEST and ends == sorted(set(ends)) and ends[-1] == model.updates_


def test_warm_start_goes_on_and_refuses_another_network():
    model = GliaClassifier(epochs=2, warm_start=True, random_state=0).fit(*DIGITS)
    model.set_params(rule="lms").fit(*DIGITS)
    assert (model.updates_, model.network_.rule) == (4 * 1797, "lms")
    with pytest.raises(InputError, match="widths"):
        model.set_params(hidden=(8,)).fit(*DIGITS)


@pytest.mark.parametrize(
    "setting",
    [
        {"hidden": 64},
        {"hidden": (0,)},
        {"rule": "mse"},
        {"epochs": 0},
        {"epochs": 2.5},
        {"learning_rate": []},
        {"learning_rate": [0.1, np.nan]},
        {"beta": 8},
        {"weight_bits": True},
        {"class_weight": "even"},
        {"class_weight": {0: -1}},
        {"class_weight": {"0": 2}},
        {"class_weight": {0: 0, 1: 0, 2: 0}},
        {"weight_fraction": 3},
        {"random_state": -1},
        {"backend": "goldn"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_and_leaves_no_model(setting):
    model = GliaClassifier(epochs=1).set_params(**setting)
    with pytest.raises(InputError, match=next(iter(setting))):
        model.fit(*IRIS)
    assert not model.__sklearn_is_fitted__()


def test_a_refused_fit_keeps_the_earlier_model():
    X, y = IRIS
    model = GliaClassifier(epochs=2).fit(X, y)
    before = model.predict_proba(X)
    for call in (
        lambda: model.fit(X[:, :2], 0 * y),
        lambda: model.partial_fit(X, y + 1),
        lambda: model.set_params(backend="goldn").fit(X[:, :2], y),
    ):
        with pytest.raises(InputError):
            call()
        assert np.array_equal(model.set_params(backend="golden").predict_proba(X), before)


@pytest.mark.parametrize("weights", ["balanced", {"rare": 19}], ids=str)
def test_class_weights_set_the_prior(weights):
    y = np.repeat(["rare", "usual"], [200, 3800])
    X = np.repeat([1, 0, 1, 0], [150, 50, 950, 2850])[:, None]
    for given, chance in (None, 150 / 1100), (weights, 0.75):
        model = GliaClassifier((8,), epochs=10, class_weight=given, random_state=0).fit(X, y)
        assert model.predict_proba([[1]])[0, 0] == pytest.approx(chance, abs=0.04)
