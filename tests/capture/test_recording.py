from contextlib import suppress
from copy import deepcopy

import numpy as np
import pytest

from gliaflow import DataWarning, GliaRegressor, InputError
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
    model = deepcopy(run.model).set_params(backend=recording(lambda _: GoldenModel(), path))
    model.partial_fit(run.X[:9], run.X[:9, [0, 1, 1]]).predict(run.X)
    result = check_capture(model, path)
    assert (result["samples"], result["mismatches"]) == (159 + model.replays_, 0)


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


def record(run, path, rows, **options):
    backend = recording(lambda _: GoldenModel(), path, **options)
    deepcopy(run.model).set_params(backend=backend).predict(run.X[:rows])


def test_an_earlier_recording_is_added_to_or_set_aside(run, tmp_path):
    record(run, tmp_path / "r.npz", 5)
    record(run, tmp_path / "r.npz", 7, append=True)
    with pytest.warns(DataWarning, match=r"r\.1\.npz"):
        record(run, tmp_path / "r.npz", 3)
    found = {path.name: check_capture(run.model, path)["samples"] for path in tmp_path.iterdir()}
    assert found == {"r.npz": 3, "r.1.npz": 12}


def test_a_file_of_another_kind_is_refused_and_kept(run, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="is no recording"):
        record(run, tmp_path / "notes", 5)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_backend_that_is_refused_changes_nothing(run, tmp_path):
    record(run, path := tmp_path / "r.npz", 5)
    before, backend = path.read_bytes(), recording(lambda network: network.reference(), path)
    with pytest.raises(InputError, match="no bits to record"):
        deepcopy(run.model).set_params(backend=backend).predict(run.X)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_any_damage_is_reported_or_harmless(run, tmp_path):
    record(run, path := tmp_path / "r.npz", 5)
    whole = path.read_bytes()
    for at in np.random.default_rng(0).integers(len(whole), size=300):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        with suppress(InputError):
            assert check_capture(run.model, path)["mismatches"] == 0
