"""What drives the core when there is no host: a boot ROM, and raw samples from a plain UART."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..golden_model.formats import BITS
from .arithmetic import ram
from .assembler import header
from .isa import Command


class BootRom(wiring.Component):
    """Gives its words once after each reset, one in two cycles, and then is `done`."""

    output: Out(stream.Signature(BITS))  # the boot words
    done: Out(1)  # the last has been taken

    def __init__(self, words: Sequence[int]) -> None:
        self.words = words
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.rom = rom = Memory(shape=BITS, depth=len(self.words), init=self.words)
        read, address = rom.read_port(), Signal(range(len(self.words)))
        m.d.comb += [read.addr.eq(address), self.output.payload.eq(read.data)]
        with m.If(~self.output.valid):
            m.d.sync += self.output.valid.eq(~self.done)
        with m.Elif(self.output.ready):
            m.d.sync += [self.output.valid.eq(0), address.eq(address + 1)]
            m.d.sync += self.done.eq(address == len(self.words) - 1)
        return m


class Framer(wiring.Component):
    """Turns each `words` words of bytes, low byte first, into a run of the core's first entry.

    Only whole samples are passed on. After `gap` cycles with no byte, a sample that has begun is
    forgotten and the next byte starts a new one. A sample that finds the queue full is dropped
    whole, and `overrun` then stays high. Bytes must be at least three cycles apart.
    """

    input: In(stream.Signature(8))  # bytes from the UART; always ready
    output: Out(stream.Signature(BITS))  # commands for the core
    overrun: Out(1)  # a sample has been dropped since the reset

    def __init__(self, words: int, gap: int, depth: int = 256) -> None:
        self.words, self.gap = words, gap
        self.depth = 1 << ceil_log2(max(depth, 2 * words))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.queue = queue = ram(BITS, self.depth)
        write, read = queue.write_port(), queue.read_port()
        # Whole samples lie from tail to whole, and a part of one from there to head.
        tail, whole, head = (
            Signal(range(2 * self.depth), name=n) for n in ("tail", "whole", "head")
        )

        position, low = Signal(range(2 * self.words)), Signal(8)
        silence = Signal(range(self.gap + 1))
        full, spoilt, ended = Signal(), Signal(), Signal()
        m.d.sync += [full.eq((head ^ tail) == self.depth), ended.eq(0)]
        m.d.comb += [
            self.input.ready.eq(1),
            write.addr.eq(head),
            write.data.eq(Cat(low, self.input.payload)),
        ]
        with m.If(self.input.valid):
            m.d.sync += [silence.eq(0), low.eq(self.input.payload), position.eq(position + 1)]
            with m.If(position[0] & full):
                m.d.sync += spoilt.eq(1)
            with m.Elif(position[0]):
                m.d.comb += write.en.eq(1)
                m.d.sync += head.eq(head + 1)
            with m.If(position == 2 * self.words - 1):
                m.d.sync += [position.eq(0), ended.eq(1)]
        with m.Elif(ended & ~spoilt):
            m.d.sync += whole.eq(head)
        with m.Elif(ended | (silence == self.gap)):
            m.d.sync += [head.eq(whole), position.eq(0), spoilt.eq(0)]
            m.d.sync += self.overrun.eq(self.overrun | ended)
        with m.Else():
            m.d.sync += silence.eq(silence + 1)

        index = Signal(range(self.words + 2))  # the header, the sample's words, and RUN
        opening, closing = Signal(init=1), Signal()
        command = Mux(opening, header(Command.DENSE, self.words), header(Command.RUN, 0))
        m.d.comb += read.addr.eq(tail)
        m.d.comb += self.output.payload.eq(Mux(opening | closing, command, read.data))
        with m.If(~self.output.valid):
            m.d.sync += self.output.valid.eq(~opening | (tail != whole))
        with m.Elif(self.output.ready):
            m.d.sync += [self.output.valid.eq(0), index.eq(Mux(closing, 0, index + 1))]
            m.d.sync += [opening.eq(closing), closing.eq(index == self.words)]
            with m.If(~opening & ~closing):
                m.d.sync += tail.eq(tail + 1)
        return m
