"""The buffer of each direction."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from .protocol import POSITION_BITS


class Ring(wiring.Component):
    """A memory that is written anywhere and read in order, from `position` up to `limit`.

    Unlike a FIFO's, its writes can be abandoned and its reads repeated. One item in three clocks.
    """

    def __init__(self, width: int, depth: int) -> None:
        self._width, self._depth = width, depth
        write = memory.WritePort.Signature(addr_width=exact_log2(depth), shape=width)
        super().__init__(
            {
                "write": Out(write),  # into any place
                "limit": In(POSITION_BITS),  # the position after the last item to give
                "seek": In(1),  # go on from `target`
                "target": In(POSITION_BITS),  # a position
                "position": Out(POSITION_BITS),  # of the next item to give
                "output": Out(stream.Signature(width)),  # the items, in order
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # An item is never used in the clock of its write, so synthesis needs no bypass logic.
        m.submodules.items = items = memory.Memory(
            shape=self._width, depth=self._depth, init=[], attrs={"no_rw_check": 1}
        )
        write = items.write_port()
        read = items.read_port()
        fetched = Signal()
        m.d.comb += [write.addr.eq(self.write.addr), write.data.eq(self.write.data)]
        m.d.comb += [write.en.eq(self.write.en), read.addr.eq(self.position)]
        m.d.sync += fetched.eq(~fetched & ~self.output.valid & (self.position != self.limit))
        with m.If(fetched):
            m.d.sync += [self.output.payload.eq(read.data), self.output.valid.eq(1)]
        with m.If(self.output.valid & self.output.ready):
            m.d.sync += [self.output.valid.eq(0), self.position.eq(self.position + 1)]
        with m.If(self.seek):
            m.d.sync += [self.output.valid.eq(0), fetched.eq(0), self.position.eq(self.target)]
        return m
