"""Whether a directed case reached the whole of a memory, judged from what it fed to the core."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...boards.directed.stimulus import Stimulus
from ...golden_model.formats import BITS, SIGMOID_BITS, Words
from ...golden_model.layout import WeightLayout
from ...golden_model.program import Kind
from ...hdl.config import CoreConfig
from ...hdl.core import QUEUE_DEPTH

Stimuli = Sequence[Stimulus]


def _both_ways(images: list[Words], size: int) -> bool:
    """Whether each bit of so many words is 0 in one image, and 1 in another."""
    whole = [image for image in images if image.size == size]
    return bool(whole) and bool(np.all(np.bitwise_or.reduce(np.stack(whole) ^ whole[0]) == -1))


def _inputs(stimuli: Stimuli) -> Iterator[Words]:
    return (x for stimulus in stimuli for run in stimulus.runs for x in run.inputs)


def _weights(stimuli: Stimuli, config: CoreConfig) -> bool:
    images = [WeightLayout(s.program.matrices, config.lanes).pack(s.state.weights) for s in stimuli]
    return _both_ways(images, config.weights)


def _vectors(stimuli: Stimuli, config: CoreConfig) -> bool:
    return _both_ways([stimulus.state.memory for stimulus in stimuli], config.memory)


def _glia(stimuli: Stimuli, config: CoreConfig) -> bool:
    updates = [s for s in stimuli if s.program.entries[0].ops[0].kind == Kind.UPDATE]
    rows = min(config.max_rows, config.weights)  # no matrix can have more
    return _both_ways([sample for x in _inputs(updates) for sample in x], rows)


def _ring_values(stimuli: Stimuli, config: CoreConfig) -> bool:
    return _both_ways([sample for x in _inputs(stimuli) for sample in x], config.input_words)


def _ring_indices(stimuli: Stimuli, config: CoreConfig) -> bool:
    columns = np.concatenate([np.nonzero(x)[1] for x in _inputs(stimuli)])
    widest = min(config.max_columns, config.input_words, config.lane_words - 1)
    lap = config.input_words
    return all(
        bytes([value]) * lap in (columns >> bit & 1).astype(np.uint8).tobytes()
        for bit in range((widest - 1).bit_length())
        for value in (0, 1)
    )


def _instructions(stimuli: Stimuli, config: CoreConfig) -> bool:
    slots = config.instructions - 1
    return all(sum(len(s.program.entry(r.entry).ops) for r in s.runs) == slots for s in stimuli)


def _queue(stimuli: Stimuli, config: CoreConfig) -> bool:
    words = np.concatenate([x.ravel() for x in _inputs(stimuli)]).tobytes()
    return all(byte * 2 * QUEUE_DEPTH in words for byte in (b"\x00", b"\xff"))


def _sigmoid(stimuli: Stimuli, config: CoreConfig) -> bool:
    entries = {n for x in _inputs(stimuli) for n in (x.ravel() >> BITS - SIGMOID_BITS).tolist()}
    return len(entries) == 1 << SIGMOID_BITS


# Each bin, the directed case that has to fill it, and whether that did.
_MEMORIES: dict[str, tuple[str, Callable[[Stimuli, CoreConfig], bool]]] = {
    "memory: weights": ("weight and vector memory", _weights),
    "memory: vectors": ("weight and vector memory", _vectors),
    "memory: glia": ("glia memory", _glia),
    "memory: input ring": ("input memory", _ring_values),
    "memory: input ring's indices": ("zero skipping", _ring_indices),
    "memory: instructions": ("instruction memory", _instructions),
    "memory: output queue": ("output queue", _queue),
    "memory: sigmoid table": ("sigmoid table", _sigmoid),
}
MEMORY_BINS = tuple(_MEMORIES)


def memories_reached(check: str, stimuli: Stimuli, config: CoreConfig) -> set[str]:
    return {
        name
        for name, (owner, is_whole) in _MEMORIES.items()
        if owner == check and is_whole(stimuli, config)
    }
