"""Telling a failed run from a sound one, by what any backend reports: weights, clips and H.

Clips alone prove nothing, because a sound run on spiky or separable data has some. A run is
judged by where its energies have settled, and the clips then say why.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import entr

from ..golden_model.backend import State
from ..golden_model.program import Program
from ..golden_model.rules.supervised import Supervised
from .history import History

LEAST_UPDATES = 1000  # a shorter run has not settled, so only an overflow counts against it
GROWN = 16_384  # the outputs start small, and may take this many updates to grow
JUDGED = 16_384  # a run is judged by its last quarter, but by no more updates than this
COLLAPSED = 1 / 32  # the lateral matrix can hold up no variance much below 1/8
SATURATED = 2  # clips for each update
PINNED = 1 / 4  # the share of one matrix's weights that may sit at the ends of their range


@dataclass(frozen=True)
class Outcome:
    program: Program
    state: State
    history: History
    updates: int

    def latest(self, name: str) -> tuple[Any, Any]:
        """The latest records of a quantity, and how many updates each one covers."""
        since = self.updates - min(max(self.updates // 4, LEAST_UPDATES // 2), JUDGED)
        ends = np.array([0, *(record["updates"] for record in self.history)])
        kept = [i for i in np.flatnonzero(ends[1:] > since) if name in self.history[i]]
        return np.array([self.history[i][name] for i in kept]), np.diff(ends)[kept]

    def pinned(self, index: int) -> float:
        """The share of a matrix's weights that have clipped at the ends of their range."""
        form = self.program.weight_format
        words = form.as_words(self.state.weights[index]).astype(np.int32)
        return float(np.mean(np.abs(words) > 0.98 * form.highest)) if self.state.clips else 0.0


def overflow_fault(state: State) -> str | None:
    if all(np.isfinite(w).all() for w in state.weights if w.dtype.kind == "f"):
        return None
    return "learning diverged: the weights overflowed. Lower learning_rate"


def _divergence(name: str, value: float, limit: float) -> str | None:
    if value <= limit:
        return None
    return (
        f"learning diverged: {name} is {value:.3g}, and a sound run stays below {limit:.3g}. "
        "Lower learning_rate"
    )


def energy_fault(run: Outcome, name: str, limit: float) -> str | None:
    return _divergence(name, run.latest(name)[0].min(), limit)


def free_energy_fault(run: Outcome, outputs: int, temperature: float) -> str | None:
    """For a rule whose H is E − T·S."""
    # Scaling the outputs cannot lower H at its minimum, so E is at most T for each output there.
    return energy_fault(run, "E", 2.5 * outputs * max(temperature, 1 / 4))


def temperature_fault(temperature: float) -> str | None:
    if temperature > 0:
        return None
    return "the outputs collapse, because nothing opposes the energy. Raise temperature above 0"


def collapse_fault(run: Outcome, hidden: bool = False) -> str | None:
    variances = run.latest("least_variance")[0]
    grown = run.updates >= GROWN * (4 if hidden else 1)  # sigmoids slow the growth
    if grown and len(variances) and variances.max() < COLLAPSED:
        return (
            f"the outputs collapsed: in one direction their variance is {variances.max():.2g}. "
            "Raise temperature, or lower n_components or learning_rate"
        )
    return None


def supervised_fault(run: Outcome, network: Supervised, labels: bool, ticks: int = 1) -> str | None:
    values, sizes = run.latest("H")
    cost = np.average(values, weights=sizes)
    first, guess = run.history[0]["H"], _cost_of_guessing(network, labels)
    clips = run.state.clips / run.updates / ticks
    # The more that clips, the further H must have fallen to show that no harm was done.
    poor = np.clip(0.9 * first, 0.1 * guess, 0.4 * guess) if clips >= SATURATED else guess
    if clips >= SATURATED / 4 and cost > poor:
        cures = "Lower learning_rate"
        if network.weight_format.highest < 7 << network.weight_format.fraction:
            cures += ", or give the weights more range with a lower weight_fraction"
        if network.beta < 1:
            cures += ", or raise beta"
        return (
            f"saturation spoilt the run: {clips:.3g} values clipped for each update, and H ends "
            f"at {cost:.3g}, where a constant answer has about {guess:.3g}. {cures}"
        )
    # With its outputs stuck on or off, the sigmoid has no slope left for `lms` to learn by.
    # Silence costs about 1/2, which is more than a guess.
    can_stick = labels and network.rule == "lms" and not network.linear
    if can_stick and cost > max(0.465, 1.05 * guess, 0.75 * first):
        return f"the outputs collapsed: they are stuck, with H at {cost:.3g}. Lower learning_rate"
    return _divergence("H", cost, (1.5 if cost > 1.05 * first else 10) * guess)


def _cost_of_guessing(network: Supervised, labels: bool) -> float:
    """The most that H can be for the best constant answer."""
    outputs = network.widths[-1]
    squares = network.linear or network.rule == "lms"
    if labels:
        share = 1 / max(outputs, 2)
        each = share * (1 - share) / 2 if squares else (entr(share) + entr(1 - share))
    else:  # linear targets have unit variance, and others lie between 0 and 1
        each = 1 / 2 if network.linear else 1 / 8 if squares else np.log(2)
    return float(outputs * each / (1 if squares else network.beta))


def pinned_fault(run: Outcome) -> str | None:
    """For a rule whose H is not known."""
    for index, matrix in enumerate(run.program.matrices):
        if (pinned := run.pinned(index)) > PINNED:
            return (
                f"saturation spoilt the run: {pinned:.0%} of the weights of {matrix.name} are at "
                "the end of their range. Lower learning_rate, or give the rule a decay"
            )
    return None
