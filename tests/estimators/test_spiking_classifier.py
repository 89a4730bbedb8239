from copy import copy

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.model_selection import train_test_split

import gliaflow
from gliaflow import InputError, SpikingClassifier
from gliaflow.capture import check_capture, recording
from gliaflow.golden_model.formats import ONE
from gliaflow.golden_model.integer import GoldenModel

_X, _y = load_digits(return_X_y=True)
X, X_test, y, y_test = train_test_split(_X, _y, stratify=_y, random_state=0)


@pytest.fixture(scope="module")
def model():
    return SpikingClassifier(random_state=0).fit(X, y)


def test_it_learns_digits_from_spikes(model):
    assert model.score(X_test, y_test) >= 0.95


def test_any_table_becomes_spikes_with_a_sign_and_a_size():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = SpikingClassifier(epochs=100, random_state=0).fit(X - 20, y)
    assert model.score(X - 20, y) > 0.95
    drawn = model.draw_events(X[::9] - 20, random_state=0)
    assert drawn[0][:, 2].min() <= -ONE and drawn[0][:, 2].max() > ONE
    chosen = [np.bincount(model.run_events(events)[-1][:, 1]).argmax() for events in drawn]
    assert np.mean(chosen == y[::9]) > 0.9


def test_many_classes_are_told_apart_by_few_columns():
    X, y = make_blobs(1500, 6, centers=30, random_state=0)
    model = SpikingClassifier(epochs=10, random_state=0).fit(X[:1000], y[:1000])
    assert model.score(X[1000:], y[1000:]) > 0.95


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_a_rows_answer_is_its_own(model, backend):
    model, rows = copy(model).set_params(backend=backend), X_test[:60]
    outputs = model.outputs(rows)
    assert np.array_equal(model.outputs(rows[::-1]), outputs[::-1])
    assert np.array_equal(model.outputs(rows[7:8]), outputs[7:8])
    assert np.mean(outputs.argmax(axis=1) == y_test[:60]) > 0.9


def test_a_recording_of_its_answers_is_known_for_its_own(model, tmp_path):
    recorder = recording(lambda network: GoldenModel(), tmp_path / "run.npz")
    copy(model).set_params(backend=recorder).predict(X_test[:2])
    found = check_capture(model, tmp_path / "run.npz")
    assert (found["samples"], found["mismatches"]) == (2 * 32, 0)


def test_the_rtl_learns_the_same_weights():
    golden, rtl = (
        SpikingClassifier((8,), epochs=1, backend=backend, random_state=0).fit(X[:40], y[:40])
        for backend in ("golden", "rtl")
    )
    assert all(map(np.array_equal, golden.weights_, rtl.weights_))
    assert np.array_equal(golden.outputs(X_test[:5]), rtl.outputs(X_test[:5]))


def test_events_in_give_events_out(model):
    chosen = []
    for events in model.draw_events(X_test[:30], random_state=0):
        hidden, output = model.run_events(events)
        assert hidden[:, 0].max() == 31 and hidden[:, 1].max() < 32
        chosen.append(np.bincount(output[:, 1], minlength=10).argmax())
    assert np.mean(chosen == y_test[:30]) >= 0.9


def test_it_learns_from_events():
    model = SpikingClassifier((), random_state=0).partial_fit(np.eye(2), ["left", "right"])
    bursts = {"left": [(t, 1) for t in range(32)], "right": [(t, 0) for t in range(32)]}
    for _ in range(100):
        for label, events in bursts.items():
            model.run_events(events, label=label)
    assert model.predict(np.eye(2)).tolist() == ["right", "left"]
    with pytest.raises(InputError, match="do not teach"):
        model.run_events([], ticks=8, label="left")
    with pytest.raises(InputError, match="up"):
        model.run_events([], label="up")


def test_a_saved_model_spikes_alike(model, tmp_path):
    gliaflow.save(model, tmp_path / "model.glia")
    assert np.array_equal(gliaflow.load(tmp_path / "model.glia").outputs(X), model.outputs(X))


def test_an_interrupted_fit_resumes_to_the_same_weights():
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    whole, broken = (SpikingClassifier((8,), epochs=1, random_state=0) for _ in range(2))
    with broken.watch(interrupt, every=0), pytest.raises(KeyboardInterrupt):
        broken.fit(X, y)
    assert all(map(np.array_equal, broken.resume(X, y).weights_, whole.fit(X, y).weights_))
