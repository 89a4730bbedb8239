"""An operation must wait for the last result of the one before, whichever operand reads it."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.random import Generator

from ...golden_model.backend import State
from ...golden_model.builder import ProgramBuilder
from ...golden_model.formats import ONE
from ...golden_model.program import Kind
from ...hdl.config import CoreConfig
from .stimulus import ENTRY, Run, Stimulus

_WITH_RESULTS = Kind.MULTIPLY_ADD, Kind.FORWARD, Kind.BACKWARD


def fresh_results(rng: Generator, config: CoreConfig) -> Iterator[Stimulus]:
    """b is read in an operation's very first cycle, and the others after it."""
    for kind, operand in product(_WITH_RESULTS, ("a", "b", "c", "glia")):
        builder = ProgramBuilder(config.weight_format)
        matrix, entry = builder.matrix("one", 1, 1, "ones"), builder.entry(ENTRY)
        x = entry.input(1)
        if kind == Kind.MULTIPLY_ADD:
            result = entry.multiply_add(x)
        else:
            result = (entry.forward if kind == Kind.FORWARD else entry.backward)(matrix, x)
        if operand == "glia":
            entry.update(matrix, result, 1)
        else:
            entry.send(entry.multiply_add(*(result if name == operand else 1 for name in "abc")))
        program, samples = builder.build(), rng.integers(-ONE, ONE, (4, 1), np.int16)
        yield Stimulus(program, State.start(program, 0), [Run(ENTRY, [samples], rate=1 / 8)])
