"""The words that a sample leaves behind in the core's memory. They would give that sample away."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..golden_model.backend import State
from ..golden_model.program import Entry, Kind, Program, Space, Vector

Mask = NDArray[np.bool_]


def without_scratch(state: State, program: Program) -> State:
    """Zero every word that no entry reads before it writes it. That changes no later result."""
    lasting = np.any([_carried_in(entry, program.memory) for entry in program.entries], axis=0)
    return replace(state, memory=state.memory * lasting)


def without_traces(state: State, program: Program) -> State:
    """Zero the traces and delay lines of inputs that only learning reads. No answer changes."""
    learn, traces = program.entry("learn"), np.zeros(program.memory, np.bool_)
    while not np.array_equal(traces, more := traces | _from_inputs(learn, traces)):
        traces = more
    traces &= ~_carried_in(program.entry("answer"), program.memory)
    return replace(state, memory=state.memory * ~traces)


def _carried_in(entry: Entry, size: int) -> Mask:
    """The words that the entry reads before it writes them."""
    carried, unwritten = np.zeros(size, np.bool_), np.ones(size, np.bool_)
    for op in entry.ops:
        for vector in op.a, op.b, op.c:
            if vector.space == Space.MEMORY:
                carried[_words(vector)] |= unwritten[_words(vector)]
        unwritten[_words(op.out)] = False
    return carried


def _from_inputs(entry: Entry, before: Mask) -> Mask:
    """The words that it fills from an input, or from those `before`, through no matrix."""
    marked = before.copy()
    for op in entry.ops:
        marked[_words(op.out)] = op.kind == Kind.MULTIPLY_ADD and any(
            marked[_words(v)].any() if v.space == Space.MEMORY else v.space < Space.MEMORY
            for v in (op.a, op.b, op.c)
        )
    return marked


def _words(vector: Vector) -> slice:
    return slice(vector.at, vector.at + vector.size)
