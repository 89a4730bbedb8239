"""From the host's frames to a stream that holds each of its bytes exactly once."""

from typing import Any

from amaranth import Cat, Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .framing import Deframer
from .protocol import CHECK_BYTES, POSITION_BITS, REQUEST_BYTES, Request
from .ring import Ring


class Inbox(wiring.Component):
    """Writes every frame into free space, and keeps it if it is intact, in order and fits."""

    input: In(stream.Signature(8))  # from the line: a byte in every second clock at most
    output: Out(stream.Signature(8))  # the payloads that were kept
    heard: Out(1)  # pulses after each intact frame, kept or not
    request: Out(Request)  # that frame's header
    opened: Out(1)  # pulses with `heard` when a session starts
    linked: Out(1)  # a session has started since the reset
    received: Out(POSITION_BITS)  # bytes kept in this session
    consumed: Out(POSITION_BITS)  # those that have left by `output`

    def __init__(self, size: int) -> None:
        self._size = size
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.deframer = deframer = Deframer()
        ring = Ring(8, self._size)
        m.submodules.ring = ResetInserter(self.opened)(ring)
        wiring.connect(m, wiring.flipped(self.input), deframer.input)
        wiring.connect(m, ring.output, wiring.flipped(self.output))

        byte, header = deframer.output, self.request.as_value()
        seen = Signal(REQUEST_BYTES + CHECK_BYTES)  # a one for each byte of the frame so far
        in_body, long_enough = seen[REQUEST_BYTES - 1], seen[-1]
        written = Signal(POSITION_BITS)
        full = Signal()
        overflowed = Signal()
        in_order = Signal()
        m.d.comb += [
            ring.write.addr.eq(written),
            ring.write.data.eq(byte.payload),
            ring.write.en.eq(byte.valid & in_body & ~full),
            ring.limit.eq(self.received),
            self.consumed.eq(ring.position),
        ]
        m.d.sync += [
            full.eq((written ^ self.consumed)[: exact_log2(self._size) + 1] == self._size),
            in_order.eq(self.linked & (self.request.position == self.received)),
        ]
        with m.If(~in_body):
            m.d.sync += [written.eq(self.received), overflowed.eq(0)]
        with m.If(byte.valid):
            m.d.sync += seen.eq(Cat(1, seen))
            with m.If(~in_body):
                m.d.sync += header.eq(Cat(header[8:], byte.payload))
            with m.Elif(full):
                m.d.sync += overflowed.eq(1)
            with m.Else():
                m.d.sync += written.eq(written + 1)
        with m.If(deframer.end):
            m.d.sync += seen.eq(0)

        heard = deframer.intact & long_enough
        m.d.sync += [self.heard.eq(heard), self.opened.eq(heard & self.request.open)]
        with m.If(heard & in_order & ~overflowed):
            m.d.sync += self.received.eq(written - CHECK_BYTES)
        with m.If(self.opened):
            m.d.sync += [self.received.eq(0), self.linked.eq(1)]
        return m
