"""`partial_fit` with a teacher, on streams whose level, spread or mix of classes changes."""

from copy import deepcopy

import numpy as np
import pytest
from sklearn.datasets import load_digits

import gliaflow
from gliaflow import GliaClassifier, GliaRegressor, SpikingClassifier
from gliaflow.capture import check_capture, recording
from gliaflow.estimators.replay import KEPT_ROWS
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.standalone import image_of
from gliaflow.standalone.models import NO_TARGET

X, NEW = np.split(np.random.default_rng(0).normal(size=(4500, 3)), [4000])
LATER = np.arange(len(X)) >= 3000
DIGITS, LABELS = load_digits(return_X_y=True)


def classifier(**settings):
    return GliaClassifier(random_state=0, **settings)


def regressor(**settings):
    return GliaRegressor(random_state=0, **settings)


def curve(X):
    return X[:, 0] + np.sin(X[:, 1])


def fed(model, X, y, block=100, **classes):
    for at in range(0, len(X), block):
        model.partial_fit(X[at : at + block], y[at : at + block], **classes)
    return model


@pytest.mark.parametrize(
    ("step", "gain", "output"),
    [(10, 1, "linear"), (-1e5, 1, "linear"), (0, 1e-3, "linear"), (10, 30, "sigmoid")],
)
def test_a_target_that_steps_is_followed(step, gain, output):
    model = fed(regressor(output=output), X, np.where(LATER, step + gain * curve(X), curve(X)))
    assert model.score(NEW, step + gain * curve(NEW)) > 0.97


@pytest.mark.parametrize(("step", "gain"), [(12, 1), (-1e4, 1), (2, 1), (0, -1), (5, 0.01)])
def test_a_deciding_input_that_steps_is_followed(step, gain):
    moved = np.where(LATER[:, None], X * [gain, 1, 1] + [step, 0, 0], X)
    model = fed(classifier(), moved, X[:, 0] > 0)
    assert model.score(NEW * [gain, 1, 1] + [step, 0, 0], NEW[:, 0] > 0) > 0.95


def test_a_sensor_that_jumps_costs_no_relearning():
    model = fed(regressor(), X, curve(X))
    model.partial_fit(NEW[:100] + 50, curve(NEW[:100]))
    assert model.score(NEW + 50, curve(NEW)) > 0.95


def test_a_sensor_that_fades_is_followed():
    gains = np.array([1, 0.02, 0.02])
    model = fed(classifier(), np.where(LATER[:, None], X * gains, X), X @ [1, 0.3, 0.3] > 0)
    assert model.score(NEW * gains, NEW @ [1, 0.3, 0.3] > 0) > 0.95


def test_a_sensor_that_creeps_is_followed():
    creep = np.arange(len(X))[:, None] / 300
    model = fed(classifier(), (X + creep)[:-50], X[:-50, 0] > 0, block=50)
    assert model.score(NEW + creep[-25], NEW[:, 0] > 0) > 0.93


def test_a_step_in_the_target_of_slow_signals_is_followed():
    time = np.arange(4500)
    slow = np.column_stack([np.sin(time / 50), np.cos(time / 31)])
    y = curve(slow) + 3 * (time > 2500)
    assert fed(regressor(), slow[:4000], y[:4000], 25).score(slow[4000:], y[4000:]) > 0.95


@pytest.mark.parametrize("spread", [0, 1e-3])
@pytest.mark.parametrize("still", [slice(1200), slice(1200, None)], ids=["first", "last"])
def test_a_still_spell_does_no_harm(still, spread):
    inputs = X.copy()
    inputs[still] *= spread
    assert fed(regressor(), inputs, curve(inputs)).score(NEW, curve(NEW)) > 0.98


def test_a_new_range_does_not_drive_out_the_old():
    moved = X + np.outer(LATER, [12, 0, 0])
    model = fed(regressor(), moved, 2 * moved[:, 0])
    asked = np.vstack([NEW, NEW + np.array([12, 0, 0])])
    assert model.score(asked, 2 * asked[:, 0]) > 0.99 and model.score(NEW, 2 * NEW[:, 0]) > 0.9


def test_a_regressor_keeps_the_states_that_a_machine_goes_through():
    state = np.arange(len(X)) // 700 % 3
    inputs = 0.3 * X[:, :2] + np.array([[0, 0], [5, 1], [2, 8]])[state]
    y = np.array([1, 7, -3])[state] + 0.1 * X[:, 2]
    assert fed(regressor(), inputs, y, 50).score(inputs, y) > 0.97


@pytest.mark.parametrize(("step", "rise"), [(100, 100), (30, -9)])
def test_a_stream_that_settles_far_off_is_learnt_in_detail(step, rise):
    later = np.arange(len(X)) >= 2000
    model = fed(regressor(), X + np.outer(later, [step, 0, 0]), curve(X) + rise * later)
    assert model.score(NEW + np.array([step, 0, 0]), curve(NEW) + rise) > 0.97


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_rescaling_keeps_the_answers(backend):
    model = regressor(epochs=3, backend=backend).fit(X, curve(X))
    before, gain, unit = model.predict(NEW), model.scaler_.gain, model.unit_
    model._rescale(3 * NEW + 1, 5 * curve(NEW)[:, None] - 4, narrow=False)
    assert (model.scaler_.gain < gain / 2).all() and model.unit_ > 4 * unit
    assert np.allclose(model.predict(NEW), before, atol=0.03)


@pytest.mark.filterwarnings("ignore::gliaflow.SaturationWarning")
def test_one_wild_row_does_no_harm():
    inputs, y = X.copy(), curve(X)
    inputs[3500], y[3700] = 1e6, -1e6
    assert fed(regressor(), inputs, y).score(NEW, curve(NEW)) > 0.98


@pytest.mark.parametrize("together", [1, 2])
def test_classes_that_come_one_after_another_are_all_kept(together):
    def score(order):
        model = fed(classifier(), DIGITS[order], LABELS[order], 50, classes=range(10))
        return model.score(DIGITS[::4], LABELS[::4])

    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.arange(len(DIGITS)) % 4))
    assert score(rows[np.argsort(LABELS[rows] // together, kind="stable")]) > score(rows) - 0.03


@pytest.mark.parametrize("run", [1000, 6000])
def test_long_runs_of_classes_that_overlap(run):
    y, asked = np.arange(12_000) // run % 2, np.arange(len(NEW)) % 2
    model = fed(classifier(), np.tile(X, (3, 1)) + np.outer(y, [2, 0, 0]), y, 200, classes=[0, 1])
    assert model.score(NEW + np.outer(asked, [2, 0, 0]), asked) > 0.8  # 0.84 is the most
    assert len(model.buffer_) <= KEPT_ROWS


@pytest.mark.parametrize(("weights", "chance"), [(None, 0.1), ("balanced", 0.5), ({1: 81}, 0.9)])
def test_the_mix_of_classes_sets_the_prior(weights, chance):
    y = (X[:, 0] > np.where(LATER, 1.28, -1.28)).astype(int)
    model = fed(classifier(class_weight=weights), X[:, 1:], y)
    assert model.predict_proba(NEW[:, 1:])[:, 1].mean() == pytest.approx(chance, abs=0.1)


def test_a_saved_model_has_no_rows_and_yet_keeps_its_other_classes(tmp_path):
    model = fed(classifier(), DIGITS[:1300], LABELS[:1300])
    gliaflow.save(model, tmp_path / "m.glia")
    loaded = gliaflow.load(tmp_path / "m.glia")
    assert loaded.buffer_ is None and not loaded.state_.memory.any()
    threes = np.tile(np.flatnonzero(LABELS[:1300] == 3), 10)
    fed(loaded, DIGITS[threes], LABELS[threes])
    asked = DIGITS[1300:], LABELS[1300:]
    assert loaded.score(*asked) > model.score(*asked) - 0.05


@pytest.mark.parametrize("step", [3, 12])
def test_a_fitted_model_follows_a_stream_that_has_already_moved(step):
    model = classifier(epochs=3).fit(X, X[:, 0] > 0)
    assert fed(model, X[:400] + step, X[:400, 0] > 0, 20).score(NEW + step, NEW[:, 0] > 0) > 0.93


def jumping(model, rows=slice(None), count=300):
    """Its inputs jump after a third, and its targets after two."""
    third = np.arange(count) * 3 // count
    inputs, y = X[:count] + 40 * (third > 0)[:, None], curve(X[:count])
    y = y + 30 * (third > 1) if isinstance(model, GliaRegressor) else np.where(y > 0, "up", "down")
    return fed(model, inputs[rows], y[rows], count // 6)


@pytest.mark.parametrize("model", [classifier(), regressor()], ids=repr)
def test_a_checkpoint_goes_on_with_the_same_bits(model, tmp_path):
    gliaflow.save(jumping(deepcopy(model), slice(150)), tmp_path / "m.glia", checkpoint=True)
    resumed = jumping(gliaflow.load(tmp_path / "m.glia"), slice(150, None))
    assert all(map(np.array_equal, resumed.weights_, jumping(deepcopy(model)).weights_))


@pytest.mark.parametrize(
    "model", [regressor(hidden=(4,)), SpikingClassifier((4,), ticks=9, random_state=0)], ids=repr
)
def test_the_rtl_and_a_recording_agree_across_a_rescale(model, tmp_path):
    recorder = recording(lambda network: GoldenModel(), tmp_path / "run.npz")
    golden, rtl = (jumping(deepcopy(model).set_params(backend=b)) for b in (recorder, "rtl"))
    assert golden.scaler_.centre.min() > 10
    assert all(map(np.array_equal, golden.weights_, rtl.weights_))
    assert check_capture(rtl, tmp_path / "run.npz")["mismatches"] == 0


def test_a_stand_alone_image_answers_as_the_rescaled_model_does():
    model, inputs = jumping(classifier(hidden=(4,))), NEW[:50] + 40
    readings = np.column_stack([np.rint(inputs / 0.01), np.full(50, NO_TARGET)]).astype(np.int16)
    answers = image_of(model, 0.01).golden_answers(readings).argmax(axis=1)
    assert np.array_equal(model.classes_[answers], model.predict(0.01 * readings[:, :3]))


def test_the_callers_arrays_may_be_filled_again():
    model, inputs = regressor(), X[:100].copy()
    model.partial_fit(inputs, inputs[:, 0])
    inputs[:] = np.nan
    assert np.array_equal(model.buffer_.X, X[:100]) and np.isfinite(model.buffer_.y).all()
