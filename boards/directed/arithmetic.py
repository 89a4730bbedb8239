"""The operands at which a multiplier, an adder or a counter tends to break, in every lane."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import FRACTION, HIGHEST, LOWEST, ONE, STEP_FRACTION
from ...hdl.config import CoreConfig
from .stimulus import ENTRY, Run, Stimulus, no_inputs

_EXTREMES = (LOWEST, HIGHEST, -1, 1)


def extreme_operands(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    form = config.weight_format
    yield _multiply_adds(config)
    yield _overflows(config)
    for weight in form.lowest, form.highest, -1, 1:
        yield _exact_products(config, weight)
        for glia in _EXTREMES:
            yield _backward_and_update(config, weight, glia)


def tall_matrices(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """A forward pass counts the most row groups. Only the last may leave lanes out."""
    most = min(config.memory // config.lanes, config.lane_words)
    for groups in sorted({most, most - 1, most // 2 + 1, most // 2} - {0}) if most else ():
        builder = ProgramBuilder(config.weight_format)
        matrix = builder.matrix("tall", (groups - 1) * config.lanes + 1, 0, "zero")
        entry, form = builder.entry(ENTRY), config.weight_format
        entry.send(entry.forward(matrix, 0))
        state = State.start(program := builder.build(), 0)
        state.weights[0][:] = rng.integers(form.lowest, form.highest, matrix.shape)
        yield Stimulus(program, state, [Run(ENTRY, no_inputs())])


def _multiply_adds(config: CoreConfig) -> Stimulus:
    builder = ProgramBuilder(config.weight_format)
    entry = builder.entry(ENTRY)
    entry.send(entry.multiply_add(*(entry.input(4) for _ in "abc")))
    program = builder.build()
    operands = np.array([*product(_EXTREMES, repeat=3)], np.int16).T.reshape(3, -1, 4)
    return Stimulus(program, State.start(program, 0), [Run(ENTRY, list(operands))])


def _overflows(config: CoreConfig) -> Stimulus:
    """Sums in which just one of the high bits differs from the sign: each must saturate them."""
    builder = ProgramBuilder(config.weight_format)
    columns = min(config.max_columns, config.input_words, config.lane_words - 1)
    matrix, entry = builder.matrix("extreme", 1, columns, "zero"), builder.entry(ENTRY)
    entry.send(entry.forward(matrix, entry.input(columns)))
    state = State.start(program := builder.build(), 0)
    state.weights[0][:, :-1] = config.weight_format.lowest
    powers = 1 << np.arange(FRACTION - 1, (columns * -LOWEST).bit_length())
    totals = np.concatenate([-powers, powers[:-1] + 1])
    shares = (totals[:, None] + np.arange(columns)) // columns
    return Stimulus(program, state, [Run(ENTRY, [shares.astype(np.int16)])])


def _exact_products(config: CoreConfig, weight: int) -> Stimulus:
    """A large product would saturate, and rounding would hide its low bits. So two more cancel
    it, and a fourth puts the sum just below, and then just on, the point where it rounds up."""
    builder = ProgramBuilder(config.weight_format)
    matrix = builder.matrix("extreme", min(config.lanes, config.memory), 4, "zero")
    entry = builder.entry(ENTRY)
    entry.send(entry.forward(matrix, entry.input(4)))
    program, half = builder.build(), 1 << (config.weight_format.fraction - 1)
    state = State.start(program, 0)
    state.weights[0][:, :-1] = weight, weight, weight, 1
    samples = [[x, -(x // 2), x // 2 - x, rest] for x in _EXTREMES for rest in (half - 1, half)]
    return Stimulus(program, state, [Run(ENTRY, [np.array(samples, np.int16)])])


def _backward_and_update(config: CoreConfig, weight: int, glia: int) -> Stimulus:
    """The multipliers' other inputs: each lane's glia alone meet its weights, and then all meet
    an update's x, which this Δt leaves as it is."""
    builder = ProgramBuilder(config.weight_format)
    matrix = builder.matrix("extreme", config.lanes, len(_EXTREMES), "zero")
    gate = builder.vector(len(_EXTREMES))
    backward, update = builder.entry("backward"), builder.entry("update")
    g = backward.input(config.lanes)
    backward.send(backward.backward(matrix, g, gate=gate))
    update.update(matrix, glia / ONE, update.input(len(_EXTREMES)))
    program = builder.build()
    state = State.start(program, 0)
    state.weights[0][:] = weight
    state.memory[: len(_EXTREMES)] = _EXTREMES
    runs = [
        Run("backward", [glia * np.eye(config.lanes, dtype=np.int16)]),
        Run("update", [np.array([_EXTREMES], np.int16)], rate=ONE / (1 << STEP_FRACTION)),
    ]
    return Stimulus(program, state, runs)
