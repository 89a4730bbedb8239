"""The host's side of the core: one driver for every simulator and every board."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from gliaflow.errors import ToolError

from ..golden_model.backend import Backend, State
from ..golden_model.formats import Words
from ..golden_model.program import Program
from ..hdl import isa
from ..hdl.assembler import Assembler, Stream, header, stream
from ..hdl.config import CoreConfig


class Driver(Backend):
    """A backend on top of anything that carries words to a core and back."""

    name = "the core"

    @abstractmethod
    def exchange(self, words: Stream, replies: int) -> Stream:
        """Send all the words, and return the next `replies` words from the core."""

    def clock(self) -> int | None:
        """Clock cycles so far, if they can be counted."""
        return None

    def identify(self) -> CoreConfig:
        """Ask the core how it was built."""
        reads = [header(isa.Command.READ, register) for register in isa.DESCRIPTION_REGISTERS]
        registers = self.exchange(stream(reads), len(reads)).tolist()
        if registers[0] != isa.VERSION:
            raise ToolError(
                f"{self.name} is design {registers[0]:#06x}, and this gliaflow needs "
                f"{isa.VERSION:#06x}: build and flash it again"
            )
        return isa.described(registers)

    def load(self, program: Program, state: State) -> None:
        config = self.identify()
        config.check(program, self.name)
        self._assembler = Assembler(config, program)
        self._rates = {entry.name: 0.0 for entry in program.entries}
        self._earlier_clips = state.clips
        self.exchange(self._assembler.load(state), 0)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        samples = self._assembler.samples(entry, inputs)
        if rate != self._rates[entry]:
            self.exchange(self._assembler.set_rate(entry, rate), 0)
            self._rates[entry] = rate
        sent = self._assembler.program.entry(entry).sent
        before = self.clock()
        reply = self.exchange(samples.ravel(), len(samples) * sent)
        if before is not None and (after := self.clock()) is not None:
            self.cycles = (self.cycles or 0) + after - before
        return reply.view(np.int16).reshape(len(samples), sent)

    def state(self) -> State:
        state = self._assembler.parse_state(self.exchange(*self._assembler.read_state()))
        state.clips += self._earlier_clips
        return state
