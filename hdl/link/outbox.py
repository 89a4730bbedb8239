"""From the core's words to frames, which also tell the host how the board stands."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .framing import Symbol
from .protocol import PAYLOAD_BYTES, POSITION_BITS, STATUS_BYTES, Status
from .ring import Ring


class Outbox(wiring.Component):
    """Keeps each word until the host has it, and sends it again on request.

    A frame goes out when there are words or `news`, but `rest` clocks after the last one's start
    at the soonest, so that the host gets few long frames rather than many short ones.
    """

    input: In(stream.Signature(16))  # the core's words
    output: Out(stream.Signature(Symbol))  # frames, for the framer
    status: In(Status)  # the next header, all but its position
    news: In(1)  # send a frame even if there are no words
    delivered: In(POSITION_BITS)  # words that the host has
    rewind: In(1)  # send again from `delivered`
    full: Out(1)  # no room until the host confirms some words

    def __init__(self, size: int, rest: int) -> None:
        self._size, self._rest = size, rest
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ring = ring = Ring(16, self._size)
        self._store(m, ring)
        self._send(m, ring)
        return m

    def _store(self, m: Module, ring: Ring) -> None:
        """One word in two clocks, which gives `full` time to follow."""
        holding = Signal()
        written = ring.limit
        m.d.comb += [
            self.input.ready.eq(~holding),
            ring.write.addr.eq(written),
            ring.write.en.eq(holding & ~self.full),
        ]
        kept = (written - self.delivered)[:POSITION_BITS]
        m.d.sync += self.full.eq(kept[exact_log2(self._size) :].any())
        with m.If(~holding):
            m.d.sync += [ring.write.data.eq(self.input.payload), holding.eq(self.input.valid)]
        with m.Elif(~self.full):
            m.d.sync += [written.eq(written + 1), holding.eq(0)]

    def _send(self, m: Module, ring: Ring) -> None:
        header = Signal(Status)
        symbol = self.output.payload
        due = Signal()
        rewinding = Signal()
        rest = Signal(range(-1, self._rest + 1), init=-1)
        # Negative in the header, and PAYLOAD_BYTES at the end of a full frame.
        count = Signal(range(-STATUS_BYTES, PAYLOAD_BYTES + 1))
        m.d.comb += ring.target.eq(self.delivered)
        with m.If(~rest[-1]):
            m.d.sync += rest.eq(rest - 1)

        with m.If(self.output.valid):
            m.d.sync += self.output.valid.eq(~self.output.ready)
        with m.Else(), m.FSM():
            with m.State("idle"):
                m.d.sync += [header.eq(self.status), count.eq(-STATUS_BYTES)]
                m.d.sync += header.position.eq(ring.position)
                with m.If(rewinding):
                    m.d.comb += ring.seek.eq(1)
                    m.d.sync += rewinding.eq(0)
                with m.Elif(rest[-1] & (due | ring.output.valid)):
                    m.d.sync += [rest.eq(self._rest), due.eq(0)]
                    m.next = "frame"
            with m.State("frame"):
                word = ring.output.payload
                m.d.sync += [
                    symbol.byte.eq(Mux(count[-1], header.tag, word.word_select(count[0], 8))),
                    symbol.end.eq(0),
                    self.output.valid.eq(1),
                    header.eq(header.as_value() >> 8),
                    count.eq(count + 1),
                ]
                with m.If(~count[-1]):
                    m.d.comb += ring.output.ready.eq(count[0])
                    with m.If(count[exact_log2(PAYLOAD_BYTES)] | ~ring.output.valid):
                        m.d.sync += symbol.end.eq(1)
                        m.next = "idle"

        with m.If(self.news):
            m.d.sync += due.eq(1)
        with m.If(self.rewind):
            m.d.sync += rewinding.eq(1)
