import json
from dataclasses import replace
from importlib.resources import files

import brian2
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris

import gliaflow
from gliaflow import GliaClassifier, GliaRegressor, InputError, SourceSeparator
from gliaflow.brian import compare_brian2, why_not_brian2
from gliaflow.brian.checks import FULL
from gliaflow.estimators.custom import CustomRule
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.program import Function, Kind
from gliaflow.sim.brian.wiring import on_numpy

X, y = load_digits(return_X_y=True)
EXAMPLES = files("gliaflow.examples")


@pytest.fixture(scope="module")
def model():
    return GliaClassifier((32,), epochs=5, random_state=0).fit(X[:1400], y[:1400])


def test_brian2_and_the_rtl_agree_on_digits(model, tmp_path):
    result = json.loads(json.dumps(compare_brian2(model, X[1400:], out=tmp_path, short=True)))
    assert result["passed"] and result["against"] == "rtl"
    assert result["rate_rms"] <= 0.01
    assert result["weight_change_correlation"] >= 0.98
    assert result["weight_change_slope"] == pytest.approx(1, abs=0.05)
    assert result["spikes"] >= 30_000 and result["weights_changed"] > 1000
    assert result["spike_mismatches"] == result["weight_mismatches"] == 0

    names = "rates", "weight_changes", "rasters"
    assert result["figures"] == [str(tmp_path / f"{name}.png") for name in names]
    assert all((tmp_path / f"{name}.pdf").stat().st_size > 5000 for name in names)
    rates, changes, spikes = (pd.read_csv(tmp_path / f"{name}.csv") for name in names)
    assert np.sqrt(np.mean((rates.brian2 - rates.core) ** 2)) == pytest.approx(
        result["rate_rms"], 1e-3
    )
    assert changes.brian2.corr(changes.core) == pytest.approx(result["weight_change_correlation"])
    assert len(spikes) == spikes.core.sum() == result["spikes"]


class WrongBeta(GoldenModel):
    """Every sigmoid is a tenth too steep."""

    def load(self, program, state):
        def steeper(op):
            gain = "a" if op.kind == Kind.FORWARD else "b"
            wrong = replace(getattr(op, gain), at=round(1.1 * getattr(op, gain).at))
            return replace(op, **{gain: wrong}) if op.function == Function.SIGMOID else op

        entries = tuple(replace(e, ops=tuple(map(steeper, e.ops))) for e in program.entries)
        super().load(replace(program, entries=entries), state)


class SwappedWeight(GoldenModel):
    def load(self, program, state):
        first = state.weights[0].copy()
        first[0, [20, 21]] = first[0, [21, 20]]
        super().load(program, replace(state, weights=[first, *state.weights[1:]]))


class LateInputs(GoldenModel):
    """Input spikes arrive one tick late. Rates are given no such second input, `carry`."""

    def run(self, entry, inputs, rate=0.0):
        if len(inputs) > 1 and inputs[1].shape[1] <= 2:
            inputs = [np.roll(inputs[0], 1, axis=0), *inputs[1:]]
        return super().run(entry, inputs, rate)


@pytest.mark.parametrize("faulty", [WrongBeta, SwappedWeight, LateInputs])
def test_a_fault_makes_the_comparison_fail(model, faulty):
    result = compare_brian2(model, X[1400:1408], against=lambda _: faulty(), short=True)
    assert not result["passed"] and result["against"] == faulty.__name__
    assert result["spike_mismatches"] > 0
    assert any("first, in tick" in failure for failure in result["failures"])
    assert any("rates are" in failure for failure in result["failures"]) >= (faulty is WrongBeta)


def test_the_network_is_ordinary_brian2_that_can_be_monitored_and_extended(model):
    with on_numpy():
        network = gliaflow.to_brian2(model, X[:1], tau=8)
        output = network["layer_2"]
        assert type(output) is brian2.NeuronGroup and type(network["synapses_1"]) is brian2.Synapses
        assert brian2.have_same_dimensions(output.u[:], brian2.mV)
        counter = brian2.NeuronGroup(1, "heard : 1", clock=output.clock)
        listening = brian2.Synapses(output, counter, on_pre="heard += 1", clock=output.clock)
        listening.connect()
        network.add(spikes := brian2.SpikeMonitor(output), counter, listening)
        network.run(300 * brian2.ms, namespace={})
    assert spikes.count[:].argmax() == y[0]
    assert counter.heard[0] == spikes.num_spikes


def test_the_network_learns_a_new_answer_through_its_glia(model):
    with on_numpy():
        network = gliaflow.to_brian2(model, X[:1], tau=4, learning_rate=2**-7)
        network["glia_2"].target[7] = 1
        network.add(spikes := brian2.SpikeMonitor(network["layer_2"]))
        network.run(400 * brian2.ms, namespace={})
    assert np.bincount(spikes.i[spikes.t > 300 * brian2.ms]).argmax() == 7 != y[0]


def test_the_users_random_numbers_and_target_are_left_alone():
    np.random.seed(5)
    target, expected = brian2.prefs.codegen.target, np.random.RandomState(5).rand()
    with on_numpy():
        np.random.rand()
    assert (brian2.prefs.codegen.target, np.random.rand()) == (target, expected)


def reward_model(tmp_path, old="", new="", **settings):
    (tmp_path / "rule.py").write_text((EXAMPLES / "reward.py").read_text().replace(old, new))
    rule = f"{tmp_path / 'rule.py'}:reward_hebbian"
    return CustomRule(rule, settings=settings, epochs=1).fit(*load_iris(return_X_y=True))


def compare_on_iris(model):
    return compare_brian2(model, *load_iris(return_X_y=True), against="golden", short=True)


def test_the_reward_rule_equals_its_own_equations(tmp_path):
    result = compare_on_iris(reward_model(tmp_path, decay=0.3))
    assert result["passed"] and result["spikes"] > 500
    assert result["spike_mismatches"] == result["weight_mismatches"] == 0


def test_wrong_equations_fail_and_broken_ones_are_named(tmp_path):
    assert not compare_on_iris(reward_model(tmp_path, "* trace + s - y", "* trace + s"))["passed"]
    with pytest.raises(InputError, match="sampel"):
        compare_on_iris(reward_model(tmp_path, "w * sample", "w * sampel"))


def test_a_saved_model_never_makes_its_rules_file_run(tmp_path):
    gliaflow.save(reward_model(tmp_path), tmp_path / "model.glia")
    (tmp_path / "rule.py").write_text("raise SystemExit")
    assert "saved model" in why_not_brian2(gliaflow.load(tmp_path / "model.glia"))


def test_what_cannot_be_compared_is_refused_with_the_reason(model, tmp_path):
    plain = reward_model(tmp_path, "reward_hebbian.brian2", "_")
    assert "no Brian2 equations" in why_not_brian2(plain)
    sources = np.random.default_rng(0).laplace(size=(500, 2))
    with pytest.raises(InputError, match="SourceSeparator has no form in Brian2"):
        compare_brian2(SourceSeparator(epochs=1).fit(sources), sources)
    with pytest.raises(InputError, match="float"):
        compare_brian2(model, X, against="float")
    with pytest.raises(InputError, match="tau"):
        gliaflow.to_brian2(model, tau=0)


def delta(program, sizes):
    weights = program.matrix("weights", sizes.targets, sizes.inputs)
    learn = program.entry("learn")
    x, t = learn.input(sizes.inputs), learn.input(sizes.targets)
    learn.update(weights, learn.multiply_add(learn.forward(weights, x), -1, t), x)
    answer = program.entry("answer")
    answer.send(answer.forward(weights, answer.input(sizes.inputs)))


def delta_in_brian2(given):
    rows, columns = given.weights[0].shape
    sensors, neurons = brian2.NeuronGroup(columns, ""), brian2.NeuronGroup(rows, "y : 1")
    synapses = brian2.Synapses(sensors, neurons, "w : 1\ny_post = w * sample(t, i) : 1 (summed)")
    given.connect(synapses)
    synapses.run_regularly("w += eta * (target(t, j) - y_post) * sample(t, i)", when="end")
    return brian2.Network(sensors, neurons, synapses)


delta.brian2 = delta_in_brian2


def test_equations_that_do_not_round_are_judged_by_their_weight_changes():
    result = compare_on_iris(CustomRule(delta, epochs=1).fit(*load_iris(return_X_y=True)))
    assert result["passed"] and result["spikes"] is None
    assert result["weight_change_correlation"] > 0.999


def test_the_full_form_adds_the_sweep_and_the_front(tmp_path):
    X, y = load_iris(return_X_y=True)
    model = GliaRegressor((4,), epochs=5, random_state=0).fit(X, y)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gliaflow.brian.FULL", replace(FULL, rate_samples=16, most_ticks=256))
        result = compare_brian2(model, X, against="golden", out=tmp_path)
    assert result["passed"] and result["class_agreement"] is None
    table = pd.read_csv(tmp_path / "convergence.csv").set_index(["tau", "window"])
    assert table.rms[64, 4000] < table.rms[64, 250] / 2
    front = pd.read_csv(tmp_path / "wavefront.csv")
    assert (front.brian2 - front.core).abs().max() == pytest.approx(result["wavefront_error"], 1e-3)


def test_the_users_own_settings_change_nothing_and_are_left_as_they_were(model, monkeypatch):
    theirs = {
        "core.network.default_schedule": [
            "start",
            "groups",
            "synapses",
            "thresholds",
            "resets",
            "end",
        ],
        "core.default_float_dtype": np.float32,
    }
    for name, value in theirs.items():
        monkeypatch.setitem(brian2.prefs, name, value)
    assert gliaflow.to_brian2(model).schedule[2:4] == ["thresholds", "synapses"]
    brian2.set_device("cpp_standalone", build_on_run=False)
    try:
        result = compare_brian2(model, X[1400:1404], against="golden", short=True)
        assert brian2.get_device() is brian2.all_devices["cpp_standalone"]
        assert not brian2.get_device().build_on_run
    finally:
        brian2.set_device("runtime")
    assert result["passed"] and result["spike_mismatches"] == 0
    assert {name: brian2.prefs[name] for name in theirs} == theirs
