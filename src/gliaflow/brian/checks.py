"""The steps of a comparison with Brian2, and the report that they fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..estimators.custom import CustomRule
from ..estimators.supervised import SupervisedEstimator
from ..golden_model.backend import Backend, State
from ..golden_model.formats import SIGNAL, Reals, Words
from ..golden_model.network import Network
from ..golden_model.rules.spiking import Spiking
from ..golden_model.rules.supervised import Supervised
from ..sim.brian.own_rule import compare_rule
from ..sim.brian.plasticity import Changes, compare_changes
from ..sim.brian.rates import core_outputs, count_rates
from ..sim.brian.trains import Trains, compare_trains
from ..sim.brian.wavefront import compare_front
from . import figures

TAU = 64  # ticks; a rate network's dendrites are slow, so that their noise is small
WINDOWS = (250, 1000, 4000)
SWEPT_TAUS = (4, 16, TAU)


@dataclass(frozen=True)
class Effort:
    synapses: int  # in Brian2 at once; a large network gets fewer samples
    rate_samples: int
    sweep_samples: int  # with 0, the sweep and the calcium front are left out
    change_samples: int
    spikes: int
    most_ticks: int  # in which to collect them
    own_rule_samples: int


FULL = Effort(1_500_000, 300, 16, 16, 100_000, 20_000, 2000)
SHORT = Effort(200_000, 32, 0, 4, 30_000, 3000, 1000)
_LEAST_SAMPLES = 4


@dataclass
class Report:
    against: str
    out: Path | None
    progress: Callable[[str], object]
    numbers: dict[str, Any] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    drawn: list[str] = field(default_factory=list)

    def add(self, line: str, failures: list[str], **numbers: Any) -> None:
        self.lines.append(line)
        self.failures += failures
        self.numbers |= numbers

    def draw(self, drawing: Callable[[Any, str], figures.Drawing], data: Any) -> None:
        if self.out is not None:
            side = {"rtl": "the RTL", "golden": "the golden model", "netlist": "the netlist"}
            name = side.get(self.against, self.against)
            self.drawn.append(str(figures.publish(self.out, drawing, data, name)))

    def result(self) -> dict[str, Any]:
        always = "rate_rms", "class_agreement", "spikes", "spike_mismatches", "weight_mismatches"
        return {
            "passed": not self.failures,
            "against": self.against,
            **dict.fromkeys(always),
            **self.numbers,
            "failures": self.failures,
            "figures": self.drawn,
            "summary": "\n".join(self.lines),
        }


def compare_own_rule(
    report: Report, backend: Backend, estimator: CustomRule, inputs: Sequence[Words], effort: Effort
) -> None:
    report.progress("the rule's own equations")
    rows = np.resize(np.random.default_rng(0).permutation(len(inputs[0])), effort.own_rule_samples)
    changes, trains = compare_rule(
        backend,
        estimator.program_,
        estimator.source_rule().brian2,  # type: ignore[union-attr]
        estimator.settings or {},
        [words[rows] for words in inputs],
        estimator.rates()[0],
    )
    report.numbers["samples"] = len(rows)
    _changes(report, changes)
    if trains is not None:
        gaps = trains.brian2[0].mean(axis=0) - trains.core[0].mean(axis=0)
        report.numbers["rate_rms"] = float(np.sqrt(np.mean(gaps**2)))
        _spikes(report, trains)


def compare_network(
    report: Report, backend: Backend, estimator: SupervisedEstimator, X: Any, effort: Effort
) -> None:
    network, words = rate_form(estimator), estimator.integer_state().weights
    room = max(effort.synapses // estimator.program_.weight_count, _LEAST_SAMPLES)
    x = estimator.inputs(X)
    x = x[np.random.default_rng(0).permutation(len(x))[: min(effort.rate_samples, room)]]
    core = core_outputs(backend, network, words, x)
    _rates(report, network, words, x, core, effort.sweep_samples)

    report.progress("three-factor synapses")
    few = slice(effort.change_samples)
    answers = SIGNAL.quantise(core[-1][few])  # the fitted model is the teacher
    _changes(report, compare_changes(backend, network, x[few], answers))

    spiking: Network = estimator.network_
    if not isinstance(spiking, Spiking):
        spiking = Spiking(network.widths, beta=network.beta, weight_format=network.weight_format)
    # A teacher that contradicts the model makes most of its weights move.
    wrong = np.eye(network.widths[-1])[core[-1].argmax(axis=1) - 1]
    _trains(report, backend, spiking, words, x, SIGNAL.quantise(wrong), effort)

    if effort.sweep_samples:
        report.progress("calcium front")
        front = compare_front(backend, network.weight_format)
        line = f"calcium front: within {front.error:.4f} of the sigmoid"
        report.add(line, front.failures(), wavefront_error=front.error)
        report.draw(figures.wavefront, front)


def _rates(
    report: Report, network: Supervised, words: list[Words], x: Words, core: list[Reals], few: int
) -> None:
    report.progress(f"spike rates of {len(x)} samples")
    weights, inputs = [network.weight_format.real(w) for w in words], SIGNAL.real(x)
    (rates,) = count_rates(network, weights, inputs, core, TAU, WINDOWS[-1:])
    line = f"rates: {rates.rms:.4f} RMS (theory {rates.expected_rms:.4f}) over {len(x)} samples"
    if network.widths[-1] > 1:
        line += f"; the class agrees on {round(rates.class_agreement * len(x))}"
        report.numbers["class_agreement"] = rates.class_agreement
    report.add(
        line,
        rates.failures(),
        samples=len(x),
        rate_rms=rates.rms,
        rate_rms_theory=rates.expected_rms,
        rate_rms_by_layer=rates.errors,
        rate_bound_by_layer=rates.bounds.tolist(),
    )
    report.draw(figures.rates, rates)
    if few:
        report.progress("rate error against τ and the window")
        runs = (count_rates(network, weights, inputs[:few], core, t, WINDOWS) for t in SWEPT_TAUS)
        sweep = [each for run in runs for each in run]
        report.numbers["convergence"] = [
            {"tau": each.tau, "window": each.window, "rms": each.rms, "theory": each.expected_rms}
            for each in sweep
        ]
        report.draw(figures.convergence, report.numbers["convergence"])


def _changes(report: Report, changes: Changes) -> None:
    correlation, slope = changes.fit()
    faint = [f"; layer {index + 1}'s are too faint to judge alone" for index in changes.faint]
    report.add(
        f"weight changes: correlation {correlation:.4f}, slope {slope:.3f}{''.join(faint)}",
        changes.failures(),
        weight_change_correlation=correlation,
        weight_change_slope=slope,
    )
    report.draw(figures.weight_changes, changes)


def _trains(
    report: Report,
    backend: Backend,
    network: Spiking,
    words: list[Words],
    x: Words,
    targets: Words,
    effort: Effort,
) -> None:
    report.progress("the spiking mode, spike for spike")
    try:
        backend.load(network.program(), State.start(network.program(), 0))
    except InputError as error:  # the spiking mode takes more of the core than rates do
        report.add(f"spike for spike: not compared, because {error}", [])
        return
    trains = compare_trains(backend, network, words, x, targets, effort.spikes, effort.most_ticks)
    _spikes(report, trains)


def _spikes(report: Report, trains: Trains) -> None:
    report.add(
        f"spike for spike: {trains.spike_mismatches:,} of {trains.spikes:,} spikes and "
        f"{trains.weight_mismatches:,} weights differ ({trains.weights_changed:,} were changed)",
        trains.failures(),
        spikes=trains.spikes,
        spike_mismatches=trains.spike_mismatches,
        weights_changed=trains.weights_changed,
        weight_mismatches=trains.weight_mismatches,
    )
    report.draw(figures.rasters, trains)


def rate_form(estimator: SupervisedEstimator) -> Supervised:
    network = estimator.network_
    return network.rate_form() if isinstance(network, Spiking) else network
