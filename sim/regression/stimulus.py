"""Random states, samples and stalls."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from ...boards.directed.stimulus import Run, Stimulus
from ...golden_model.backend import State
from ...golden_model.program import Entry, Program
from .values import chance, pick, weights, words


@dataclass(frozen=True)
class Stalls:
    """Chances in 256. The same seed gives the same stalls under every simulator."""

    source: int = 0
    sink: int = 0
    hold: int = 0  # that a cycle keeps the last one's stalls, which makes them long
    lazy: bool = False  # the sink is only ready once it has seen a word
    seed: int = 1

    @classmethod
    def draw(cls, rng: Generator) -> "Stalls":
        source, sink = (pick(rng, (0, 0, 30, 128, 200)) for _ in range(2))
        hold = pick(rng, (0, 0, 200, 254))
        return cls(source, sink, hold, chance(rng, 0.1), int(rng.integers(1, 1 << 32)))


def random_state(rng: Generator, program: Program) -> State:
    matrices = [weights(rng, matrix.shape, program.weight_format) for matrix in program.matrices]
    return State(matrices, words(rng, (program.memory,)), int(rng.integers(1, 1 << 32)))


def random_stimulus(rng: Generator, program: Program, fresh: bool = False) -> Stimulus:
    """Every entry runs, and some again. A `fresh` state is one that learning would start from."""
    state = (
        State.start(program, int(rng.integers(1 << 32))) if fresh else random_state(rng, program)
    )
    entries = [*program.entries, *(pick(rng, program.entries) for _ in range(rng.integers(2)))]
    runs = [_run(rng, entries[index]) for index in rng.permutation(len(entries))]
    if chance(rng, 0.3):  # the same Δt again, which the driver does not send again
        runs = [replace(run, rate=runs[0].rate) for run in runs]
    return Stimulus(program, state, runs)


def _run(rng: Generator, entry: Entry) -> Run:
    count = pick(rng, (1, 2, 3, 4, 5, 8))
    inputs = [np.stack([words(rng, (w,)) for _ in range(count)]) for w in entry.inputs or (0,)]
    for x in inputs:
        x[rng.random(count) < 0.1] = 0
    return Run(entry.name, inputs, float(2 ** -rng.uniform(0, 10)))
