from types import SimpleNamespace

import pytest
from sklearn.datasets import load_iris

from gliaflow import GliaRegressor
from gliaflow.capture import check_capture, recording
from gliaflow.capture.recording import read_recording
from gliaflow.golden_model.integer import GoldenModel


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A recorded fit of 600 samples, each answered by three words of either sign."""
    path, table = tmp_path_factory.mktemp("run") / "run.npz", load_iris().data
    backend = recording(lambda network: GoldenModel(), path)
    model = GliaRegressor((6,), epochs=4, backend=backend, random_state=0)
    model.fit(table[:, :2], table[:, 1:]).set_params(backend="golden")
    recorded = read_recording(path)
    rows = recorded.outputs.reshape(-1, 3)
    return SimpleNamespace(model=model, path=path, trace=recorded.trace, rows=rows, X=table[:, :2])


@pytest.fixture
def check(run, tmp_path):
    def check(log, **options):
        (tmp_path / "log").write_bytes(log if isinstance(log, bytes) else log.encode())
        return check_capture(run.model, run.path, tmp_path / "log", **options)

    return check
