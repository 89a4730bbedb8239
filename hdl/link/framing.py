"""Frames on a stream of bytes: flags between them, escapes within them, and a checksum."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .protocol import CHECK_BYTES, CHECKSUM, ESCAPE, FLAG, FLIP


class Symbol(data.Struct):
    byte: 8
    end: 1  # no byte, but the end of the frame


class Deframer(wiring.Component):
    """Undoes the escapes. A flag clears all its state, whatever came before."""

    input: In(stream.Signature(8))  # bytes from the line; always ready
    output: Out(stream.Signature(8, always_ready=True))  # a frame's bytes, with its checksum's
    end: Out(1)  # follows a frame's last byte by at least two clocks
    intact: Out(1)  # high with `end` if the checksum was right

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        byte = self.input.payload
        escaped = Signal()
        flag = Signal()
        checksum = CHECKSUM(data_width=8).create()
        m.submodules.checksum = ResetInserter(flag)(checksum)
        m.d.comb += [
            self.input.ready.eq(1),
            checksum.data.eq(self.output.payload),
            checksum.valid.eq(self.output.valid),
        ]
        m.d.sync += [
            self.output.payload.eq(byte ^ Mux(escaped, FLIP, 0)),
            self.output.valid.eq(self.input.valid & (byte != FLAG) & (byte != ESCAPE)),
            flag.eq(self.input.valid & (byte == FLAG)),
            self.end.eq(flag),
            self.intact.eq(flag & checksum.match_detected),
        ]
        with m.If(self.input.valid):
            m.d.sync += escaped.eq(byte == ESCAPE)
        return m


class Framer(wiring.Component):
    """Sends each frame as a flag, its escaped bytes and checksum, and another flag."""

    input: In(stream.Signature(Symbol))  # a frame's bytes, and then its end
    output: Out(stream.Signature(8))  # bytes for the line

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        held = Signal(Symbol)
        holding = Signal()
        fresh = Signal()
        between = Signal()
        index = Signal(range(CHECK_BYTES))
        checksum = CHECKSUM(data_width=8).create()
        m.submodules.checksum = ResetInserter(between)(checksum)
        m.d.comb += [checksum.data.eq(held.byte), checksum.valid.eq(fresh)]
        m.d.sync += [fresh.eq(0), between.eq(0)]

        with m.If(self.output.valid):
            m.d.sync += self.output.valid.eq(~self.output.ready)
        with m.Elif(holding):
            m.d.sync += [self.output.valid.eq(1), self.output.payload.eq(held.byte), holding.eq(0)]
            with m.If(held.end):
                m.d.sync += self.output.payload.eq(FLAG)
            with m.Elif(held.byte.matches(FLAG, ESCAPE)):
                m.d.sync += self.output.payload.eq(ESCAPE)
                m.d.sync += [held.byte.eq(held.byte ^ FLIP), holding.eq(1)]

        with m.If(~holding), m.FSM():
            with m.State("start"), m.If(self.input.valid):
                m.d.sync += [held.end.eq(1), holding.eq(1), between.eq(1)]
                m.next = "body"
            with m.State("body"):
                m.d.comb += self.input.ready.eq(1)
                is_byte = self.input.valid & ~self.input.payload.end
                m.d.sync += [held.eq(self.input.payload), holding.eq(is_byte), fresh.eq(is_byte)]
                with m.If(self.input.valid & self.input.payload.end):
                    m.next = "checksum"
            with m.State("checksum"):
                m.d.sync += [held.eq(checksum.crc.word_select(index, 8)), holding.eq(1)]
                m.d.sync += index.eq(index + 1)
                with m.If(index == CHECK_BYTES - 1):
                    m.next = "finish"
            with m.State("finish"):
                m.d.sync += [held.end.eq(1), holding.eq(1)]
                m.next = "start"
        return m
