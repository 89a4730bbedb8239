"""Operations that send more than the output queue holds, so that a slow receiver stops them."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import ONE
from ...hdl.config import CoreConfig
from ...hdl.core import QUEUE_DEPTH
from .stimulus import ENTRY, Run, Stimulus


def full_queue(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """A backward pass of one row has the most results in flight when the queue runs out of room."""
    columns = min(config.max_columns, config.memory, config.lane_words - 1, 2 * QUEUE_DEPTH)
    yield _flood(rng, _product(config, 1, columns, backward=True))


def stopped_operations(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """Each must stop and go on anywhere, as between the row groups of one sum."""
    for groups in 2, 3:
        rows = min(groups * config.lanes, config.max_rows)
        columns = min(config.max_columns, config.lane_words // groups - 1, 13)
        yield _flood(rng, _product(config, rows, columns, backward=True))
    yield _flood(rng, _product(config, min(3 * config.lanes, config.memory), 3, backward=False))
    builder = ProgramBuilder(config.weight_format)
    entry = builder.entry(ENTRY)
    entry.send(entry.multiply_add(*(entry.input(5) for _ in "abc"), dither=True))
    yield _flood(rng, builder)


def _product(config: CoreConfig, rows: int, columns: int, backward: bool) -> ProgramBuilder:
    builder = ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("matrix", rows, columns), builder.entry(ENTRY)
    x = entry.input(rows if backward else columns)
    entry.send((entry.backward if backward else entry.forward)(matrix, x))
    return builder


def _flood(rng: Generator, builder: ProgramBuilder) -> Stimulus:
    program = builder.build()
    (entry,) = program.entries
    samples = -(-3 * QUEUE_DEPTH // entry.sent)
    inputs = [rng.integers(-ONE, ONE, (samples, width), np.int16) for width in entry.inputs]
    return Stimulus(program, State.start(program, int(rng.integers(1 << 32))), [Run(ENTRY, inputs)])
