"""An 8N1 UART for any clock of at least three times the baud rate."""

from itertools import pairwise
from typing import Any

from amaranth import Array, Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from gliaflow.errors import InputError

BITS = 10  # start, eight of data, stop
SLOWEST = 300


def clocks_a_bit(clock_hz: float, baud: int) -> float:
    if not SLOWEST <= baud <= clock_hz / 3:
        raise InputError(
            f"baud is {baud:,}; at {clock_hz / 1e6:g} MHz it must be from {SLOWEST} "
            f"to {int(clock_hz / 3):,}"
        )
    return clock_hz / baud


class _Timer(wiring.Component):
    """Ticks at the given times after `start`. Each is rounded alone, so errors do not add up."""

    start: In(1)  # begin, if at rest or on the last tick
    stop: In(1)  # with a tick: make it the last
    running: Out(1)  # it has started, and has ticks to come
    tick: Out(1)  # one of the times has come
    first: Out(1)  # the next tick is the first
    last: Out(1)  # the next tick is the last

    def __init__(self, times: list[float]) -> None:
        self._waits = [round(b) - round(a) - 2 for a, b in pairwise([0, *times])]
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        first_wait, *waits = self._waits
        left = Signal(range(-1, max(self._waits) + 2))  # its sign is the tick: no comparator
        index = Signal(range(len(self._waits)))
        m.d.comb += self.tick.eq(left[-1] & self.running)
        m.d.sync += left.eq(left - 1)
        with m.If(~self.running | (self.tick & self.last)):
            m.d.sync += [self.running.eq(self.start), left.eq(first_wait), index.eq(0)]
            m.d.sync += [self.first.eq(1), self.last.eq(0)]
        with m.Elif(self.tick):
            m.d.sync += [self.running.eq(~self.stop), left.eq(Array(waits)[index])]
            m.d.sync += [index.eq(index + 1), self.first.eq(0)]
            m.d.sync += self.last.eq(index == len(waits) - 1)
        return m


class Receiver(wiring.Component):
    """Bytes from the `rx` pin, which may be asynchronous.

    A byte waits in `output` until it is taken or the next one replaces it. A glitch, or a byte with
    no stop bit, gives nothing.
    """

    rx: In(1, init=1)  # the pin, high at rest
    output: Out(stream.Signature(8))  # each whole byte

    def __init__(self, clock_hz: float, baud: int) -> None:
        self._period = clocks_a_bit(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = Signal(init=1)
        before = Signal(init=1)
        bits = Signal(8)
        m.submodules.synchroniser = FFSynchronizer(self.rx, level, init=1)
        # On average, an edge is seen half a clock after it happened.
        middles = [(bit + 0.5) * self._period - 0.5 for bit in range(BITS)]
        m.submodules.timer = timer = _Timer(middles)
        m.d.sync += before.eq(level)
        m.d.comb += [timer.start.eq(before & ~level), timer.stop.eq(timer.first & level)]
        with m.If(self.output.ready):
            m.d.sync += self.output.valid.eq(0)
        with m.If(timer.tick):
            m.d.sync += bits.eq(Cat(bits[1:], level))
            with m.If(timer.last & level):
                m.d.sync += [self.output.payload.eq(bits), self.output.valid.eq(1)]
        return m


class Transmitter(wiring.Component):
    """Bytes to the `tx` pin, with no gap between them. `tx` comes straight from a register."""

    input: In(stream.Signature(8))  # bytes to send
    tx: Out(1, init=1)  # the pin, high at rest

    def __init__(self, clock_hz: float, baud: int) -> None:
        self._period = clocks_a_bit(clock_hz, baud)
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        bits = Signal(8)
        m.submodules.timer = timer = _Timer([(bit + 1) * self._period for bit in range(BITS)])
        m.d.comb += timer.start.eq(self.input.valid)
        m.d.comb += self.input.ready.eq(~timer.running | (timer.tick & timer.last))
        with m.If(self.input.ready):
            m.d.sync += [self.tx.eq(~self.input.valid), bits.eq(self.input.payload)]
        with m.Elif(timer.tick):
            m.d.sync += Cat(self.tx, bits).eq(Cat(bits, 1))
        return m
