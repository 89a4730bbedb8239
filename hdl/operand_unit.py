"""Reads each token's operand and scales it for the lanes."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ..golden_model.formats import BITS, FRACTION, HALF, ONE
from ..golden_model.program import MAX_INPUTS, Space
from .arithmetic import delay, saturate
from .config import CoreConfig
from .isa import Address
from .multiplier import Multiplier
from .pipeline import (
    ADDRESSED,
    CHOSEN,
    ISSUED,
    MULTIPLIED,
    PLACED,
    READ,
    Role,
    stages,
    token_layout,
)
from .receiver import sample_layout, stored_layout


def column_noise(half: Value, column: Value) -> Value:
    """Half of the random state, with the column's number bit-reversed and XORed in."""
    return half ^ (column[::-1] << (BITS - len(column)))


class OperandUnit(wiring.Component):
    """bus = saturate(operand · b + c), rounded to nearest or at random.

    That is a whole multiply-add, a forward pass's β·x, an update's Δt·x, or a slope.
    Tokens come at ISSUED and go on at ADDRESSED; the bus follows at SCALED.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                "issued": In(token_layout(config)),  # the token at ISSUED
                "marks": In(sample_layout(config)["marks"].shape),  # of the inputs in the ring
                "address": Out(range(max(config.memory, config.input_words))),  # for both RAMs
                "memory_data": In(BITS),  # the vector memory's word, a cycle later
                "ring_data": In(stored_layout(config)),  # the input ring's, likewise
                "step": Out(1),  # step the random state
                "random": In(32),  # the xorshift32 state
                "addressed": Out(token_layout(config)),  # the token at ADDRESSED
                "bus": Out(signed(BITS)),  # its scaled operand, at SCALED
                "clipped": Out(1),  # that saturated, and it counts
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        token = stages(m, self.issued, ISSUED, ADDRESSED)
        self._read(m, token)
        self._place(m, token[CHOSEN], token[PLACED])
        m.d.comb += self.addressed.eq(token[ADDRESSED])

        value = token[CHOSEN].word
        b = Signal(BITS, reset_less=True)
        c = Signal(BITS, reset_less=True)
        with m.If(token[CHOSEN].hold_b):
            m.d.sync += b.eq(value)
        with m.If(token[CHOSEN].hold_c):
            m.d.sync += c.eq(value)
        complement = Mux(value[FRACTION:] == 0, (ONE - value[:FRACTION])[: FRACTION + 1], 0)
        m.submodules.multiplier = multiplier = Multiplier()
        m.d.comb += [
            multiplier.a.eq(value),
            multiplier.b.eq(Mux(token[CHOSEN].slope, complement, Mux(token[CHOSEN].scale, b, ONE))),
            self.step.eq(token[CHOSEN].step),
        ]

        element = token[PLACED].role == Role.ELEMENT
        column = Mux(element, 0, token[PLACED].index[: self.config.max_columns.bit_length()])
        noise = column_noise(self.random[BITS:], column)[BITS - FRACTION : BITS]
        nudge = Mux(token[PLACED].dither, noise, HALF)[:FRACTION]
        addend = delay(m, Cat(nudge, Mux(element, c, 0)).as_signed(), "addend", MULTIPLIED - PLACED)
        rounded = delay(m, (multiplier.product + addend).shift_right(FRACTION), "rounded")
        scaled, clipped = saturate(rounded, BITS)
        counted = delay(m, token[MULTIPLIED].counted, "counted", reset=True)
        m.d.comb += self.bus.eq(delay(m, scaled, "bus"))
        m.d.sync += self.clipped.eq(clipped & counted)
        return m

    def _read(self, m: Module, token: dict[int, Any]) -> None:
        """From ISSUED to CHOSEN: the operand's address, and then its value and its column."""
        place = Address(token[ISSUED].word)
        starts = Array([*(self.marks[k] for k in range(MAX_INPUTS)), 0])
        address = starts[place.space] + place.at + Mux(place.scalar, 0, token[ISSUED].index)
        m.d.comb += self.address.eq(delay(m, address[: len(self.address)], "address"))

        # Block RAMs are slow to answer, so nothing lies between them and these registers.
        remembered = delay(m, self.memory_data, "remembered")
        stored = delay(m, self.ring_data, "stored")
        in_memory = delay(m, Address(token[READ - 1].word).space == Space.MEMORY, "in_memory")
        with m.If(~token[READ].constant):
            m.d.sync += token[CHOSEN].word.eq(Mux(in_memory, remembered, stored.value))
        with m.If(token[READ].sparse):
            m.d.sync += token[CHOSEN].index.eq(stored.index)

    def _place(self, m: Module, token: Any, placed: Any) -> None:
        """At PLACED: the weight's address, and the one lane, if any, that holds the diagonal."""
        m.d.sync += placed.address.eq(token.address + token.index)
        lane_bits = exact_log2(self.config.lanes)
        lane, group = token.index[:lane_bits], token.index[lane_bits:]
        with m.If((token.role == Role.UPDATE) & token.alone):
            m.d.sync += placed.lane.eq(lane)
            with m.If((group != token.group) | (lane > token.lane)):
                m.d.sync += placed.role.eq(Role.NONE)
