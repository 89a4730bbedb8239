"""The instruction memory cannot be read back, so each bit has to show in what its operation does.

Every slot but the one that the driver keeps meets every probe.
"""

from collections.abc import Iterator
from dataclasses import replace

from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import ONE, SIGNAL, step_word
from ...golden_model.program import (
    ZERO,
    Entry,
    Function,
    Kind,
    Matrix,
    Op,
    Program,
    Space,
    Vector,
)
from ...hdl.config import CoreConfig
from .stimulus import ENTRY, Run, Stimulus, distinct, fill_lanes, no_inputs


def instruction_memory(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    yield from _operands_and_flags(rng, config)
    yield _ends(config)
    yield _waits(config)
    for builder in _longest(config):
        program = builder.build()
        (entry,) = program.entries
        repeated = replace(entry, ops=entry.ops * (config.instructions - 1))
        state = State.start(program, 0)
        if state.weights:  # the one weight that is not 0 is the one that the probe must find
            state.weights[-1][0, -1] = config.weight_format.quantise(0.7)
        yield Stimulus(replace(program, entries=(repeated,)), state, [Run(ENTRY, no_inputs())])


def _with_every_bit(limit: int) -> list[int]:
    """Numbers up to the limit that between them set each bit that such a number can."""
    top = 1 << (limit.bit_length() - 1)
    return [limit] if limit == 2 * top - 1 else [top - 1, top]


def _constant(word: int) -> Vector:
    return Vector(Space.CONSTANT, word)


def _operands_and_flags(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """Each slot meets the probes in its own order, so that no two slots can share a word."""
    counters = [0, *_with_every_bit(config.memory - 1)]
    words = distinct(rng, config.instructions - 1).tolist()
    slots = [_probes(word, counters) for word in words]
    orders = [rng.permutation(len(probes)) for probes in slots]
    matrices = Matrix("wide", 2, 3), Matrix("square", 2, 2)
    for turn in range(len(slots[0])):
        ops = tuple(probes[order[turn]] for probes, order in zip(slots, orders, strict=True))
        entries = (Entry(ENTRY, (3, 4), ops),)
        program = Program(matrices, entries, counters[-1] + 1, config.weight_format)
        state = State.start(program, int(rng.integers(1 << 32)))
        state.memory[:] = SIGNAL.quantise(rng.uniform(0.5, 0.9, program.memory))
        for weights in state.weights:
            weights[:, -1] = config.weight_format.quantise(0.5)
        sparse, dense = (SIGNAL.quantise(rng.uniform(0.5, 0.9, (1, size))) for size in (3, 4))
        sparse[0, 0] = 0
        yield Stimulus(program, state, [Run(ENTRY, [sparse, dense])])


def _probes(word: int, counters: list[int]) -> list[Op]:
    """Each result is sent, or added to a word of memory that only ever counts."""
    sparse, dense = Vector(Space.INPUT_0, 0, 3), Vector(Space.INPUT_1, 0, 4)
    scratch, stored = Vector(Space.MEMORY, 1, 3), Vector(Space.MEMORY, 4, 3)
    one = Op(Kind.MULTIPLY_ADD, "multiply-add", out=scratch[0], send=True)
    two = replace(one, a=dense[:2], out=scratch[:2])
    forward = Op(Kind.FORWARD, "forward", c=sparse, out=scratch[:2], send=True)
    step = _constant(step_word(0.25 if word % 2 else -0.25))  # so that the weights stay small
    update = Op(Kind.UPDATE, "update", dense[:2], step, stored)
    count = Op(Kind.MULTIPLY_ADD, "count", c=_constant(1 + word % 16))
    places = [Vector(Space.MEMORY, at) for at in counters]
    both = _constant(word), _constant(~word)
    return [
        *(replace(one, a=constant) for constant in both),
        *(replace(one, b=constant) for constant in both),
        *(replace(one, a=ZERO, c=constant) for constant in both),
        replace(two, b=dense[1:3], c=dense[2:], dither=True),
        replace(two, slope=True, function=Function.SIGMOID),
        replace(two, function=Function.STEP),
        forward,
        replace(forward, c=stored, bias=False),
        Op(Kind.BACKWARD, "backward", c=dense[:2], out=scratch, send=True),
        update,
        replace(update, matrix=1, c=dense[2:], diagonal=True),
        *(replace(count, a=place, out=place) for place in places),
    ]


def _ends(config: CoreConfig) -> Stimulus:
    """Each slot ends an entry."""
    builder = ProgramBuilder(config.weight_format)
    for slot in range(config.instructions - 1):
        entry = builder.entry(f"slot {slot}")
        entry.send(entry.multiply_add(slot / ONE))
    program = builder.build()
    runs = [Run(entry.name, no_inputs()) for entry in program.entries]
    return Stimulus(program, State.start(program, 0), runs)


def _waits(config: CoreConfig) -> Stimulus:
    """Each slot needs the result of the one before, which is still in the pipeline."""
    builder = ProgramBuilder(config.weight_format)
    matrix, words = builder.matrix("one", 1, 1, "ones"), builder.vector(3)
    entry, slots = builder.entry(ENTRY), config.instructions - 1
    results = [*(words[slot % 2] for slot in range(slots - 1)), words[2]]
    for slot, result in enumerate(results):
        entry.send(entry.forward(matrix, results[slot - 1], gain=1 + 2 / ONE, out=result))
    program = builder.build()
    state = State.start(program, 0)
    state.memory[2] = ONE
    return Stimulus(program, state, [Run(ENTRY, no_inputs(2))])


def _longest(config: CoreConfig) -> Iterator[ProgramBuilder]:
    """Programs of one operation, which set each bit of its length, its columns and its base."""
    for last in _with_every_bit(config.memory - 1):
        builder = ProgramBuilder(config.weight_format)
        counters = builder.vector(last + 1)
        builder.entry(ENTRY).multiply_add(counters, c=1 / ONE, out=counters)
        yield builder
    if (rows := min(config.max_rows, config.weights)) > config.memory:
        for last in _with_every_bit(rows - 1):
            builder = ProgramBuilder(config.weight_format)
            tall = builder.matrix("tall", last + 1, 0, "zero")
            builder.entry(ENTRY).update(tall, 1, 0, rate=1 / 16, scheduled=False)
            yield builder
    widths = _with_every_bit(min(config.max_columns, config.lane_words - 1))
    bases = _with_every_bit(config.lane_words - 1)
    for base, columns in (*((0, width) for width in widths), *((base, 0) for base in bases)):
        builder = ProgramBuilder(config.weight_format)
        fill_lanes(builder, config, base)
        matrix, entry = builder.matrix("sought", 1, columns, "zero"), builder.entry(ENTRY)
        entry.send(entry.forward(matrix, 0))
        yield builder
