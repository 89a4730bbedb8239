"""The host's driver, carried over cocotb.

A `Driver` blocks, so its methods are called through `cocotb.task.bridge`; `Scoreboard` does that.
"""

import random
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from cocotb.task import resume
from cocotb.triggers import RisingEdge
from numpy.typing import NDArray

from ...boards.driver import Driver
from ...golden_model.backend import State
from ...golden_model.formats import Words
from ...golden_model.program import Kind, Program
from ...hdl.assembler import Stream
from ...hdl.config import CoreConfig

Beats = NDArray[np.uint32]  # each is tdata, with tlast in bit 16

FAULTS = {
    1: ("hang", "no word moved for {patience} cycles"),
    2: ("unknown", "an output is X or Z"),
    3: ("protocol", "an output word was changed or withdrawn before it was taken"),
    4: ("protocol", "the core sent a word too many"),
    5: ("protocol", "the core says that it is idle, and words are missing"),
}
HUNG, _UNKNOWN = 1, 2


class CoreFault(AssertionError):
    """The core is wrong. `kind` is "mismatch", "hang", "unknown" or "protocol"."""

    def __init__(self, kind: str, message: str, cycle: int | None = None) -> None:
        super().__init__(message)
        self.kind, self.cycle = kind, cycle


class CocotbDriver(Driver):
    def __init__(self, dut: Any) -> None:
        self.dut = dut
        self.patience = 1000  # cycles for which the core may keep both streams waiting

    @abstractmethod
    async def transfer(self, words: Stream, replies: int) -> Beats: ...

    def exchange(self, words: Stream, replies: int) -> Stream:
        beats = resume(self.transfer)(words, replies)
        self._lasts = np.flatnonzero(beats >> 16)
        return beats.astype(np.uint16)

    def identify(self) -> CoreConfig:
        self._config = super().identify()
        self._expect_lasts(np.arange(self._lasts.max(initial=0) + 1))
        return self._config

    def load(self, program: Program, state: State) -> None:
        self._program = program
        self.patience = 100_000
        super().load(program, state)
        # Twice the slowest that four samples, as many as can wait in the core, could be.
        depths = [self._config.depth(m) + m.rows + m.columns for m in program.matrices]
        ops = [op for entry in program.entries for op in entry.ops]
        steps = [op.out.size if op.kind == Kind.MULTIPLY_ADD else depths[op.matrix] for op in ops]
        self.patience = 1000 + 8 * sum(3 * count + 40 for count in steps)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        sent = super().run(entry, inputs, rate)
        sizes = [op.out.size for op in self._program.entry(entry).ops if op.send]
        self._expect_lasts(np.cumsum(sizes * len(sent)) - 1)
        return sent

    def _expect_lasts(self, expected: NDArray[Any]) -> None:
        if not np.array_equal(expected, self._lasts):
            word = int(np.setxor1d(expected, self._lasts)[0])
            message = f"tlast is wrong on word {word} of a reply"
            raise CoreFault("protocol", message, self.cycle_of(word))

    def cycle_of(self, word: int) -> int | None:
        """When the core gave that word of the last reply, if cycles are counted."""
        return None

    def _fault(self, code: int, progress: str, cycle: int | None = None) -> CoreFault:
        kind, text = FAULTS[code]
        return CoreFault(kind, f"{text.format(patience=self.patience)} ({progress})", cycle)


class AxisDriver(CocotbDriver):
    """For any design with gliaflow_core's `clk`, `s_axis_*` and `m_axis_*`; you run the clock.

    Each stream stalls in a share `stall` of the cycles, drawn from cocotb's seeded `random`.
    """

    def __init__(self, dut: Any, stall: float = 0.0) -> None:
        super().__init__(dut)
        self.stall = stall
        dut.s_axis_tvalid.value = dut.s_axis_tdata.value = dut.m_axis_tready.value = 0

    async def transfer(self, words: Stream, replies: int) -> Beats:
        dut, taken, quiet, valid = self.dut, 0, 0, False
        beats: list[int] = []
        while taken < len(words) or len(beats) < replies:
            if not valid and taken < len(words) and random.random() >= self.stall:
                valid, dut.s_axis_tdata.value = True, int(words[taken])
            ready = len(beats) < replies and random.random() >= self.stall
            dut.s_axis_tvalid.value, dut.m_axis_tready.value = valid, ready
            await RisingEdge(dut.clk)
            quiet += 1
            try:
                if valid and dut.s_axis_tready.value:
                    valid, taken, quiet = False, taken + 1, 0
                if ready and dut.m_axis_tvalid.value:
                    beats.append(int(dut.m_axis_tlast.value) << 16 | int(dut.m_axis_tdata.value))
                    quiet = 0
            except ValueError as error:
                raise self._fault(_UNKNOWN, f"after {len(beats)} words out") from error
            if quiet > self.patience:
                raise self._fault(HUNG, f"after {taken} words in and {len(beats)} out")
        dut.s_axis_tvalid.value = dut.m_axis_tready.value = 0
        return np.array(beats, np.uint32)
