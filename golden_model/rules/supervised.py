"""Learning with a teacher: `lms` and `mfe`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numba.typed import List
from scipy.special import entr

from gliaflow.errors import InputError

from ..builder import ProgramBuilder
from ..formats import ONE, SIGNAL, Format, Reals, Words
from ..network import Network
from ..program import Program
from ..reference import FloatReference, descend, forward, sigmoid
from .layers import Layers


@dataclass(frozen=True)
class Supervised(Network):
    """Learns from (x, t) and answers x. Both entries send y, from before any update."""

    widths: tuple[int, ...]
    rule: str = "mfe"
    linear: bool = False  # the output is D, and under either rule H is ½‖t − D‖²
    beta: float = 1.0
    shares: tuple[float, ...] = ()  # each layer's multiple of Δt; 1 if left out
    weight_format: Format = SIGNAL

    def __post_init__(self) -> None:
        if self.rule not in ("lms", "mfe"):
            raise InputError(f"rule is {self.rule!r}; with a teacher it is 'lms' or 'mfe'")
        if not 1 / 8 <= self.beta <= 4:
            raise InputError(f"beta is {self.beta}; it must be from 0.125 to 4")

    def program(self) -> Program:
        program = ProgramBuilder(self.weight_format)
        layers = Layers(program, self.widths, self.beta)

        learn = program.entry("learn")
        x, t = learn.input(self.widths[0]), learn.input(self.widths[-1])
        *seen, y = layers.forward(learn, x, self.linear)
        learn.send(y)
        g = learn.multiply_add(y, -1, t, name="output glia")
        if self.rule == "lms" and not self.linear:
            if self.beta != 1:
                g = learn.multiply_add(g, self.beta, name="output glia")
            g = learn.multiply_add(g, learn.slope(y), name="output glia")
        layers.descend(learn, seen, g, self.shares)

        answer = program.entry("answer")
        answer.send(layers.forward(answer, answer.input(self.widths[0]), self.linear)[-1])
        return program.build()

    def reference(self) -> "SupervisedReference":
        return SupervisedReference(self)

    def energies(self, inputs: Sequence[Words], outputs: Reals) -> dict[str, float]:
        t, y = SIGNAL.real(inputs[1]), outputs
        if self.rule == "lms" or self.linear:
            return {"H": float(np.sum((t - y) ** 2) / 2 / len(y))}
        # F(t) − F(y) = E − S/β, where E = −(t − y)·D and S is the entropy that t has over y.
        y = np.clip(y, 0.5 / ONE, 1 - 0.5 / ONE)
        on, off = np.log(y), np.log1p(-y)
        energy = np.sum((y - t) * (on - off)) / self.beta / len(y)
        entropy = np.sum(entr(t) + entr(1 - t) + y * on + (1 - y) * off) / len(y)
        return {"H": float(energy - entropy / self.beta), "E": float(energy), "S": float(entropy)}


class SupervisedReference(FloatReference):
    def __init__(self, network: Supervised) -> None:
        self._network = network

    def compute(self, entry: str, inputs: list[Reals], rate: float) -> Reals:
        net = self._network
        rates = rate * np.array(net.shares or np.ones(len(self.layers)), np.float64)
        targets = inputs[1] if entry == "learn" else np.empty((0, 0))
        lms = net.rule == "lms"
        return _run(List(self.layers), inputs[0], targets, rates, float(net.beta), lms, net.linear)


@njit(cache=True)
def _run(
    layers: Sequence[Reals],
    xs: Reals,
    ts: Reals,
    rates: Reals,
    beta: float,
    lms: bool,
    linear: bool,
) -> Reals:
    ys = np.empty((len(xs), layers[-1].shape[1]))
    for n in range(len(xs)):
        seen, d = forward(layers, xs[n], beta)
        ys[n] = y = d if linear else sigmoid(beta * d)
        if len(ts):
            g = beta * (ts[n] - y) * y * (1 - y) if lms and not linear else ts[n] - y
            descend(layers, seen, g, beta, rates)
    return ys
