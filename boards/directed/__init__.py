"""Directed checks that fit any core: each word and bit of each memory, and extreme operands.

The self-test runs them on a board, and every regression starts with them.
"""

from collections.abc import Callable, Iterable

from numpy.random import Generator

from ...hdl.config import CoreConfig
from . import arithmetic, back_pressure, hazards, instructions, memories, rounding
from .stimulus import Stimulus

Check = Callable[[Generator, CoreConfig], Iterable[Stimulus]]

# Each goes through the parts that those before it check, so the first failure is the nearest.
CHECKS: dict[str, Check] = {
    "output queue": memories.output_queue,
    "input memory": memories.input_ring,
    "weight and vector memory": memories.weights_and_vectors,
    "glia memory": memories.glia,
    "zero skipping": memories.ring_indices,
    "sigmoid table": memories.sigmoid_table,
    "extreme operands": arithmetic.extreme_operands,
    "tall matrices": arithmetic.tall_matrices,
    "rounding edges": rounding.rounding_edges,
    "full queue": back_pressure.full_queue,
    "back-pressure": back_pressure.stopped_operations,
    "hazards": hazards.fresh_results,
    "instruction memory": instructions.instruction_memory,
}
