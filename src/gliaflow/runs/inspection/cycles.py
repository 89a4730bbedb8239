"""The core's clock cycles, worked out as `hdl/sequencer.py` and `hdl/receiver.py` spend them.

The host is taken to offer a word and to accept one in every cycle. The tests hold these counts
equal to the RTL's on random programs. They need no simulator, and no core that the program fits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...golden_model.formats import Words
from ...golden_model.program import Entry, Kind, Op, Program, Space, Vector
from ...hdl.config import CoreConfig
from ...hdl.isa import INSTRUCTION_WORDS
from ...hdl.pipeline import ELEMENT_STORED, READING, SumStages

Counts = NDArray[np.int64]

_FETCH = INSTRUCTION_WORDS + 2  # its words, a cycle for the last to arrive, and one to start
_RELEASE = READING + 2  # from a sample's last token until its place in the ring can be written


@dataclass(frozen=True)
class Cycles:
    """Each has a row for each sample. Together they reach to the last sample's last token."""

    intake: Counts  # until the sequencer has taken the sample
    wait: Counts  # for each instruction: its fetch, and the wait for earlier results
    work: Counts  # for each instruction: from its start to its last token

    @property
    def total(self) -> Counts:
        return self.intake + self.wait.sum(axis=1) + self.work.sum(axis=1)


def count_cycles(
    config: CoreConfig, program: Program, entry: Entry, inputs: Sequence[Words]
) -> Cycles:
    """For samples that are sent one after another to an idle core."""
    count = len(inputs[0])
    kept = [
        (inputs[index] != 0) | (not entry.is_sparse(index)) for index in range(len(entry.inputs))
    ]
    work = np.empty((count, len(entry.ops)), np.int64)
    for index, op in enumerate(entry.ops):
        sparse = op.c.space < Space.MEMORY and entry.is_sparse(op.c.space)
        work[:, index] = _work(
            config, program, op, kept[op.c.space].sum(axis=1) if sparse else None
        )

    # The words of a sample as it is sent, with its headers, and which of them the ring stores.
    header = np.zeros((count, 1), bool)
    stored = np.hstack([*(part for values in kept for part in (header, values)), header])
    latency = {Kind.MULTIPLY_ADD: ELEMENT_STORED, Kind.UPDATE: 0}
    latencies = [latency.get(op.kind, SumStages.of(config).stored) for op in entry.ops]
    steps = list(zip(_waits_for_results(program, entry), latencies, strict=True))

    intake, wait = np.empty(count, np.int64), np.empty_like(work)
    now = taken = settled = in_ring = 0
    for sample, words in enumerate(stored):
        filled = np.cumsum(words)
        whole = taken + len(words) + 1
        # While the ring is full, the receiver takes headers, but no value: not even a zero.
        room = config.input_words - in_ring
        if sample and (blocked := _first_blocked(entry, filled, room)) is not None:
            whole = max(whole, now + _RELEASE + len(words) - blocked)
        taken, in_ring = max(whole, now + 1), int(filled[-1])
        intake[sample], now = taken - now, taken
        for index, (waits, stages) in enumerate(steps):
            start = max(now + _FETCH, settled * waits)
            wait[sample, index], now = start - now, start + int(work[sample, index])
            if stages:
                settled = now + stages
    return Cycles(intake, wait, work)


def _first_blocked(entry: Entry, filled: Counts, room: int) -> int | None:
    """The place, among a sample's words, of the first value that finds the ring full."""
    place, start = int(np.searchsorted(filled, room)) + 1, 0
    for width in entry.inputs:
        if place <= start + width:
            return max(place, start + 1)
        start += width + 1
    return None


def _work(config: CoreConfig, program: Program, op: Op, nonzero: Counts | None) -> int | Counts:
    if op.kind == Kind.MULTIPLY_ADD:
        return 2 + (op.out.size - 1) * (1 + (op.b.size > 1) + (op.c.size > 1))
    matrix = program.matrices[op.matrix]
    groups = -(-matrix.rows // config.lanes)
    if op.kind == Kind.BACKWARD:
        return matrix.rows + 1 + groups * matrix.columns
    tokens = groups * ((matrix.columns if nonzero is None else nonzero) + 1)
    if op.kind == Kind.FORWARD:
        return tokens + matrix.rows
    return matrix.rows + 1 + (2 * tokens - 1 if config.single_port else tokens)


def _waits_for_results(program: Program, entry: Entry) -> Iterator[bool]:
    """All do, but for the updates that the assembler marks as eager."""
    in_flight = Vector(Space.MEMORY, 0, program.memory)
    for op in entry.ops:
        waits = op.kind != Kind.UPDATE or op.a.overlaps(in_flight) or op.c.overlaps(in_flight)
        in_flight = op.out if waits else in_flight
        yield waits
