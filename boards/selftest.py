"""Checks of every operation and every memory of a core, whatever its size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from ..golden_model.backend import State
from ..golden_model.builder import EntryBuilder, ProgramBuilder
from ..golden_model.formats import BITS, HIGHEST, LOWEST, ONE, Words
from ..golden_model.lockstep import Lockstep, Mismatch
from ..golden_model.program import Function, Matrix, Vector
from ..hdl.config import CoreConfig
from .directed import CHECKS, Check
from .directed.stimulus import ENTRY, Run, Stimulus
from .driver import Driver

_SAMPLES = 48
_CORNERS = np.array([LOWEST, -ONE, -1, 0, 0, 1, ONE - 1, ONE, HIGHEST], np.int16)

# Each gets the entry, a matrix, x as wide as its columns, and g and h as long as its rows.
Operation = Callable[[EntryBuilder, Matrix, Vector, Vector, Vector], Vector | None]
_OPERATIONS: dict[str, Operation] = {
    "multiply-add": lambda e, w, x, g, h: e.multiply_add(g, h, g),
    "multiply-add of scalars": lambda e, w, x, g, h: e.multiply_add(g, x[0], -0.3),
    "random rounding": lambda e, w, x, g, h: e.multiply_add(g, h, dither=True),
    "slope": lambda e, w, x, g, h: e.slope(g),
    "step": lambda e, w, x, g, h: e.multiply_add(g, h, function=Function.STEP),
    "spike": lambda e, w, x, g, h: e.spike(g),
    "forward": lambda e, w, x, g, h: e.forward(w, x),
    "forward, no bias": lambda e, w, x, g, h: e.forward(w, e.multiply_add(x), gain=0.7, bias=False),
    "forward, sigmoid": lambda e, w, x, g, h: e.forward(w, x, gain=1.3, function=Function.SIGMOID),
    "backward": lambda e, w, x, g, h: e.backward(w, g, gain=0.6),
    "backward, gated": lambda e, w, x, g, h: e.backward(w, g, gate=x, slope=True),
    "update": lambda e, w, x, g, h: e.update(w, g, x),
    "update, saturating": lambda e, w, x, g, h: e.update(w, g, x, rate=1.9, scheduled=False),
    "update, no bias": lambda e, w, x, g, h: e.update(w, g, e.multiply_add(x), bias=False),
    "update of the diagonal": lambda e, w, x, g, h: e.update(w, g, x, diagonal=True),
}


@dataclass(frozen=True)
class Outcome:
    name: str
    samples: int
    first: Mismatch | None


def selftest(core: Driver, seed: int = 0) -> Iterator[Outcome]:
    """Run each check beside the golden model. This overwrites whatever the core had learnt."""
    config, rng = core.identify(), np.random.default_rng(seed)
    for name, check in all_checks().items():
        both = Lockstep(core)
        for stimulus in check(rng, config):
            stimulus.play(both)
        yield Outcome(name, both.samples, both.first)


def all_checks() -> dict[str, Check]:
    """The directed checks, and then each operation in place of a regression's random cases."""
    return CHECKS | {name: partial(_operation, each) for name, each in _OPERATIONS.items()}


def _bits(rng: Generator, *shape: int) -> Words:
    return rng.integers(LOWEST, HIGHEST, shape, np.int16, endpoint=True)


def _signals(rng: Generator, *shape: int) -> Words:
    """Samples of every magnitude, with the values at which arithmetic tends to break."""
    words = _bits(rng, *shape) >> rng.integers(0, 7, (shape[0], 1), np.int16)
    return np.where(rng.random(shape) < 0.1, rng.choice(_CORNERS, shape), words)


def _operation(operation: Operation, rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """A shape that uses every lane, and leaves the last row group part empty."""
    builder = ProgramBuilder(config.weight_format)
    room = min(config.input_words // 3, config.memory // 2)
    rows = min(2 * config.lanes + 1, config.max_rows, room)
    columns = min(11, config.max_columns, room, config.lane_words // 3 - 1)
    matrix, entry = builder.matrix("matrix", rows, columns), builder.entry(ENTRY)
    x, g, h = entry.input(columns), entry.input(rows), entry.input(rows)
    if result := operation(entry, matrix, x, g, h):
        entry.send(result)
    program = builder.build()
    run = Run(ENTRY, [_signals(rng, _SAMPLES, width) for width in entry.inputs], rate=2.0**-6)
    for smaller in 0, 3:
        weights = _bits(rng, *matrix.shape) >> (BITS - config.weight_format.bits + smaller)
        state = State([weights], _bits(rng, program.memory), int(rng.integers(1, 1 << 32)))
        yield Stimulus(program, state, [run])
