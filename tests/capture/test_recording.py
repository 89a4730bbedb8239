from copy import deepcopy

import pytest

from gliaflow import GliaRegressor, InputError
from gliaflow.capture import Recorder, check_capture, recording
from gliaflow.golden_model.integer import GoldenModel


class Forgetful(GoldenModel):
    """Answers rightly, and gives one weight back wrong."""

    def state(self):
        state = super().state()
        state.weights[1][2, 3] += 1
        return state


def test_fitting_and_answering_go_into_one_recording(run, tmp_path):
    path = tmp_path / "both.npz"
    path.write_text("an older file")
    model = deepcopy(run.model).set_params(backend=recording(lambda _: GoldenModel(), path))
    model.partial_fit(run.X[:9], run.X[:9, [0, 1, 1]]).predict(run.X)
    result = check_capture(model, path)
    assert (result["samples"], result["mismatches"]) == (159, 0)


def test_weights_that_were_read_back_are_checked_too(run, tmp_path):
    with Recorder(Forgetful(), tmp_path / "r.npz") as backend:
        backend.load(run.model.program_, run.model.state_)
        backend.run("answer", [run.model.inputs(run.X)])
        backend.state()
    result = check_capture(run.model, tmp_path / "r.npz")
    first = result["first"]
    assert (result["mismatches"], first["layer"], first["element"]) == (1, "layer 2", (2, 3))


def test_a_run_that_fails_keeps_what_came_before(run, tmp_path):
    with pytest.raises(KeyboardInterrupt), Recorder(GoldenModel(), tmp_path / "r.npz") as backend:
        backend.load(run.model.program_, run.model.state_)
        backend.run("answer", [run.model.inputs(run.X)])
        raise KeyboardInterrupt
    assert check_capture(run.model, tmp_path / "r.npz")["samples"] == 150


def test_another_models_recording_is_refused(run):
    other = GliaRegressor((5,), epochs=1).fit(run.X, run.X)
    with pytest.raises(InputError, match="recorded with another network"):
        check_capture(other, run.path)


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b[:900] + bytes(50) + b[950:]])
def test_a_damaged_recording_is_refused(run, tmp_path, damage):
    (tmp_path / "r.npz").write_bytes(damage(run.path.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        check_capture(run.model, tmp_path / "r.npz")
