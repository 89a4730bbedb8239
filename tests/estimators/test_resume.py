"""Progress, checkpoints, and ending with the same bits."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris

import gliaflow
from gliaflow import GliaClassifier, InputError, ToolError
from gliaflow.golden_model.integer import GoldenModel

X, Y = load_iris(return_X_y=True)
NOISE = np.random.default_rng(0).laplace(size=(5000, 2))


class Unplugged(GoldenModel):
    """A board whose cable is pulled after so many calls."""

    def __init__(self, calls):
        self.calls, self.closed = calls, False

    def _call(self):
        self.calls -= 1
        if self.calls < 0:
            raise ToolError("the board is gone")

    def load(self, *arguments):
        self._call()
        super().load(*arguments)

    def run(self, *arguments):
        self._call()
        return super().run(*arguments)

    def close(self):
        self.closed = True


def interrupt(model, data, path, calls=3):
    def progress(done, total):
        seen.append(done)
        if len(seen) == calls:
            raise KeyboardInterrupt

    seen = []
    with pytest.raises(KeyboardInterrupt), model.watch(progress, path, every=0):
        (model.resume if getattr(model, "unfinished_", None) else model.fit)(*data)
    return gliaflow.load(path)


def assert_same(one, other):
    assert one.unfinished_ is None
    assert (one.updates_, one.history_) == (other.updates_, other.history_)
    assert (one.state_.random, one.state_.clips) == (other.state_.random, other.state_.clips)
    assert all(map(np.array_equal, one.weights_, other.weights_))


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (GliaClassifier((8,)), (X, Y)),
        (GliaClassifier((8,), class_weight={0: 3}), (X, Y)),
        (GliaClassifier((8,), backend="float", warm_start=True), (X, Y)),
        (gliaflow.GliaRegressor((8,)), (X[:, :2], X[:, 2:])),
        (gliaflow.SpikingClassifier((8,), epochs=20), (X, Y)),
        (gliaflow.SourceSeparator(epochs=8), (NOISE @ [[1, 2], [0, 1]],)),
        (gliaflow.PairedSensors(1, epochs=8), (NOISE, NOISE + NOISE[::-1])),
    ],
    ids=lambda value: type(value).__name__,
)
def test_twice_interrupted_ends_with_the_same_bits(tmp_path, model, data):
    model.set_params(random_state=3)
    stopped = interrupt(clone(model), data, tmp_path / "m.glia")
    again = interrupt(stopped, data, tmp_path / "m.glia")
    assert_same(again.resume(*data), model.fit(*data))


def test_an_unplugged_board_is_resumed_on_the_simulator(tmp_path):
    board, path = Unplugged(30), tmp_path / "m.glia"
    model = GliaClassifier((8,), epochs=60, random_state=0)
    cut = clone(model).set_params(backend=lambda network: board)
    with pytest.raises(ToolError), cut.watch(checkpoint=path, every=0):
        cut.fit(X, Y)
    kept = gliaflow.load(path)
    assert board.closed and kept.backend == "golden" and 0 < kept.updates_ < 9000
    assert_same(kept.set_params(backend="rtl").resume(X, Y), model.fit(X, Y))
    assert kept.cycles_ > 0


def test_other_data_or_settings_are_refused_and_nothing_is_lost(tmp_path):
    stopped = interrupt(GliaClassifier((8,), epochs=100), (X, Y), tmp_path / "m.glia")
    moved = X.copy()
    moved[77, 1] += 0.1
    for data in (moved, Y), (X, Y[::-1]), (X[1:], Y[1:]), (X[:, 1:], Y), (X, Y % 2), (X, Y + 1):
        with pytest.raises(InputError, match="own data"):
            stopped.resume(*data)
    for setting in {"epochs": 99}, {"hidden": (9,)}:
        with pytest.raises(InputError, match="own settings"):
            gliaflow.load(tmp_path / "m.glia").set_params(**setting).resume(X, Y)
    assert_same(stopped.resume(X, Y), gliaflow.load(tmp_path / "m.glia").resume(X, Y))
    with pytest.raises(InputError, match="nothing to resume"):
        stopped.resume(X, Y)


@pytest.mark.parametrize("calls", [0, 2])
def test_a_failed_partial_fit_changes_nothing_and_closes_the_backend(calls):
    model, board = GliaClassifier((8,), epochs=5, random_state=0), Unplugged(calls)
    cut = clone(model).fit(X, Y).set_params(backend=lambda network: board)
    with pytest.raises(ToolError):
        cut.partial_fit(np.tile(X, (30, 1)), np.tile(Y, 30))
    assert board.closed
    assert_same(cut, model.fit(X, Y))


def test_progress_counts_up_to_the_total():
    seen = []
    with GliaClassifier((8,), epochs=40).watch(lambda *counts: seen.append(counts)) as model:
        model.fit(X, Y)
    assert seen == sorted(set(seen)) and seen[-1] == (6000, 6000)
