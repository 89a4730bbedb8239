"""Corners that random programs would take too long to find."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from ...boards.directed.stimulus import ENTRY, Run, Stimulus, no_inputs
from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import HIGHEST, LOWEST, ONE, SIGMOID_TABLE
from ...golden_model.program import Function
from ...hdl.config import CoreConfig
from .stimulus import random_state, random_stimulus
from .values import pick, words


def largest_sums(rng: Generator, config: CoreConfig) -> Stimulus:
    """The longest sums of the largest products, in both directions and of both signs."""
    builder, room = ProgramBuilder(config.weight_format), config.lane_words
    columns = min(config.max_columns, config.input_words, room // 2 - 1)
    rows = min(config.max_rows, room // 4 * config.lanes)
    wide, tall = builder.matrix("wide", 2, columns), builder.matrix("tall", rows, 1)
    if config.lanes == 1:
        builder.matrices[0] = wide = replace(wide, rows=1)
    forward, backward = builder.entry("forward"), builder.entry("backward")
    forward.send(forward.forward(wide, forward.input(columns)))
    backward.send(backward.backward(tall, backward.input(rows)))
    program = builder.build()

    state, form = random_state(rng, program), config.weight_format
    for weights in state.weights:
        weights[:] = pick(rng, (form.lowest, form.lowest, form.highest))
    runs = []
    for name, width in ("forward", columns), ("backward", rows):
        # The last climbs as far as it can and comes back, so that no high bit may be lost.
        rails = np.array([[LOWEST, LOWEST], [HIGHEST, HIGHEST], [-HIGHEST, HIGHEST]], np.int16)
        runs.append(Run(name, [rails[:, 2 * np.arange(width) // width]]))
    return Stimulus(program, state, runs)


def whole_sigmoid(rng: Generator, config: CoreConfig) -> Stimulus:
    """A word from each of the table's bins, through each function.

    Then words of a single bit in a sparse input, where none may be taken for zero.
    """
    builder, width = ProgramBuilder(config.weight_format), 4
    entry = builder.entry("functions")
    x = entry.input(width)
    entry.send(entry.multiply_add(x, function=Function.SIGMOID, name="sigmoid"))
    entry.send(entry.multiply_add(x, function=Function.STEP, name="step"))
    entry.send(entry.slope(x))
    sparse = builder.entry("sparse")
    sparse.send(sparse.forward(builder.matrix("pair", 1, 2), sparse.input(2), bias=False))
    program = builder.build()

    size = (HIGHEST + 1 - LOWEST) // len(SIGMOID_TABLE)
    bins = np.arange(LOWEST, HIGHEST, size) + rng.integers(size, size=len(SIGMOID_TABLE))
    single_bits = [sign << bit for bit in range(15) for sign in (1, -1)]
    values = rng.permutation([*bins, *single_bits, 0, ONE - 1]).astype(np.int16)
    pairs = np.array([[bit, 0] for bit in (*single_bits, LOWEST)], np.int16)
    runs = [Run("functions", [values.reshape(-1, width)]), Run("sparse", [pairs])]
    state = random_state(rng, program)
    state.weights[0][:] = config.weight_format.quantise(1)
    return Stimulus(program, state, runs)


def many_clips(rng: Generator, config: CoreConfig) -> Stimulus:
    """Nearly every lane clips in nearly every cycle, until the count needs its second word."""
    builder = ProgramBuilder(config.weight_format)
    columns = min(config.max_columns, config.lane_words - 1, 64)
    matrix = builder.matrix("clipped", config.lanes, columns)
    entry = builder.entry("clip")
    for _ in range(7):
        entry.update(matrix, pick(rng, (-8.0, 7.9)), 7.9, rate=1.9, scheduled=False)
    program = builder.build()
    samples = int(rng.integers(1 << 16, 1 << 17)) // (7 * (config.lanes + 1) * columns) + 1
    runs = [Run("clip", [np.zeros((samples, 0), np.int16)])]
    return Stimulus(program, random_state(rng, program), runs)


def clip_carries(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """One clip more, from counts that carry into each high bit, and from patterns in them all."""
    builder = ProgramBuilder(config.weight_format)
    builder.entry(ENTRY).multiply_add(7, 7)
    program, pattern = builder.build(), int(rng.integers(1 << 31)) << 1
    for count in (*((1 << bit) - 1 for bit in range(16, 32)), pattern, pattern ^ 0xFFFF_FFFE):
        state = replace(State.start(program, 0), clips=count, random=int(rng.integers(1, 1 << 32)))
        yield Stimulus(program, state, [Run(ENTRY, no_inputs())])


def busy_pipeline(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """For resets: results in most cycles, none for word 0, and no clip or dither in flight."""
    for sums in False, True:
        builder = ProgramBuilder(config.weight_format)
        builder.vector(1)
        entry, width = builder.entry(ENTRY), min(config.memory - 1, config.input_words, 64)
        if sums:  # a backward pass of one row
            columns = min(width, config.max_columns, config.lane_words - 1)
            entry.send(entry.backward(builder.matrix("row", 1, columns), entry.input(1)))
        else:
            entry.send(entry.multiply_add(entry.input(width)))
        program = builder.build()
        for _ in range(8):
            state = replace(random_state(rng, program), random=0xFFFF_FFFE, clips=0xFFFF_FFFF)
            x = words(rng, (4, *entry.inputs), "uniform") >> 4 * sums
            yield Stimulus(program, state, [Run(ENTRY, [x])])


def largest_matrix(rng: Generator, config: CoreConfig) -> Stimulus:
    """All three passes over a matrix that is as wide, or as tall, as the core allows."""
    longest = min(config.input_words // 2, config.memory // 2)
    most_rows, most_columns = min(config.max_rows, longest), min(config.max_columns, longest)
    if rng.integers(2):
        columns = min(most_columns, config.lane_words - 1)
        rows = min(most_rows, config.lane_words // (columns + 1) * config.lanes)
    else:
        rows = min(most_rows, config.lane_words // 2 * config.lanes)
        columns = min(most_columns, config.lane_words // -(-rows // config.lanes) - 1)
    builder = ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("largest", rows, columns), builder.entry("learn")
    x, g = entry.input(columns), entry.input(rows)
    entry.send(entry.forward(matrix, x, gain=0.25))
    entry.send(entry.backward(matrix, g, gain=0.25))
    entry.update(matrix, g, x)
    entry.update(matrix, g, float(words(rng, ())) / ONE, diagonal=True)
    return random_stimulus(rng, builder.build())
