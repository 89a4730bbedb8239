"""The one multiplier that every part of the core uses."""

from typing import Any

from amaranth import Module, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS
from .arithmetic import delay


class Multiplier(wiring.Component):
    """product = a·b, LATENCY cycles later: the inputs and the product are each registered.

    A platform with a `multiplier(a, b, product)` method supplies its own DSP block, which must
    have the same latency.
    """

    LATENCY = 2

    a: In(signed(BITS))  # a new pair of factors in every cycle
    b: In(signed(BITS))  # the second of them
    product: Out(signed(2 * BITS))  # exact

    def elaborate(self, platform: Any) -> Any:
        if hasattr(platform, "multiplier"):
            return platform.multiplier(self.a, self.b, self.product)
        m = Module()
        product = delay(m, self.a, "a") * delay(m, self.b, "b")
        m.d.comb += self.product.eq(delay(m, product, "p", self.LATENCY - 1))
        return m
