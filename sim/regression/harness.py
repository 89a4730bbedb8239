"""The driver for harness.v, which stalls and checks the streams by itself."""

import os
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from cocotb.task import resume

from ...golden_model.backend import State
from ...golden_model.formats import FRACTION, Words
from ...golden_model.integer import GoldenModel
from ...golden_model.layout import WeightLayout
from ...golden_model.program import Program
from ...hdl.assembler import Stream, header, stream
from ...hdl.config import CoreConfig
from ...hdl.isa import DESCRIPTION_REGISTERS, Command, describe
from .coverage import STREAM_EVENTS
from .drivers import FAULTS, HUNG, Beats, CocotbDriver, CoreFault
from .stimulus import Stalls

_RESET_CYCLES = 32  # flushes the pipeline, whatever the last case left in it


class HarnessDriver(CocotbDriver):
    """Waking Python is the dear part, so words that need no reply go with the next that do."""

    def __init__(self, dut: Any, sets_clips: bool) -> None:
        super().__init__(dut)
        self.sets_clips = sets_clips  # in the core itself, when a state is loaded
        self._settings: dict[str, int] = {}  # what the harness was last told
        self._start = False
        # Both are overwritten in place: a file that is cut short is sent to the disk at once.
        self._words, self._replies = (
            os.open(name, os.O_RDWR | os.O_CREAT) for name in ("words.bin", "replies.bin")
        )

    def begin(self, mutant: int = 0, windows: Sequence[range] = ()) -> CoreConfig:
        """Reset the core and the count of cycles, and ask the core how it was built."""
        ends = [end for window in windows for end in (window.start, window.stop)]
        packed = sum(end << 32 * place for place, end in enumerate(ends))
        self._set(resets=_RESET_CYCLES, next_mutant=mutant, windows=packed)
        self.stall(Stalls())
        self._waiting: list[Stream] = []
        self._seen = self._cycle = self._given = 0
        self.patience = self._owed_patience = 1000
        return super().identify()

    def stall(self, stalls: Stalls) -> None:
        self._set(source_stall=stalls.source, sink_stall=stalls.sink)
        self._set(hold=stalls.hold, lazy=stalls.lazy)
        self._seeds = random.Random(stalls.seed)

    @property
    def events(self) -> set[str]:
        return {name for bit, name in enumerate(STREAM_EVENTS) if self._seen >> bit & 1}

    def identify(self) -> CoreConfig:
        return self._config

    def check_description(self) -> None:
        """It must not depend on the state, which is always the same just after a reset."""
        reads = stream([header(Command.READ, register) for register in DESCRIPTION_REGISTERS])
        words = self.exchange(reads, len(reads))
        for wrong in np.flatnonzero(words != describe(self._config))[:1]:
            message = f"word {wrong} of the core's description is {words[wrong]:#06x}"
            raise CoreFault("mismatch", message, self.cycle_of(wrong))

    def load(self, program: Program, state: State) -> None:
        super().load(program, state)
        if state.clips and self.sets_clips:
            self._set(clips=state.clips)
            self.flush()
            self._earlier_clips = 0

    def clock(self) -> int:
        return self._cycle

    def cycle_of(self, word: int) -> int:
        return int(self._cycles[word])

    def number_of(self, word: int) -> int:
        """How many words the case had got before that word of the last reply."""
        return self._given - len(self._cycles) + word

    def exchange(self, words: Stream, replies: int) -> Stream:
        if replies:
            return super().exchange(words, replies)
        self._waiting.append(words)
        self._owed_patience = max(self._owed_patience, self.patience)
        self._lasts = np.zeros(0, np.intp)
        return np.zeros(0, np.uint16)

    def flush(self) -> None:
        """Send the words that are waiting, and let the core finish with them."""
        if self._waiting:
            resume(self.transfer)(stream(), 0)

    def interrupt(self, entry: str, inputs: Sequence[Words], cycles: int) -> None:
        """Start a run at the entry's last Δt, and reset the core so many cycles into it."""
        self.flush()
        samples = self._assembler.samples(entry, inputs)
        replies = len(samples) * self._program.entry(entry).sent
        resume(self.transfer)(samples.ravel(), replies, cycles)

    async def transfer(self, words: Stream, replies: int, cut: int = 0) -> Beats:
        dut, words = self.dut, np.concatenate([*self._waiting, words], dtype=">u2")
        patience = max(self._owed_patience, self.patience)
        self._waiting, self._owed_patience = [], 0
        os.pwrite(self._words, words.tobytes(), 0)
        self._start = not self._start
        self._set(words=len(words), replies=replies, cut=cut, patience=patience)
        self._set(seed=self._seeds.randrange(1, 1 << 32), start=self._start)
        await dut.done.value_change
        self._set(resets=0, clips=0)
        self._cycle, self._seen = int(dut.ended.value), self._seen | int(dut.seen.value)
        if (outcome := int(dut.outcome.value)) in FAULTS:
            self.patience = patience
            progress = f"{int(dut.taken.value)} of {len(words)} words in"
            progress += f", {int(dut.received.value)} of {replies} out"
            cycle = int(dut.moved.value) if outcome == HUNG else self._cycle
            raise self._fault(outcome, progress, cycle)
        records = os.pread(self._replies, 8 * int(dut.received.value), 0)
        beats, self._cycles = np.frombuffer(records, "u4").reshape(-1, 2).T
        self._given += len(beats)
        return beats

    def _set(self, **settings: int) -> None:
        for name, value in settings.items():
            if self._settings.get(name) != value:
                self._settings[name] = getattr(self.dut, name).value = int(value)


class RecordingDriver(HarnessDriver):
    """Also tells the harness what the golden model would reply, for the waveform to show."""

    def __init__(self, dut: Any, sets_clips: bool) -> None:
        super().__init__(dut, sets_clips)
        self._model: GoldenModel | None = None
        self._expected = stream()

    def load(self, program: Program, state: State) -> None:
        super().load(program, state)
        self._model = GoldenModel()
        self._model.load(program, state)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        if self._model:
            self._expected = stream(self._model.run(entry, inputs, rate))
        return super().run(entry, inputs, rate)

    def interrupt(self, entry: str, inputs: Sequence[Words], cycles: int) -> None:
        self._model = None  # it cannot be stopped half way
        super().interrupt(entry, inputs, cycles)

    def state(self) -> State:
        if self._model:
            state, program = self._model.state(), self._program
            weights = WeightLayout(program.matrices, self._config.lanes).pack(state.weights)
            registers = np.array([state.random, state.clips - self._earlier_clips], "<u4")
            widening = FRACTION - program.weight_format.fraction
            self._expected = stream(weights << widening, state.memory, registers.view("<u2"))
        return super().state()

    async def transfer(self, words: Stream, replies: int, cut: int = 0) -> Beats:
        (self._expected.astype(">u4") | 1 << 16).astype(">u4").tofile("expected.bin")
        self._expected = stream()
        return await super().transfer(words, replies, cut)
