"""`agree`: two sensors learn what they share, with no teacher."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit
from numba.typed import List

from ..builder import ProgramBuilder
from ..formats import Reals, Words
from ..network import Network
from ..program import Program
from ..reference import FloatReference, descend, forward
from .entropy import HEADROOM, Lateral, follow, free_energy
from .layers import Layers

ANSWERS = ("answer", "answer b")  # the entry that answers each sensor on its own


@dataclass(frozen=True)
class Agree(Network):
    """H = ½‖Dᴬ‖² + ½‖Dᴮ‖² − κ Dᴬ·Dᴮ − T (Sᴬ + Sᴮ). Learns from (a, b), and sends Dᴬ and Dᴮ.

    The matrices are A's layers, B's layers, and then A's and B's lateral matrix.
    """

    inputs: tuple[int, int]
    hidden: tuple[int, ...]
    outputs: int
    temperature: float = 0.25
    coupling: float = 0.75  # κ
    lateral_rate: float = 2**-7  # ρ
    mean_rate: float = 2**-4
    shares: tuple[tuple[float, ...], ...] = ((), ())  # of Δt, for each sensor's layers

    def program(self) -> Program:
        program = ProgramBuilder()
        sensors = [
            Layers(program, (width, *self.hidden, self.outputs), name=f"sensor {name} layer")
            for name, width in zip("AB", self.inputs, strict=True)
        ]
        laterals = [
            Lateral(
                program, f"sensor {name} lateral", self.outputs, self.lateral_rate, self.mean_rate
            )
            for name in "AB"
        ]

        learn = program.entry("learn")
        seen = []
        for layers, width in zip(sensors, self.inputs, strict=True):
            seen.append(layers.forward(learn, learn.input(width), linear=True))
            learn.send(seen[-1][-1])
        for own, other in (0, 1), (1, 0):
            d = seen[own][-1]
            z = laterals[own].follow(learn, d)
            g = learn.multiply_add(z, self.temperature * HEADROOM, name="output glia")
            learn.multiply_add(d, -1, g, out=g, name="output glia")
            learn.multiply_add(seen[other][-1], self.coupling, g, out=g, name="output glia")
            sensors[own].descend(learn, seen[own], g, self.shares[own])

        for name, layers, width in zip(ANSWERS, sensors, self.inputs, strict=True):
            answer = program.entry(name)
            answer.send(layers.forward(answer, answer.input(width), linear=True)[-1])
        if not self.hidden:
            # A channel that seldom stirs keeps its starting weights, so they must be small.
            program.matrices[:2] = [replace(m, gain=1 / 4) for m in program.matrices[:2]]
        # Without a gain to make up for a sigmoid's slope, 1/4, a deep network starts collapsed.
        inner = [matrix for layers in sensors for matrix in layers.matrices[1:-1]]
        program.matrices[:] = [replace(m, gain=4) if m in inner else m for m in program.matrices]
        return program.build()

    def reference(self) -> "AgreeReference":
        return AgreeReference(self)

    def energies(self, inputs: Sequence[Words], outputs: Reals) -> dict[str, float]:
        a, b = np.hsplit(outputs, 2)
        energy = np.sum((a * a + b * b) / 2 - self.coupling * a * b) / len(outputs)
        return free_energy(float(energy), self.temperature, a, b)


class AgreeReference(FloatReference):
    def __init__(self, network: Agree) -> None:
        self._network = network

    def compute(self, entry: str, inputs: list[Reals], rate: float) -> Reals:
        net, depth = self._network, len(self._network.hidden) + 1
        sensors = List(self.layers[:depth]), List(self.layers[depth:-2])
        if entry in ANSWERS:
            return _answer(sensors[ANSWERS.index(entry)], inputs[0])
        rates = rate * np.array([shares or (1.0,) * depth for shares in net.shares], np.float64)
        constants = np.array(
            [net.temperature, net.coupling, net.lateral_rate, net.mean_rate], float
        )
        return _learn(sensors, List(self.layers[-2:]), inputs[0], inputs[1], rates, constants)


@njit(cache=True)
def _answer(layers: Sequence[Reals], xs: Reals) -> Reals:
    ds = np.empty((len(xs), layers[-1].shape[1]))
    for n in range(len(xs)):
        ds[n] = forward(layers, xs[n], 1.0)[1]
    return ds


@njit(cache=True)
def _learn(
    sensors: tuple[Sequence[Reals], Sequence[Reals]],
    laterals: Sequence[Reals],
    xa: Reals,
    xb: Reals,
    rates: Reals,
    constants: Reals,
) -> Reals:
    temperature, coupling, lateral_rate, mean_rate = constants
    width = laterals[0].shape[1]
    ds = np.empty((len(xa), 2 * width))
    for n in range(len(xa)):
        seen_a, a = forward(sensors[0], xa[n], 1.0)
        seen_b, b = forward(sensors[1], xb[n], 1.0)
        ds[n, :width], ds[n, width:] = a, b
        glia_a = coupling * b - a + temperature * follow(laterals[0], a, lateral_rate, mean_rate)
        glia_b = coupling * a - b + temperature * follow(laterals[1], b, lateral_rate, mean_rate)
        descend(sensors[0], seen_a, glia_a, 1.0, rates[0])
        descend(sensors[1], seen_b, glia_b, 1.0, rates[1])
    return ds
