"""The core: a vector machine that runs the golden model's programs, bit for bit."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS
from .arithmetic import add_tree, delay, ram
from .config import CoreConfig
from .finisher import Finisher
from .isa import describe
from .lanes import Lanes
from .operand_unit import OperandUnit
from .pipeline import SumStages
from .receiver import Receiver
from .sequencer import Sequencer

QUEUE_DEPTH = 64
ROOM_LAG = 5  # the registers from the queue's level to an issued token and back, and one to spare


class Reply(data.Struct):
    data: BITS
    last: 1  # of a vector or a register


def xorshift32(state: Value) -> Value:
    state = (state ^ (state << 13))[:32]
    state ^= state >> 17
    return (state ^ (state << 5))[:32]


class Core(wiring.Component):
    """receiver → sequencer → operand unit → lanes → finisher → queue.

    `isa` defines the commands. Either stream may stall at any time. A reset drops the work in
    flight; the memories keep their contents.
    """

    input: In(stream.Signature(BITS))  # commands, with their samples and code
    output: Out(stream.Signature(Reply))  # the vectors and registers that they send
    idle: Out(1)  # every word taken has had its effect

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        m.submodules.receiver = receiver = Receiver(config)
        m.submodules.sequencer = sequencer = Sequencer(config)
        m.submodules.scaler = operands = OperandUnit(config)  # a new name moves the placement
        m.submodules.lanes = lanes = Lanes(config)
        m.submodules.finisher = finisher = Finisher(config)
        m.submodules.vectors = vectors = ram(BITS, config.memory)
        m.submodules.queue = queue = SyncFIFOBuffered(
            width=Reply.as_shape().size, depth=QUEUE_DEPTH
        )
        store, fetch = vectors.write_port(), vectors.read_port()

        # The pipeline cannot stall, so the queue keeps room for all that may be in it.
        in_flight = SumStages.of(config).stored + ROOM_LAG
        room = delay(m, queue.level < QUEUE_DEPTH - in_flight, "room", reset=True)
        random = Signal(32, init=1)
        clips = Signal(32)

        wiring.connect(m, wiring.flipped(self.input), receiver.input)
        wiring.connect(m, receiver.sample, sequencer.sample)
        m.d.comb += [
            receiver.ring_address.eq(operands.address),
            receiver.reading.eq(sequencer.busy),
            receiver.reading_from.eq(sequencer.marks[0]),
            receiver.quiet.eq(sequencer.quiet),
            receiver.room.eq(room),
            sequencer.code_address.eq(receiver.code_address),
            sequencer.code.eq(receiver.word),
            sequencer.write_code.eq(receiver.write_code),
            sequencer.room.eq(room),
            operands.issued.eq(sequencer.token),
            operands.marks.eq(sequencer.marks),
            operands.memory_data.eq(fetch.data),
            operands.ring_data.eq(receiver.ring_data),
            operands.random.eq(random),
            lanes.addressed.eq(operands.addressed),
            lanes.bus.eq(operands.bus),
            lanes.random.eq(random),
            finisher.instruction.eq(sequencer.instruction),
            finisher.new_results.eq(sequencer.new_results),
            finisher.addressed.eq(operands.addressed),
            finisher.bus.eq(operands.bus),
            finisher.sum.eq(lanes.sum),
            fetch.addr.eq(operands.address),
            store.addr.eq(finisher.address),
            store.data.eq(finisher.result),
            store.en.eq(finisher.store),
        ]

        clipped = [*lanes.clipped, operands.clipped, finisher.clipped]
        m.d.sync += clips.eq(clips + add_tree(m, clipped, "clipped", len(clipped).bit_length()))
        with m.If(receiver.write_seed):
            m.d.sync += [random.eq(Cat(random[BITS:], receiver.word)), clips.eq(0)]
        with m.Elif(operands.step):
            m.d.sync += random.eq(xorshift32(random))

        halves = [word.word_select(half, BITS) for word in (random, clips) for half in range(2)]
        register = delay(m, Array([*halves, *describe(config)])[receiver.register], "register")
        reading = delay(m, receiver.read_register, "reading", reset=True)
        m.d.comb += [
            queue.w_data.eq(Cat(Mux(reading, register, finisher.result), reading | finisher.last)),
            queue.w_en.eq(reading | finisher.send),
            self.output.payload.eq(queue.r_data),
            self.output.valid.eq(queue.r_rdy),
            queue.r_en.eq(self.output.ready),
            self.idle.eq(receiver.idle & sequencer.quiet & ~sequencer.busy),
        ]
        return m
