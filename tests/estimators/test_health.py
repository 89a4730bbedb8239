import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_diabetes, load_digits

from gliaflow import (
    GliaClassifier,
    GliaRegressor,
    InputError,
    LearningError,
    PairedSensors,
    SourceSeparator,
    SpikingClassifier,
)

RNG = np.random.default_rng(0)
DIGITS, DIABETES = load_digits(return_X_y=True), load_diabetes(return_X_y=True)
X = RNG.laplace(size=(2000, 24))
PAIR = X, X[:, :6] + RNG.normal(size=(2000, 6))


@pytest.mark.parametrize("backend", ["golden", "float"])
@pytest.mark.parametrize(
    ("model", "data", "told"),
    [
        (PairedSensors(temperature=0), PAIR, "collapse.*temperature"),
        (SourceSeparator(temperature=0), (X[:, :3],), "collapse.*temperature"),
        (PairedSensors(learning_rate=[0.5]), PAIR, "diverged.*learning_rate"),
        (GliaRegressor((), learning_rate=[1.9], epochs=10), DIABETES, "learning_rate"),
    ],
    ids=repr,
)
def test_a_failed_run_says_so_and_names_the_setting(model, data, told, backend):
    model.set_params(backend=backend, random_state=0, epochs=10)
    with pytest.raises(LearningError, match=told):
        model.fit(*data)


@pytest.mark.parametrize(
    ("model", "data", "told"),
    [
        (PairedSensors(4, temperature=0.02), PAIR, "collapsed.*temperature"),
        (SourceSeparator(temperature=0.02), (X[:, :3],), "collapsed.*temperature"),
        (GliaClassifier(learning_rate=[1.9], beta=4), DIGITS, "saturation.*learning_rate"),
        (GliaClassifier(rule="lms", learning_rate=[1.9], beta=4), DIGITS, "learning_rate"),
        (SpikingClassifier(learning_rate=[1.5]), [part[:300] for part in DIGITS], "saturation"),
        (GliaClassifier(beta=0.125, weight_bits=8, weight_fraction=6), DIGITS, "weight_fraction"),
    ],
    ids=repr,
)
def test_a_run_that_fixed_point_spoils_says_so(model, data, told):
    with pytest.raises(LearningError, match=told):
        model.set_params(random_state=0, epochs=10).fit(*data)


def test_a_rate_that_could_only_jitter_is_refused():
    with pytest.raises(InputError, match="learning_rate"):
        SourceSeparator(learning_rate=0.25).fit(X)


@pytest.mark.parametrize("rows", [12, 400])
@pytest.mark.parametrize(
    "model",
    [
        GliaClassifier((16,)),
        GliaClassifier((16,), "lms", weight_bits=8),
        GliaRegressor((16,)),
        PairedSensors(),
        PairedSensors(2, (8,)),
        SourceSeparator(),
    ],
    ids=repr,
)
def test_data_with_nothing_to_learn_is_no_failure(model, rows):
    rng = np.random.default_rng(rows)
    x, y = rng.normal(size=(2, rows, 3))
    y = y.argmax(axis=1) if isinstance(model, GliaClassifier) else y
    model.set_params(random_state=0, epochs=60_000 // rows).fit(x, y)
    updates = model.updates_
    for row in range(12):
        model.partial_fit(x[row : row + 1], y[row : row + 1])
    assert model.updates_ > updates


@pytest.mark.parametrize("rows", [60, 300, 1100, 4500])
@pytest.mark.parametrize(
    "model",
    [PairedSensors(2), PairedSensors(8, (8,)), PairedSensors(4, (8, 8, 8)), SourceSeparator()],
    ids=repr,
)
def test_a_sound_short_run_is_no_failure(model, rows):
    rng, width = np.random.default_rng(rows), model.n_components or 2
    a = rng.laplace(size=(rows, width)) @ rng.normal(size=(width, width))
    b = a + 0.3 * rng.normal(size=a.shape)
    for way in "partial_fit", "fit":
        learnt = getattr(clone(model).set_params(random_state=0, epochs=1), way)(a, b)
        assert np.isfinite(learnt.transform(a)).all()
