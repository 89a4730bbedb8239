"""Nothing wraps. The core's own blocks are compared with arithmetic that is too wide to overflow.

Multipliers and memories are cut out: each gives any value that it could, in every cycle.
"""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from amaranth import Fragment, Module, Mux, Signal, Value, signed
from amaranth.hdl import Assert, Assume
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from ...golden_model.formats import BITS, FRACTION, HALF, Format
from ...hdl import finisher, lane, operand_unit
from ...hdl.arithmetic import delay, saturate
from ...hdl.config import CoreConfig
from ...hdl.pipeline import ADDRESSED, SumStages
from .runner import Proof, free_inputs, tap

LARGEST = CoreConfig(lane_words=16, input_words=4096, max_columns=4096, max_rows=4096)
_CUT = "cutpoint t:$memrd_v2 t:$mul"


def _clamp(value: Value, bits: int) -> Value:
    top = (1 << (bits - 1)) - 1
    return Mux(value > top, top, Mux(value < ~top, ~top, value))


def _wrap(value: Value, bits: int) -> tuple[Value, Value]:
    return value[:bits].as_signed(), saturate(value, bits)[1]


def _product(m: Module, block: str, bits: int = BITS) -> Value:
    """Any product of a signal and a number of so many bits."""
    product, most = tap(m, f"{block}.multiplier.product", signed(2 * BITS)), 1 << (BITS + bits - 2)
    m.d.comb += Assume((product <= most) & (product >= -most))
    return product


class Saturation(wiring.Component):
    value: In(signed(48))

    def __init__(self, narrow: Any = saturate) -> None:
        self._narrow = narrow
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for bits in range(8, BITS + 1):
            for width in bits + 1, 21, 33, len(self.value):
                value = self.value[:width].as_signed()
                kept, clipped = self._narrow(value, bits)
                m.d.comb += Assert((kept == _clamp(value, bits)) & (clipped == (kept != value)))
        return m


class Rounding(wiring.Component):
    """The four places where the core narrows a number."""

    def __init__(self, narrow: Any = saturate) -> None:
        self._narrow = narrow
        super().__init__({})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for form in Format(16, 12), Format(8, 4), Format(12, 10):
            config, tag = replace(LARGEST, weight_format=form), f"_{form.bits}"
            blocks = operand_unit.OperandUnit(config), lane.Lane(config), finisher.Finisher(config)
            with ExitStack() as stack:
                for module, block in zip((operand_unit, lane, finisher), blocks, strict=True):
                    stack.enter_context(patch.object(module, "saturate", self._narrow))
                    m.submodules[type(block).__name__.lower() + tag] = Fragment.get(block, None)
                    free_inputs(m, block)
            self._operand(m, f"operandunit{tag}", blocks[0])
            self._lane(m, f"lane{tag}", blocks[1])
            self._finisher(m, f"finisher{tag}", config)
        return m

    def _operand(self, m: Module, name: str, block: Any) -> None:
        exact = _product(m, name) + tap(m, f"{name}.addend_1", signed(BITS + FRACTION))
        m.d.comb += Assert(block.bus == delay(m, _clamp(exact >> FRACTION, BITS), name, 2))

    def _lane(self, m: Module, name: str, block: Any) -> None:
        form = block.config.weight_format
        old = tap(m, f"{name}.weight_2", signed(form.bits))
        exact = (old << form.update_shift) + block.nudge + _product(m, name)
        updates = tap(m, f"{name}.add_1") & tap(m, f"{name}.add_to_weight_1")
        updates &= ~tap(m, f"{name}.add_to_sum_1")
        expected = delay(m, _clamp(exact >> form.update_shift, form.bits), name, 2)
        with m.If(delay(m, updates, f"{name}_updates", 2)):
            m.d.comb += Assert(tap(m, f"{name}.written", signed(form.bits)) == expected)

    def _finisher(self, m: Module, name: str, config: CoreConfig) -> None:
        total = tap(m, f"{name}.total", signed(config.sum_bits))
        dendrite = delay(m, _clamp(total >> config.weight_format.fraction, BITS), name)
        m.d.comb += Assert(tap(m, f"{name}.dendrite_1", signed(BITS)) == dendrite)
        result = delay(m, _clamp((_product(m, name) + HALF) >> FRACTION, BITS), f"{name}_out", 2)
        with m.If(~delay(m, tap(m, f"{name}.element_2"), f"{name}_element")):
            m.d.comb += Assert(tap(m, f"{name}.value_1", signed(BITS)) == result)


class _OneBitShort(CoreConfig):
    @property
    def sum_bits(self) -> int:
        return super().sum_bits - 1


class Sums(wiring.Component):
    """A lane adds one product a cycle; the finisher adds sums of `terms` products."""

    terms: In(13)

    def __init__(self, *configs: CoreConfig) -> None:
        self._configs = configs
        super().__init__()

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for number, config in enumerate(self._configs):
            self._lane(m, f"lane_{number}", config)
            self._finisher(m, f"finisher_{number}", config)
        return m

    def _lane(self, m: Module, name: str, config: CoreConfig) -> None:
        m.submodules[name] = block = lane.Lane(config)
        free_inputs(m, block)
        product, goes_on = (
            _product(m, name, config.weight_format.bits),
            tap(m, f"{name}.add_to_sum_1"),
        )
        exact, count, forward = Signal(signed(64)), Signal(16), Signal(init=1)
        with m.If(tap(m, f"{name}.add_1")):
            m.d.sync += exact.eq(Mux(goes_on, exact, 0) + product)
            m.d.sync += count.eq(Mux(goes_on, count, 0) + 1)
            with m.If(~goes_on):  # an update starts from its weight and its dither instead
                m.d.sync += forward.eq((block.nudge == 0) & ~tap(m, f"{name}.add_to_weight_1"))
        total = tap(m, f"{name}.total", signed(max(config.sum_bits, 2 * BITS + 1)))
        with m.If(forward):
            self._check(m, config, total, exact, count)
            m.d.comb += Assert(~tap(m, f"{name}.give_1") | (block.part == exact))

    def _finisher(self, m: Module, name: str, config: CoreConfig) -> None:
        m.submodules[name] = block = finisher.Finisher(config)
        free_inputs(m, block)
        half = 1 << (config.weight_format.fraction - 1)
        first = tap(m, f"{name}.first_{SumStages.of(config).summed - ADDRESSED}")
        exact, count = Signal(signed(64), init=-half), Signal(16)
        m.d.comb += Assume(_within(config, block.sum, self.terms))
        m.d.sync += exact.eq(Mux(first, 0, exact) + block.sum)
        m.d.sync += count.eq(Mux(first, 0, count) + self.terms)
        begun = Signal()
        m.d.sync += begun.eq(begun | first)
        with m.If(begun):
            self._check(m, config, tap(m, f"{name}.total", block.sum.shape()) - half, exact, count)

    def _check(self, m: Module, config: CoreConfig, total: Any, exact: Any, count: Any) -> None:
        m.d.comb += Assume(count <= max(config.max_columns, config.max_rows) + 1)
        m.d.comb += Assert(_within(config, exact, count) & (total == exact))


def _within(config: CoreConfig, value: Value, products: Value) -> Value:
    most = products.shift_left(BITS + config.weight_format.bits - 2)
    return (value <= most) & (value >= -most)


PROOFS = [
    Proof(
        "saturation",
        "`saturate` gives the nearest value that fits, and says when it clipped",
        Saturation,
        partial(Saturation, _wrap),
        depth=1,
    ),
    Proof(
        "rounding",
        "scaled operands, updated weights, dendrites and results are rounded and never wrap",
        Rounding,
        partial(Rounding, _wrap),
        depth=4,
        setup=_CUT,
    ),
    Proof(
        "sums",
        "the accumulators hold the exact sum of 4,097 products, the most that any core allows",
        partial(Sums, LARGEST, replace(LARGEST, weight_format=Format(8, 5))),
        partial(Sums, _OneBitShort(lane_words=16, max_columns=4, max_rows=4)),
        depth=2,
        fault_depth=10,
        setup=_CUT,
    ),
]
