"""The core on its own: it loads itself, and then answers raw samples on a plain UART."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .config import CoreConfig
from .core import Core
from .feeder import BootRom, Framer
from .link import uart

GAP_BYTES = 4  # a line that is idle for this long is between two samples


class StandaloneCore(wiring.Component):
    """receiver → framer → core → transmitter, once the ROM has given the core its `boot` words.

    Each sample is `words` words, and each word travels low byte first.
    The ports are named as those of `LinkedCore`.
    """

    rx: In(1, init=1)  # the UART's pin for samples; it may be asynchronous
    tx: Out(1, init=1)  # its pin for answers
    busy: Out(1)  # the core is at work
    linked: Out(1)  # the core is loaded, and no sample has been dropped

    def __init__(
        self, config: CoreConfig, boot: Sequence[int], words: int, clock_hz: int, baud: int
    ) -> None:
        self._core, self._rom = Core(config), BootRom(boot)
        self._receiver = uart.Receiver(clock_hz, baud)
        self._transmitter = uart.Transmitter(clock_hz, baud)
        # The framer counts from the end of one byte to the end of the next.
        self._framer = Framer(words, gap=round((GAP_BYTES + 0.9) * uart.BITS * clock_hz / baud))
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.receiver = receiver = self._receiver
        m.submodules.framer = framer = self._framer
        m.submodules.rom = rom = self._rom
        m.submodules.core = core = self._core
        m.submodules.transmitter = transmitter = self._transmitter
        m.d.comb += [receiver.rx.eq(self.rx), self.tx.eq(transmitter.tx)]
        wiring.connect(m, receiver.output, framer.input)

        # A register here keeps the core's `ready` away from the memories' addresses.
        free = ~core.input.valid
        m.d.comb += [rom.output.ready.eq(free), framer.output.ready.eq(free & rom.done)]
        with m.If(free):
            m.d.sync += [
                core.input.valid.eq(Mux(rom.done, framer.output.valid, rom.output.valid)),
                core.input.payload.eq(Mux(rom.done, framer.output.payload, rom.output.payload)),
            ]
        with m.Elif(core.input.ready):
            m.d.sync += core.input.valid.eq(0)

        high, sent = Signal(), Signal()
        m.d.comb += [
            transmitter.input.payload.eq(core.output.payload.data.word_select(high, 8)),
            transmitter.input.valid.eq(core.output.valid),
            core.output.ready.eq(sent),
        ]
        m.d.sync += sent.eq(0)
        with m.If(transmitter.input.valid & transmitter.input.ready):
            m.d.sync += [high.eq(~high), sent.eq(high)]

        m.d.sync += [self.busy.eq(~core.idle), self.linked.eq(rom.done & ~framer.overrun)]
        return m
