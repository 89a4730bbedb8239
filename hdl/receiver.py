"""The core's input: decodes commands, and stores the next sample while the last is in work."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..golden_model.formats import BITS
from ..golden_model.program import MAX_INPUTS
from .arithmetic import delay, ram
from .config import CoreConfig
from .isa import DESCRIPTION_REGISTERS, INSTRUCTION_WORDS, Command, Header
from .pipeline import READING


def stored_layout(config: CoreConfig) -> data.StructLayout:
    return data.StructLayout({"value": BITS, "index": range(config.max_columns)})


def sample_layout(config: CoreConfig) -> data.StructLayout:
    """Input k lies between marks k and k + 1 of the ring. A mark's top bit counts the laps."""
    marks = data.ArrayLayout(exact_log2(config.input_words) + 1, MAX_INPUTS + 1)
    return data.StructLayout({"marks": marks, "instruction": range(config.instructions)})


class Receiver(wiring.Component):
    """Takes one word a cycle while the ring has room, and one cycle more for each sample.

    Samples go into a ring of (value, index), without the zeros of a SPARSE vector. The other
    commands wait until the core is `quiet`, so that they take effect in the order sent.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                "input": In(stream.Signature(BITS)),  # the core's commands
                "sample": Out(stream.Signature(sample_layout(config))),  # a whole one, to be run
                "ring_address": In(range(config.input_words)),  # of a stored input
                "ring_data": Out(stored_layout(config)),  # its value and column, a cycle later
                "reading": In(1),  # a sample is in work,
                "reading_from": In(exact_log2(config.input_words) + 1),  # from this mark on
                "quiet": In(1),  # nothing is left in the pipeline
                "room": In(1),  # the output queue has room for a reply
                "word": Out(BITS),  # the input word that is being used
                "code_address": Out(range(config.instructions * INSTRUCTION_WORDS)),  # its place
                "write_code": Out(1),  # store `word` there
                "write_seed": Out(1),  # shift `word` into the random state
                "register": Out(range(DESCRIPTION_REGISTERS.stop)),  # READ's argument
                "read_register": Out(1),  # send that register
                "idle": Out(1),  # it is between commands, and holds no word
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        m.submodules.ring = ring = ram(stored_layout(config), config.input_words)
        write, read = ring.write_port(), ring.read_port()
        m.d.comb += [read.addr.eq(self.ring_address), self.ring_data.eq(read.data)]

        held = Signal()
        taken = Signal()
        zero = Signal()
        m.d.comb += self.input.ready.eq(~held | taken)
        with m.If(self.input.ready):
            m.d.sync += [held.eq(self.input.valid), self.word.eq(self.input.payload)]
            m.d.sync += zero.eq(self.input.payload == 0)
        header = Header(self.word)

        argument = Signal.like(header.argument)
        index = Signal(range(max(config.max_columns, INSTRUCTION_WORDS)))
        sparse = Signal()
        opened = Signal(range(MAX_INPUTS + 1))
        *marks, head = self.sample.payload.marks
        for number, mark in enumerate(marks):
            with m.If(opened <= number):
                m.d.sync += mark.eq(head)

        # A sample's last token reads its operand after the sequencer is done with the sample.
        tail = Signal.like(head)
        with m.If(self.reading | delay(m, self.reading, "reading", READING, reset=True)):
            m.d.sync += tail.eq(self.reading_from)
        with m.Else():
            m.d.sync += tail.eq(marks[0])
        full = (head ^ tail) == config.input_words

        m.d.comb += [
            write.addr.eq(head),
            write.data.value.eq(self.word),
            write.data.index.eq(index),
            self.sample.payload.instruction.eq(argument),
            self.code_address.eq(Cat(index[: exact_log2(INSTRUCTION_WORDS)], argument)),
            self.register.eq(argument),
        ]
        with m.If(taken):
            m.d.sync += index.eq(index + 1)

        with m.FSM():
            with m.State("HEADER"):
                m.d.comb += [taken.eq(held), self.idle.eq(~held)]
                m.d.sync += [argument.eq(header.argument), index.eq(0)]
                m.d.sync += sparse.eq(header.command == Command.SPARSE)
                with m.If(held), m.Switch(header.command):
                    with m.Case(Command.DENSE, Command.SPARSE):
                        m.d.sync += opened.eq(opened + 1)
                        m.next = "VALUES"
                    for command in Command.RUN, Command.CODE, Command.SEED, Command.READ:
                        with m.Case(command):
                            m.next = command.name
            with m.State("VALUES"), m.If(held & ~full):
                m.d.comb += [taken.eq(1), write.en.eq(1)]
                m.d.sync += argument.eq(argument - 1)
                with m.If(~(sparse & zero)):
                    m.d.sync += head.eq(head + 1)
                with m.If(argument == 1):
                    m.next = "HEADER"
            with m.State("RUN"):
                m.d.comb += self.sample.valid.eq(1)
                with m.If(self.sample.ready):
                    m.d.sync += opened.eq(0)
                    m.next = "HEADER"
            for state, strobe, words in (
                ("CODE", self.write_code, INSTRUCTION_WORDS),
                ("SEED", self.write_seed, 2),
            ):
                with m.State(state), m.If(held & self.quiet):
                    m.d.comb += [taken.eq(1), strobe.eq(1)]
                    with m.If(index[: exact_log2(words)].all()):
                        m.next = "HEADER"
            with m.State("READ"), m.If(self.quiet & self.room):
                m.d.comb += self.read_register.eq(1)
                m.next = "HEADER"
        return m
