"""From packed runs to the core's words."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from .protocol import Packing, Run


class Unpacker(wiring.Component):
    """One word in two clocks at most. `output.ready` only clears one register."""

    input: In(stream.Signature(8))  # packed runs
    output: Out(stream.Signature(16))  # the words that they stand for

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        byte, word = self.input.payload, self.output.payload
        run = Signal(Run)
        running = Signal()
        has_low = Signal()
        zeros = run.packing == Packing.ZEROS

        with m.If(self.output.valid):
            m.d.sync += self.output.valid.eq(~self.output.ready)
        with m.Elif(~running):
            m.d.comb += self.input.ready.eq(1)
            m.d.sync += [run.eq(byte), running.eq(self.input.valid)]
        with m.Else():
            m.d.comb += self.input.ready.eq(~zeros)
            with m.Switch(run.packing):
                with m.Case(Packing.ZEROS):
                    m.d.sync += word.eq(0)
                with m.Case(Packing.FINE):
                    m.d.sync += word.eq(byte << 4)
                with m.Case(Packing.COARSE):
                    m.d.sync += word.eq(byte << 8)
                with m.Case(Packing.WORDS):
                    m.d.sync += word.word_select(has_low, 8).eq(byte)
            with m.If((run.packing == Packing.WORDS) & ~has_low):
                m.d.sync += has_low.eq(self.input.valid)
            with m.Elif(zeros | self.input.valid):
                m.d.sync += [self.output.valid.eq(1), has_low.eq(0)]
                m.d.sync += [run.last.eq(run.last - 1), running.eq(run.last != 0)]
        return m
