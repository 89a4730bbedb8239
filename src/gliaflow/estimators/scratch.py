"""The working memory that a sample leaves behind. It would give that sample away."""

from dataclasses import replace

import numpy as np

from ..golden_model.backend import State
from ..golden_model.program import Program, Space


def without_scratch(state: State, program: Program) -> State:
    """Zero every word that no entry reads before it writes it. That changes no later result."""
    lasting = np.zeros(program.memory, np.bool_)
    for entry in program.entries:
        unwritten = np.ones_like(lasting)
        for op in entry.ops:
            for vector in op.a, op.b, op.c:
                if vector.space == Space.MEMORY:
                    words = slice(vector.at, vector.at + vector.size)
                    lasting[words] |= unwritten[words]
            unwritten[op.out.at : op.out.at + op.out.size] = False
    return replace(state, memory=state.memory * lasting)
