"""Each bit of each word must hold 0 and 1, while every other word holds something else."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import BITS, HIGHEST, LOWEST, SIGMOID_BITS, Words
from ...golden_model.layout import WeightLayout
from ...golden_model.program import Function
from ...hdl.config import CoreConfig
from ...hdl.core import QUEUE_DEPTH
from .stimulus import ENTRY, Run, Stimulus, distinct, fill_lanes

ECHO_WIDTH = 16  # fits the smallest core


def _echo(config: CoreConfig, words: Words, width: int, function: Function) -> Stimulus:
    builder = ProgramBuilder(config.weight_format)
    entry = builder.entry(ENTRY)
    entry.send(entry.multiply_add(entry.input(width), function=function, name="echo"))
    program = builder.build()
    return Stimulus(program, State.start(program, 0), [Run(ENTRY, [words.reshape(-1, width)])])


def output_queue(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """Only a slow receiver fills the queue. A word that is sent alone carries `tlast`."""
    zeros_then_ones = np.repeat(np.array([0, -1], np.int16), 2 * QUEUE_DEPTH)
    words = np.append(zeros_then_ones, distinct(rng, 4 * QUEUE_DEPTH))
    yield _echo(config, words, ECHO_WIDTH, Function.IDENTITY)
    yield _echo(config, words[-QUEUE_DEPTH:], 1, Function.IDENTITY)


def sigmoid_table(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    firsts = np.arange(LOWEST, HIGHEST, 1 << (BITS - SIGMOID_BITS), dtype=np.int16)
    yield _echo(config, firsts, ECHO_WIDTH, Function.SIGMOID)


def input_ring(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """Each sample fills the ring. As much of it is sent back as the vector memory can take, and
    then a short sample turns the ring on by that much."""
    width = min(config.input_words, 1 << (config.memory.bit_length() - 1))
    builder = ProgramBuilder(config.weight_format)
    check, turn = builder.entry(ENTRY), builder.entry("turn")
    check.send(check.multiply_add(check.input(config.input_words)[:width], name="echo"))
    turn.multiply_add(turn.input(width)[0])
    program, lap = builder.build(), distinct(rng, config.input_words)
    runs = [Run(ENTRY, [np.stack([lap, ~lap])]), Run("turn", [lap[None, :width]])]
    yield Stimulus(program, State.start(program, 0), runs * (config.input_words // width))


def ring_indices(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """The ring also holds the column of each value that is not zero. For each bit of a column's
    number, one lap has only columns with that bit set, and one only columns without it."""
    width = min(config.max_columns, config.input_words, config.lane_words - 1)
    builder = ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("parity", 1, width, "zero"), builder.entry(ENTRY)
    entry.send(entry.forward(matrix, entry.input(width)))
    program, columns, laps = builder.build(), np.arange(width), []
    for bit in range((width - 1).bit_length()):
        for value in 0, 1:
            kept = columns >> bit & 1 == value
            samples = -(-config.input_words // kept.sum())
            laps.append(rng.integers(1, 16, (samples, width), np.int16) * kept)
    state = State.start(program, 0)
    # Whichever bit of a column's number is wrong, its value meets a weight of the other sign.
    state.weights[0][0, :-1] = config.weight_format.quantise((-1.0) ** np.bitwise_count(columns))
    yield Stimulus(program, state, [Run(ENTRY, [np.vstack(laps)])])


def weights_and_vectors(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    builder = ProgramBuilder(config.weight_format)
    fill_lanes(builder, config, config.lane_words)
    builder.vector(config.memory - 1)
    builder.entry(ENTRY).multiply_add(0)  # never run
    program, spare = builder.build(), BITS - config.weight_format.bits
    layout = WeightLayout(program.matrices, config.lanes)
    image = np.column_stack([distinct(rng, config.lane_words) for _ in range(config.lanes)])
    patterns = [(image, memory := distinct(rng, config.memory)), (~image, ~memory)]
    if spare:  # narrow weights can only tell all the addresses apart in two turns
        patterns.append((image << spare, memory))
    for weights, vectors in patterns:
        yield Stimulus(program, State(layout.unpack(weights >> spare), vectors, 1), [])


def glia(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """With Δt·x = 1, an update adds the glia themselves to weights that start at 0."""
    rows, builder = min(config.max_rows, config.weights), ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("glia", rows, 0, "zero"), builder.entry(ENTRY)
    entry.update(matrix, entry.input(rows), 0)
    program, words = builder.build(), distinct(rng, rows)[None]
    for pattern in words, ~words:
        yield Stimulus(program, State.start(program, 0), [Run(ENTRY, [pattern], rate=1.0)])

    # Narrow weights lose a glia's low bits. A backward pass keeps them, in a sum that cancels.
    rows = min(config.max_rows, config.lane_words // 2 * config.lanes)
    builder = ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("glia", rows, 1, "ones"), builder.entry(ENTRY)
    entry.send(entry.backward(matrix, entry.input(rows)))
    program, half = builder.build(), rng.choice(HIGHEST, rows // 2, replace=False)
    words = rng.permutation([*half, *~half, *[-1] * (rows % 2)]).astype(np.int16)
    yield Stimulus(program, State.start(program, 0), [Run(ENTRY, [np.stack([words, ~words])])])
