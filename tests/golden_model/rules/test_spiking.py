from dataclasses import replace

import numpy as np
import pytest

from gliaflow.boards.catalogue import core_for, find_board
from gliaflow.errors import InputError
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.formats import ONE, SIGNAL
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.rules.spiking import Spiking
from gliaflow.golden_model.spike_trains import draw_train, show_samples, tick_inputs
from gliaflow.sim.rtl import RtlSimulator

X = SIGNAL.quantise(np.random.default_rng(0).uniform(size=(1, 12)))
T = SIGNAL.quantise([[1, 0, 0]])


def loaded(backend, network):
    backend.load(network.program(), State.start(network.program(), 1))
    return backend


def change(backend, network):
    start = State.start(network.program(), 1).weights
    real = [SIGNAL.as_reals(w) for w in backend.state().weights]
    return [new - SIGNAL.real(old) for new, old in zip(real, start, strict=True)]


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize(("beta", "tau"), [(1, 32), (0.3, 100), (4, 21.5)])
def test_rates_tend_to_the_rate_form(beta, tau, floating):
    network = Spiking((12, 6, 3), tau, ticks=41_000, settle=1000, beta=beta)
    backend = loaded(network.reference() if floating else GoldenModel(), network)
    rates = show_samples(backend, network, [X], np.random.default_rng(0))
    rate_form = network.rate_form()
    expected = loaded(rate_form.reference(), rate_form).run("answer", [X])
    assert rates / ONE == pytest.approx(expected / ONE, abs=0.012)


@pytest.mark.parametrize("floating", [False, True])
def test_the_mean_update_is_the_rate_rules(floating):
    network = Spiking((12, 6, 5, 3), tau=32, ticks=1024 + 200, settle=200)
    spiking = network.reference() if floating else GoldenModel()
    rng, changes = np.random.default_rng(0), []
    for seed in range(1, 101):
        spiking.load(network.program(), replace(State.start(network.program(), 1), random=seed))
        show_samples(spiking, network, [X, T], rng, 2.0**-14)
        changes.append(change(spiking, network))
    steady = loaded(network.rate_form().reference(), network.rate_form())
    steady.run("learn", [X, T], 2.0**-4)
    for layer, expected in enumerate(change(steady, network)):
        mean = np.mean([each[layer] for each in changes], axis=0)
        assert np.linalg.norm(mean - expected) < 0.1 * np.linalg.norm(expected)


def test_settling_ticks_teach_nothing_and_a_new_sample_starts_at_rest():
    network = Spiking((12, 6, 3))
    train = draw_train(X, 8, np.random.default_rng(0))
    golden = loaded(GoldenModel(), network)
    first = golden.run("learn", tick_inputs(train, 8, 8, T), 0.5)
    assert not any(moved.any() for moved in change(golden, network))
    used = golden.state()
    assert used.memory.any()
    golden.load(network.program(), replace(used, random=State.start(network.program(), 1).random))
    assert np.array_equal(golden.run("learn", tick_inputs(train, 8, 8, T), 0.5), first)


def test_only_inputs_that_spike_cost_the_lanes_cycles():
    network = Spiking((64, 64, 10))
    cycles = []
    for spiking in 16, 48:
        train = np.tile(SIGNAL.quantise(np.arange(64) < spiking), (32, 1))
        with RtlSimulator(core_for("icebreaker", network.program())) as rtl:
            loaded(rtl, network).run("answer", tick_inputs(train, 32, 8))
            cycles.append(rtl.cycles / 32)
    assert cycles[1] - cycles[0] == pytest.approx(32 * 64 / 4, rel=0.1)  # on 4 lanes


@pytest.mark.parametrize("widths", [(784, 64, 10), (64, 240, 10), (64, 32, 32, 32, 10)])
def test_it_fits_the_icebreaker(widths):
    assert find_board("icebreaker").core.shortage(Spiking(widths).program()) is None


@pytest.mark.parametrize("setting", [{"tau": 0.5}, {"tau": 200}, {"settle": 32}, {"beta": 9}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Spiking((4, 2), **setting)
