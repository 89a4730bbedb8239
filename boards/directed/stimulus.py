"""What a check feeds to the core, and the patterns that it is made of."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import Backend, State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import BITS, Words
from ...golden_model.program import Program
from ...hdl.config import CoreConfig

ENTRY = "check"


@dataclass(frozen=True)
class Run:
    entry: str
    inputs: list[Words]
    rate: float = 0.0


@dataclass(frozen=True)
class Stimulus:
    program: Program
    state: State
    runs: list[Run]

    def play(self, backend: Backend) -> State:
        backend.load(self.program, self.state)
        for run in self.runs:
            backend.run(run.entry, run.inputs, run.rate)
        return backend.state()


def distinct(rng: Generator, count: int) -> Words:
    """Random words, no two alike: two addresses that share a word cannot hold both."""
    return rng.choice(1 << BITS, count, replace=False).astype(np.int16)


def no_inputs(samples: int = 1) -> list[Words]:
    return [np.zeros((samples, 0), np.int16)]


def fill_lanes(builder: ProgramBuilder, config: CoreConfig, words: int) -> None:
    """Declare matrices of one row group that take so many words of each lane."""
    for at in range(0, words, config.max_columns):
        columns = min(config.max_columns, words - at) - 1
        builder.matrix(f"lane words from {at}", config.lanes, columns, "zero")
