"""Rounding hides an error in a low bit from all but one random operand in thousands.

Here each exact value lies on the point where it rounds up, or one below, so that any error shows.
"""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import BITS, FRACTION, HALF, ONE, STEP_FRACTION
from ...golden_model.specification import next_random
from ...hdl.config import CoreConfig
from .stimulus import ENTRY, Run, Stimulus

_SAMPLES = 64


def rounding_edges(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    yield _multiply_add(rng, config, dither=False)
    yield _multiply_add(rng, config, dither=True)
    yield _sum(rng, config, backward=False)
    yield _sum(rng, config, backward=True)
    yield _gate(rng, config)
    yield _update(rng, config, in_lanes=False)
    yield _update(rng, config, in_lanes=True)


def _odd(rng: Generator, limit: int, *shape: int) -> Any:
    return rng.integers(-limit, limit, shape) | 1


def _to_edge(rng: Generator, odd: Any, rest: Any, shift: int) -> Any:
    """The x nearest 0 for which the low `shift` bits of odd·x + rest are all 0, or all 1."""
    odd, rest = np.broadcast_arrays(odd, rest)
    whole, wanted = 1 << shift, -rest - rng.integers(2, size=rest.shape)
    inverse = np.reshape([pow(n, -1, whole) for n in odd.ravel().tolist()], odd.shape)
    return (wanted * inverse + whole // 2) % whole - whole // 2


def _noise(state: State, *shape: int) -> Any:
    """The random words that the core will draw."""
    ahead = copy(state)
    return np.reshape([next_random(ahead) for _ in np.ndindex(shape)], shape)


def _run(*inputs: Any, rate: float = 0.0) -> list[Run]:
    return [Run(ENTRY, [x.astype(np.int16) for x in inputs], rate)]


def _multiply_add(rng: Generator, config: CoreConfig, dither: bool) -> Stimulus:
    builder, width = ProgramBuilder(config.weight_format), 4
    entry = builder.entry(ENTRY)
    entry.send(entry.multiply_add(entry.input(width), entry.input(width), dither=dither))
    state = State.start(program := builder.build(), int(rng.integers(1 << 32)))
    nudge = _noise(state, _SAMPLES, width) >> (32 - FRACTION) if dither else HALF
    b = _odd(rng, 8 * ONE, _SAMPLES, width)
    return Stimulus(program, state, _run(_to_edge(rng, b, nudge, FRACTION), b))


def _sum(rng: Generator, config: CoreConfig, backward: bool) -> Stimulus:
    """Along each lane, or across them all. The last term, of weight 1, moves it to the edge."""
    builder, fraction = ProgramBuilder(config.weight_format), config.weight_format.fraction
    terms = min(max(2 * config.lanes, 4), config.max_rows) if backward else 4
    shape = (terms, 1) if backward else (min(config.lanes, config.memory), terms)
    matrix, entry = builder.matrix("edge", *shape, "zero"), builder.entry(ENTRY)
    entry.send((entry.backward if backward else entry.forward)(matrix, entry.input(terms)))
    state = State.start(program := builder.build(), 0)
    weights, x = _odd(rng, 1 << fraction, terms - 1), rng.integers(-ONE, ONE, (_SAMPLES, terms - 1))
    state.weights[0][:, :-1] = np.append(weights, 1).reshape((-1, 1) if backward else -1)
    last = _to_edge(rng, 1, x @ weights + (1 << fraction - 1), fraction)
    return Stimulus(program, state, _run(np.column_stack([x, last])))


def _gate(rng: Generator, config: CoreConfig) -> Stimulus:
    """The factor that multiplies a sum."""
    builder = ProgramBuilder(config.weight_format)
    matrix, entry = builder.matrix("one", 1, 1, "ones"), builder.entry(ENTRY)
    entry.send(entry.backward(matrix, entry.input(1), gate=entry.input(1)))
    program, g = builder.build(), _odd(rng, 8 * ONE, 2 * _SAMPLES, 1)
    return Stimulus(program, State.start(program, 0), _run(g, _to_edge(rng, g, HALF, FRACTION)))


def _update(rng: Generator, config: CoreConfig, in_lanes: bool) -> Stimulus:
    """The edge is that of Δt·x or, `in_lanes`, that of g·(Δt·x). Every column has its own noise."""
    builder, shift = ProgramBuilder(config.weight_format), config.weight_format.update_shift
    columns = min(config.max_columns, config.input_words - 1, config.lane_words - 1)
    matrix, entry = builder.matrix("edge", config.lanes, columns, "zero"), builder.entry(ENTRY)
    entry.update(matrix, entry.input(1), entry.input(columns), bias=False)
    state = State.start(program := builder.build(), int(rng.integers(1 << 32)))
    # Narrow weights drop more bits than x has, so that only some of its values reach an edge.
    samples = max(4, (2 * _SAMPLES << max(shift - BITS, 0)) // columns)
    reversed_columns = [int(f"{column:016b}"[::-1], 2) for column in range(columns)]
    high, low = (half ^ reversed_columns for half in divmod(_noise(state, samples, 1), 1 << BITS))
    if in_lanes:
        step, g = ONE, _odd(rng, 256, samples, 1)
        x = _to_edge(rng, g, low << shift >> BITS, shift)
    else:
        step, g = int(_odd(rng, 256)), np.full((samples, 1), 4 * ONE)
        x = _to_edge(rng, step, high >> (BITS - FRACTION), FRACTION)
    return Stimulus(program, state, _run(g, x, rate=step / (1 << STEP_FRACTION)))
