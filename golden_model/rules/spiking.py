"""The spiking mode: leaky dendrites, random spikes, and `mfe` learnt from those spikes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit
from numba.typed import List

from gliaflow.errors import InputError

from ..builder import EntryBuilder, ProgramBuilder
from ..formats import ONE, SIGNAL, Format, Reals, Words
from ..kernels import xorshift32
from ..network import Network
from ..program import Function, Matrix, Program, Vector
from ..reference import FloatReference, dendrites, hebbian, sigmoid
from .layers import Layers
from .supervised import Supervised

MAX_TAU = 128


@dataclass(frozen=True)
class Spiking(Network):
    """One run of an entry is one tick, and sends the spikes of every layer.

    "answer" takes the input spikes and `carry`, which is 0 to empty the dendrites and otherwise 1.
    "learn" takes the input spikes, (`carry`, `teach`) and the target; it learns if `teach` is 1.
    """

    widths: tuple[int, ...]
    tau: float = 4.0  # in ticks
    ticks: int = 32  # for which a sample is shown
    settle: int = 8  # the first of those, which neither teach nor count
    beta: float = 1.0
    weight_format: Format = SIGNAL

    def __post_init__(self) -> None:
        self.rate_form()  # which checks β
        if not 1 <= self.tau <= MAX_TAU:
            raise InputError(f"tau is {self.tau}; it must be from 1 to {MAX_TAU} ticks")
        if not 0 <= self.settle < self.ticks:
            raise InputError(
                f"settle is {self.settle}; it must be from 0 to ticks − 1, {self.ticks - 1}"
            )

    def rate_form(self) -> Supervised:
        """The network that this one tends to as τ and the window grow."""
        return Supervised(self.widths, beta=self.beta, weight_format=self.weight_format)

    @property
    def keep(self) -> float:
        """1 − 1/τ, as the core holds it."""
        return round(ONE - ONE / self.tau) / ONE

    @property
    def gain(self) -> float:
        """A dendrite is kept as v = keep·v + gain·Σ W s, with room for βu up to ±28 or more.

        A power of two scales a spike exactly, whatever β and τ are.
        """
        return 2.0 ** math.ceil(math.log2(self.beta * (1 - self.keep) / 7))

    @property
    def steepness(self) -> float:
        """βu = steepness·v."""
        return self.beta * (1 - self.keep) / self.gain

    def program(self) -> Program:
        program, layers = self._declare()
        learn = program.entry("learn")
        x, control, t = learn.input(self.widths[0]), learn.input(2), learn.input(self.widths[-1])
        gates = [learn.multiply_add(layer.spikes, -1, 1, name="rest") for layer in layers[:-1]]
        self._tick(learn, layers, x, control[0])
        g = learn.multiply_add(layers[-1].spikes, -1, t, name="output glia")
        learn.multiply_add(g, control[1], out=g, name="output glia")
        for layer, below, gate in reversed(list(zip(layers[1:], layers, gates, strict=False))):
            # A spike after a tick of rest has the mean y(1 − y), the sigmoid's slope.
            learn.multiply_add(gate, below.spikes, out=gate, name="spike after rest")
            glia_below = learn.backward(layer.matrix, g, gain=self.beta, gate=gate)
            learn.update(layer.matrix, g, below.spikes)
            g = glia_below
        learn.update(layers[0].matrix, g, x)

        answer = program.entry("answer")
        self._tick(answer, layers, answer.input(self.widths[0]), answer.input(1))
        return program.build()

    @lru_cache(16)  # noqa: B019 (a network is small, and cannot change)
    def predicting_program(self) -> Program:
        """The entry "predict" is "answer" with the neurons' random numbers, negated, as an input.

        The core's own go on from one sample to the next, so its answer depends on what came before.
        """
        program, layers = self._declare()
        entry = program.entry("predict")
        self._tick(entry, layers, *map(entry.input, (self.widths[0], 1, sum(self.widths[1:]))))
        return program.build()

    def _declare(self) -> tuple[ProgramBuilder, list["_Layer"]]:
        program = ProgramBuilder(self.weight_format)
        matrices = Layers(program, self.widths, self.beta).matrices
        return program, [
            _Layer(m, program.vector(m.rows), program.vector(m.rows)) for m in matrices
        ]

    def _tick(
        self,
        entry: EntryBuilder,
        layers: list["_Layer"],
        s: Vector,
        carry: Vector,
        noise: Vector | None = None,
    ) -> None:
        keep = entry.multiply_add(carry, self.keep, name="leak")
        for layer in layers:
            # One vector holds the drive, then the chance of a spike, and then the spike.
            name, v, out = layer.matrix.name, layer.dendrites, layer.spikes
            drive = entry.forward(layer.matrix, s, gain=self.gain, out=out)
            entry.multiply_add(v, keep, drive, out=v, name=f"{name} dendrites")
            p = entry.multiply_add(
                v, self.steepness, function=Function.SIGMOID, out=out, name=f"{name} chance"
            )
            if noise is None:
                s = entry.spike(p, out=out, name=f"{name} spikes")
            else:
                own, noise = noise[: p.size], noise[p.size :]
                s = entry.multiply_add(
                    p, 1, own, function=Function.STEP, out=out, name=f"{name} spikes"
                )
            entry.send(s)

    def reference(self) -> "SpikingReference":
        return SpikingReference(self)

    def energies(self, inputs: Sequence[Words], outputs: Reals) -> dict[str, float]:
        """Of whole samples, (x, t), and their output rates: one tick has no energy to speak of."""
        return self.rate_form().energies(inputs, outputs)


@dataclass(frozen=True)
class _Layer:
    matrix: Matrix
    dendrites: Vector
    spikes: Vector


class SpikingReference(FloatReference):
    def __init__(self, network: Spiking) -> None:
        self._network = network
        self._u, self._s = np.zeros((2, sum(network.widths[1:])))

    def compute(self, entry: str, inputs: list[Reals], rate: float) -> Reals:
        tau, beta = float(self._network.tau), float(self._network.beta)
        ts = inputs[2] if entry == "learn" else np.empty((0, 0))
        noise = inputs[2] if entry == "predict" else np.empty((0, 0))
        spikes, self._random = _run(
            List(self.layers),
            self._u,
            self._s,
            *inputs[:2],
            ts,
            noise,
            tau,
            beta,
            rate,
            self._random,
        )
        return spikes


@njit(cache=True)
def _run(
    layers: Sequence[Reals],
    u: Reals,
    s: Reals,
    xs: Reals,
    controls: Reals,
    ts: Reals,
    noise: Reals,
    tau: float,
    beta: float,
    rate: float,
    random: int,
) -> tuple[Reals, int]:
    """u and s hold the neurons of all layers, end to end."""
    spikes = np.empty((len(xs), len(s)))
    for n in range(len(xs)):
        rested = 1 - s
        u *= controls[n, 0]
        seen, end = [xs[n]], 0
        for w in layers:
            start, end = end, end + w.shape[1]
            u[start:end] += (dendrites(w, seen[-1]) - u[start:end]) / tau
            for i, p in enumerate(sigmoid(beta * u[start:end])):
                random = xorshift32(random)
                s[start + i] = (-noise[n, start + i] if len(noise) else random / 2**32) < p
            seen.append(s[start:end])
        spikes[n] = s
        if len(ts) and controls[n, 1]:
            g = ts[n] - seen[-1]
            for index in range(len(layers) - 1, 0, -1):
                w, y = layers[index], seen[index]
                end -= len(g)
                below = beta * y * rested[end - len(y) : end] * (w[:-1] * g).sum(axis=1)
                hebbian(w, g, y, rate)
                g = below
            hebbian(layers[0], g, seen[0], rate)
    return spikes, random
