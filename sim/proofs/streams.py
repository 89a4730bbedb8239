"""The core's two streams neither drop nor repeat a word, whatever the other side does."""

from typing import Any

from amaranth import Cat, Fragment, Module, Mux, Signal
from amaranth.hdl import Assert, Assume
from amaranth.lib import wiring

from ...golden_model.formats import BITS
from ...golden_model.program import Kind
from ...hdl.arithmetic import delay
from ...hdl.config import CoreConfig
from ...hdl.core import QUEUE_DEPTH, Core
from ...hdl.isa import Instruction
from ...hdl.pipeline import SumStages
from ...hdl.receiver import Receiver
from .runner import Proof, free_inputs, tap

SMALL = CoreConfig(4, lane_words=16, memory=16, input_words=16, max_columns=4, max_rows=4)


class InputStream(wiring.Component):
    def __init__(self) -> None:
        super().__init__({})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(SMALL)
        free_inputs(m, receiver)
        accepted, used = receiver.input.valid & receiver.input.ready, tap(m, "receiver.taken")
        waiting, word = Signal(2), Signal(BITS)  # how many are accepted and not used; the last
        m.d.sync += waiting.eq(waiting + accepted - used)
        with m.If(accepted):
            m.d.sync += word.eq(receiver.input.payload)
        m.d.comb += Assert(waiting == tap(m, "receiver.held"))
        m.d.comb += Assert(used <= waiting)
        m.d.comb += Assert((waiting == 0) | (receiver.word == word))
        m.d.comb += Assert(used | ~(receiver.write_code | receiver.write_seed))
        return m


class _WholeCore(wiring.Component):
    """The pipeline cannot stall, so the queue must have room for all that is in it.

    That takes two proofs: the first shows that `room` precedes each word by at most `LAG` cycles,
    and the second assumes it.
    """

    LAG = SumStages.of(SMALL).stored + 2

    def __init__(self) -> None:
        super().__init__({})

    def elaborate(self, platform: Any) -> Module:
        m, self.core = Module(), Core(SMALL)
        m.submodules.core = self.fragment = Fragment.get(self.core, None)
        free_inputs(m, self.core)
        self.result, self.register = tap(m, "core.finisher.send"), tap(m, "core.reading_1")
        self.room = tap(m, "core.room_1")
        self.claim(m)
        return m

    def claim(self, m: Module) -> None:
        raise NotImplementedError


class OutputRoom(_WholeCore):
    def claim(self, m: Module) -> None:
        rooms = Signal(self.LAG)  # in each of the last cycles
        m.d.sync += rooms.eq(Cat(self.room, rooms))
        m.d.comb += Assert(~(self.result & self.register))
        m.d.comb += Assert(~(self.result | self.register) | rooms.any())

        # The assembler makes only updates eager. The rest is what the induction needs.
        flags = Instruction(tap(m, "core.sequencer.instruction", Instruction.as_shape().size)).flags
        updating, fsm = flags.kind == Kind.UPDATE, self.fragment.find_generated("sequencer", "fsm")

        def among(*states: str) -> Any:
            return fsm.state.matches(*(fsm.encoding[state] for state in states))

        m.d.comb += Assume(updating | ~flags.eager | ~among("START"))
        working = ~among("IDLE", "FETCH", "FETCHED", "START")
        settled = working & delay(m, working, "working", 2)
        with m.If(working & updating):
            m.d.comb += Assert(among("GLIA", "LOADED", "BIAS", "COLUMNS"))
        with m.Elif(settled):
            m.d.comb += Assert(tap(m, "core.finisher.sends") == flags.send)


class OutputQueue(_WholeCore):
    def claim(self, m: Module) -> None:
        output, written = self.core.output, self.result | self.register
        credit = Signal(range(self.LAG + 1))  # cycles for which words may still come
        m.d.sync += credit.eq(Mux(self.room, self.LAG, Mux(credit == 0, 0, credit - 1)))
        m.d.comb += Assume(~written | (credit != 0))

        slots = QUEUE_DEPTH - 1  # and one word waits at the output
        stored, write_at, read_at = (
            tap(m, f"core.queue.{name}", range(slots + 1))
            for name in ("inner_level", "produce", "consume")
        )
        m.d.comb += Assert((stored + credit <= slots) & (credit <= self.LAG))
        m.d.comb += Assert(~written | tap(m, "core.queue.w_port__en"))

        # Words are read in the order in which they were written, each for one handshake.
        end, level = read_at + stored, stored + output.valid
        m.d.comb += Assert((read_at < slots) & (write_at == Mux(end < slots, end, end - slots)))
        m.d.comb += Assert(
            level == delay(m, level + written - (output.valid & output.ready), "owed")
        )
        stalled = output.valid & ~output.ready
        m.d.comb += Assert(~delay(m, stalled, "stalled") | output.valid)
        m.d.comb += Assert(~(stalled & tap(m, "core.queue.r_port__en")))


PROOFS = [
    Proof(
        "input-stream",
        "each word that the core accepts is used once, unchanged and in order",
        InputStream,
        "connect -set receiver.input__ready 1'1",
        depth=6,
        setup="cutpoint t:$memrd_v2",
    ),
    Proof(
        "output-room",
        "under any program, the core sends one word at a time, and only soon after it saw room",
        OutputRoom,
        "connect -set core.sequencer.go 1'1",
        depth=SumStages.of(SMALL).stored + 6,
        # Counters and the queue's level take any value, which covers every size of operation.
        setup="cutpoint t:$memrd_v2 t:$add t:$lt",
    ),
    Proof(
        "output-queue",
        "under any stalls, each word sent finds a place, and leaves once and in order",
        OutputQueue,
        "connect -set core.room_1 1'1",
        depth=3,
        fault_depth=QUEUE_DEPTH,
        # The two registers that send a word take any value.
        setup="cutpoint w:core.finisher.send w:core.reading_1 %u %a %ci1:+[Q] t:$dff %i",
    ),
]
