"""What holds for every estimator with no teacher."""

from inspect import getfile

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import gliaflow
from gliaflow import PairedDenoiser, PairedSensors, SourceSeparator
from gliaflow.estimators.custom import CustomRule
from gliaflow.examples.oja import oja
from gliaflow.examples.reward import reward_hebbian

RNG = np.random.default_rng(0)
X = RNG.laplace(size=(3000, 3)) @ RNG.normal(size=(3, 3))
Y = X[:, :2] + RNG.normal(size=(3000, 2))
CASES = {
    "agree": (PairedSensors(2), (X, Y)),
    "agree, hidden": (PairedSensors(2, (5,)), (X, Y)),
    "separate": (SourceSeparator(), (X,)),
    "denoise": (PairedDenoiser(9, (5,)), (X[:, 0], Y[:, 0])),
    "oja": (CustomRule(oja, 2, scale="shared"), (X,)),
    "reward": (CustomRule(reward_hebbian), (X, X[:, 0] > 0)),
}


@pytest.fixture(params=CASES)
def case(request):
    model, data = CASES[request.param]
    return clone(model).set_params(epochs=1, random_state=0), data


def answers(model, data):
    return np.asarray(model.transform(*data[: 1 if isinstance(model, CustomRule) else 2]))


def test_the_rtl_learns_and_answers_with_the_golden_models_bits(case):
    model, data = case
    data = [part[:300] for part in data]
    golden, rtl = model.fit(*data), clone(model).set_params(backend="rtl").fit(*data)
    assert rtl.cycles_ > 0 and rtl.history_ == golden.history_
    assert all(map(np.array_equal, rtl.weights_, golden.weights_))
    assert np.array_equal(answers(rtl, data), answers(golden, data))


def test_a_streams_checkpoint_goes_on_as_if_it_had_not_stopped(case, tmp_path):
    model, data = case
    model.partial_fit(*(part[:1500] for part in data))
    gliaflow.save(model, tmp_path / "model.glia", checkpoint=True)
    loaded = gliaflow.load(tmp_path / "model.glia")
    for each in model, loaded:
        each.partial_fit(*(part[1500:] for part in data))
    assert np.array_equal(answers(loaded, data), answers(model, data))


@pytest.mark.parametrize("way", ["fit", "partial_fit", "fit_further"])
def test_a_saved_model_holds_nothing_of_any_row(case, way, tmp_path):
    model, data = case
    model.fit(*data)
    files = []
    for rows in 1000, 3000:
        gliaflow.save(getattr(model, way)(*(part[:rows] for part in data)), tmp_path / "m.glia")
        with np.load(tmp_path / "m.glia") as file:
            files.append([file[name].shape for name in file if name != "model.json"])
    assert files[0] == files[1] and max(max(shape, default=0) for shape in files[0]) < 100
    # The core's memory keeps only the rule's lasting vectors, not its work on the last row.
    lasting = {SourceSeparator: 3, CustomRule: 3 + 2}.get(type(model), 0)
    assert not gliaflow.load(tmp_path / "m.glia").state_.memory[lasting:].any()


def test_going_on_with_a_data_set_is_a_fit_from_the_present_weights(case):
    model, data = case
    fresh = clone(model).fit(*data)
    further = model.fit(*data).set_params(learning_rate=[1e-4], epochs=2).fit_further(*data)
    assert further.updates_ == 3 * len(X) and getattr(further, "recent_", None) is None
    moved = np.abs(further.weights_[0] - fresh.weights_[0].astype(int))
    assert 0 < moved.max() < np.abs(fresh.weights_[0]).max() / 2


def test_an_interrupted_fit_resumes_to_the_same_bits(case, tmp_path):
    model, data = case
    model.set_params(epochs=2)

    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    stopped = clone(model)
    with pytest.raises(KeyboardInterrupt), stopped.watch(interrupt, tmp_path / "m.glia", every=0):
        stopped.fit(*data)
    resumed = gliaflow.load(tmp_path / "m.glia").resume(*data)
    assert np.array_equal(answers(resumed, data), answers(model.fit(*data), data))


class CCA(PairedSensors):
    """scikit-learn gives a second view only to estimators that have one of its own names."""


@parametrize_with_checks(
    [
        SourceSeparator(epochs=3),
        CCA(1, epochs=3),
        CCA(1, (4,), epochs=3),
        CustomRule(f"{getfile(oja)}:oja", scale="shared", epochs=3),  # a function's repr varies
    ]
)
@pytest.mark.filterwarnings("ignore:.*sources can be found")
def test_scikit_learns_checks(estimator, check):
    check(estimator)
