"""Denoising with no clean signal: each sensor's window predicts the other sensor's reading."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.typed import List

from ..builder import EntryBuilder, ProgramBuilder
from ..formats import Reals, Words
from ..network import Network
from ..program import Program, Vector
from ..reference import FloatReference, descend, forward
from .layers import Layers

FULL_TRUST = 1 / 2  # with this for both sensors, the clean value is the mean of the predictions
TRUST_SHARE = 1 / 32  # of Δt


class _Pass(NamedTuple):
    reading: Vector  # at the window's centre
    distance: Vector  # of that reading from the window's mean
    seen: list[Vector]


@dataclass(frozen=True)
class Denoise(Network):
    """Two `lms` networks with linear outputs. Both entries take the two windows, oldest first.

    They send the clean value at the windows' centre, and then each network's error.
    A network sees its window's mean and each reading's distance from it, and its output is added
    to that mean, so a baseline can wander far beyond the levels that were learnt.

    A reading's distance from its network's prediction is taken for its noise, and

        clean = (a + b) / 2 − trust_a · noise_a − trust_b · noise_b

    Each trust learns to bring the clean value nearer to the *other* sensor's reading. It falls
    to 0 where the sensors are cleaner than the networks are exact.
    The matrices are A's layers, B's layers, the fixed row that takes a mean, and the trusts.
    """

    window: int = 33
    hidden: tuple[int, ...] = (16,)
    shares: tuple[float, ...] = ()  # each layer's multiple of Δt; 1 if left out

    def program(self) -> Program:
        program, centre = ProgramBuilder(), self.window // 2
        widths = (1 + self.window, *self.hidden, 1)
        sensors = [Layers(program, widths, name=f"sensor {name} layer") for name in "AB"]
        mean = program.matrix("mean", 1, self.window, "ones", gain=1 / self.window)
        trust = program.matrix("trust", 2, 2, "identity", gain=FULL_TRUST)

        def predict(entry: EntryBuilder, layers: Layers) -> _Pass:
            readings = entry.input(self.window)
            level = entry.forward(mean, readings, bias=False)
            distances = entry.multiply_add(level, -1, readings, name="distances")
            seen = layers.forward(entry, _joined(level, distances), linear=True)
            return _Pass(readings[centre], distances[centre], seen)

        for name in "learn", "answer":
            entry = program.entry(name)
            a, b = passes = [predict(entry, layers) for layers in sensors]
            noise = _joined(
                *(entry.multiply_add(p.seen[-1], -1, p.distance, name="noise") for p in passes)
            )
            gap = entry.multiply_add(a.reading, -1, b.reading, name="gap")
            taken = entry.forward(trust, noise, bias=False)
            clean = entry.multiply_add(gap, 0.5, a.reading, name="clean")
            for own in range(2):
                entry.multiply_add(taken[own], -1, clean, out=clean, name="clean")
            entry.send(clean)
            errors = []
            for own, sign in enumerate((1, -1)):
                errors.append(entry.multiply_add(gap, sign, noise[own], name="output glia"))
                entry.send(errors[-1])
            if name == "learn":
                glia = _joined(
                    *(entry.multiply_add(p.reading, -1, clean, name="trust glia") for p in (b, a))
                )
                for layers, seen, g in zip(sensors, (a.seen, b.seen), errors, strict=True):
                    layers.descend(entry, seen, g, self.shares)
                entry.update(trust, glia, noise, rate=TRUST_SHARE, bias=False, diagonal=True)
        return program.build()

    def reference(self) -> "DenoiseReference":
        return DenoiseReference(self)

    def energies(self, inputs: Sequence[Words], outputs: Reals) -> dict[str, float]:
        return {"H": float(np.sum(outputs[:, 1:] ** 2) / 2 / len(outputs))}


def _joined(first: Vector, second: Vector) -> Vector:
    """Two results as one vector: each result lands just after the one before."""
    return replace(first, size=first.size + second.size)


class DenoiseReference(FloatReference):
    def __init__(self, network: Denoise) -> None:
        self._network = network

    def compute(self, entry: str, inputs: list[Reals], rate: float) -> Reals:
        depth, rate = len(self._network.hidden) + 1, rate * (entry == "learn")
        rates = rate * np.array(self._network.shares or np.ones(depth), np.float64)
        a, b = (x[:, self._network.window // 2].copy() for x in inputs)
        from_a = _predict(List(self.layers[:depth]), inputs[0], b, rates)
        from_b = _predict(List(self.layers[depth : 2 * depth]), inputs[1], a, rates)
        # A model of format version 1 has no trusts: it takes the mean of the predictions.
        [trust] = self.layers[2 * depth + 1 :] or [FULL_TRUST * np.eye(3, 2)]
        clean = _blend(trust, a, b, a - from_a, b - from_b, rate * TRUST_SHARE)
        return np.column_stack([clean, b - from_a, a - from_b])


@njit(cache=True)
def _predict(layers: Sequence[Reals], xs: Reals, ts: Reals, rates: Reals) -> Reals:
    ys, learning = np.empty(len(xs)), rates.any()
    for n in range(len(xs)):
        level = xs[n].mean()
        seen, d = forward(layers, np.append(level, xs[n] - level), 1.0)
        ys[n] = level + d[0]
        if learning:
            descend(layers, seen, ts[n] - level - d, 1.0, rates)
    return ys


@njit(cache=True)
def _blend(trust: Reals, a: Reals, b: Reals, noise_a: Reals, noise_b: Reals, rate: float) -> Reals:
    clean = np.empty(len(a))
    for n in range(len(a)):
        clean[n] = (a[n] + b[n]) / 2 - trust[0, 0] * noise_a[n] - trust[1, 1] * noise_b[n]
        trust[0, 0] += rate * (clean[n] - b[n]) * noise_a[n]
        trust[1, 1] += rate * (clean[n] - a[n]) * noise_b[n]
    return clean
