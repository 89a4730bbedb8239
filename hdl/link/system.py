"""The whole link, and the core behind it."""

from typing import Any

from amaranth import ClockDomain, ClockSignal, DomainRenamer, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from gliaflow.errors import InputError

from ..config import CoreConfig
from ..core import Core
from .framing import Framer
from .inbox import Inbox
from .outbox import Outbox
from .protocol import REST_BYTES, Status
from .uart import BITS, Receiver, Transmitter, clocks_a_bit
from .unpacker import Unpacker

BUFFER_SIZES = (512, 1024, 2048, 4096, 8192)


class Linked(wiring.Component):
    """Anything with the core's ports, behind a UART. All its outputs come from registers.

    The buffers' sizes are in bytes; the host learns the first from the board.
    """

    rx: In(1, init=1)  # the UART's pin from the host; it may be asynchronous
    tx: Out(1, init=1)  # its pin to the host
    busy: Out(1)  # the core is at work, not waiting for the host
    linked: Out(1)  # a host has opened a session

    def __init__(
        self, core: Any, clock_hz: float, baud: int, inbox: int = 1024, outbox: int = 1024
    ) -> None:
        if inbox not in BUFFER_SIZES or outbox not in BUFFER_SIZES:
            raise InputError(f"buffers are {inbox} and {outbox}; they must be in {BUFFER_SIZES}")
        self._rest = round(REST_BYTES * BITS * clocks_a_bit(clock_hz, baud))
        self._core, self._line, self._inbox, self._outbox = core, (clock_hz, baud), inbox, outbox
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = Receiver(*self._line)
        m.submodules.transmitter = transmitter = Transmitter(*self._line)
        m.submodules.inbox = inbox = Inbox(self._inbox)

        # An earlier host may have died anywhere, so a new session resets all that is downstream.
        m.domains.session = session = ClockDomain(local=True)
        restart = Signal(init=1)
        m.d.sync += restart.eq(inbox.opened)
        m.d.comb += [session.clk.eq(ClockSignal()), ResetSignal("session").eq(restart)]
        core, unpacker, framer = self._core, Unpacker(), Framer()
        outbox = Outbox(self._outbox // 2, self._rest)
        parts = {"unpacker": unpacker, "core": core, "outbox": outbox, "framer": framer}
        for name, part in parts.items():
            m.submodules[name] = DomainRenamer("session")(part)

        wiring.connect(m, receiver.output, inbox.input)
        wiring.connect(m, inbox.output, unpacker.input)
        wiring.connect(m, unpacker.output, core.input)
        wiring.connect(m, outbox.output, framer.input)
        wiring.connect(m, framer.output, transmitter.input)
        m.d.comb += [
            receiver.rx.eq(self.rx),
            self.tx.eq(transmitter.tx),
            self.linked.eq(inbox.linked),
            outbox.input.payload.eq(core.output.payload.data),
            outbox.input.valid.eq(core.output.valid),
            core.output.ready.eq(outbox.input.ready),
        ]
        m.d.sync += self.busy.eq(~core.idle & ~outbox.full)
        self._report(m, inbox, outbox, restart)
        return m

    def _report(self, m: Module, inbox: Inbox, outbox: Outbox, restart: Signal) -> None:
        """Answer each intact request, and tell the host when there is new room."""
        request = inbox.request
        echo = Signal(Status)
        with m.If(inbox.heard):
            m.d.sync += [echo.tag.eq(request.tag), echo.open.eq(request.open)]
            m.d.sync += outbox.delivered.eq(request.received)
        consuming = Signal()
        m.d.sync += consuming.eq(inbox.output.valid & inbox.output.ready)
        m.d.sync += outbox.news.eq(inbox.heard | consuming | (restart & inbox.linked))
        m.d.comb += [
            outbox.rewind.eq(inbox.heard & request.rewind & inbox.linked),
            outbox.status.eq(echo),
            outbox.status.linked.eq(inbox.linked),
            outbox.status.busy.eq(self.busy),
            outbox.status.buffer.eq(exact_log2(self._inbox)),
            outbox.status.received.eq(inbox.received),
            outbox.status.consumed.eq(inbox.consumed),
        ]


class LinkedCore(Linked):
    """What a board runs: the core behind the link."""

    def __init__(
        self, config: CoreConfig, clock_hz: float, baud: int, inbox: int = 1024, outbox: int = 1024
    ) -> None:
        super().__init__(Core(config), clock_hz, baud, inbox, outbox)
