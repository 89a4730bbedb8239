"""The one unit that turns sums into results: rounding, the factor a, and the function."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS, FRACTION, HALF, SIGMOID_BITS, SIGMOID_TABLE
from ..golden_model.program import Function, Space
from .arithmetic import delay, saturate
from .config import CoreConfig
from .isa import Instruction
from .multiplier import Multiplier
from .pipeline import ACTIVATION_LATENCY, ADDRESSED, READING, SCALED, Role, SumStages, token_layout


class Finisher(wiring.Component):
    """One result a cycle, at `SumStages.stored`; a multiply-add's comes at ELEMENT_STORED.

    Only one operation's results are ever in flight, so its settings are held, not carried.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config, self._stages = config, SumStages.of(config)
        super().__init__(
            {
                "instruction": In(Instruction),  # the sequencer's, read just after `new_results`
                "new_results": In(1),  # an operation that has results starts
                "addressed": In(token_layout(config)),  # the token at ADDRESSED
                "bus": In(signed(BITS)),  # at SCALED: a sum's factor a, or a multiply-add's value
                "sum": In(signed(config.sum_bits)),  # from the lanes, at `summed`
                "result": Out(BITS),  # f(value)
                "address": Out(range(config.memory)),  # the result's place in vector memory
                "store": Out(1),  # write it there
                "send": Out(1),  # give it to the output queue
                "last": Out(1),  # it ends its vector
                "clipped": Out(1),  # a result saturated, and that counts
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, token = Module(), self.addressed
        function = Signal(2)
        stores = Signal()
        sends = Signal()
        with m.If(self.store):
            m.d.sync += self.address.eq(self.address + 1)
        # An operation starts while the last results of the one before are still here.
        with m.If(delay(m, self.new_results, "new_results", READING + 1)):
            out, flags = self.instruction.out, self.instruction.flags
            m.d.sync += [function.eq(flags.function), sends.eq(flags.send)]
            m.d.sync += [stores.eq(out.space == Space.MEMORY), self.address.eq(out.at)]

        # A sum and an element meet here, one stage after their values were known.
        wait = self._stages.factored - ADDRESSED
        product, clipped = self._weigh(m)
        complete = delay(m, token.completes, "completes", wait, reset=True)
        element = delay(m, token.role == Role.ELEMENT, "element", SCALED - ADDRESSED, reset=True)
        early_last = delay(m, token.last, "element_last", SCALED - ADDRESSED)
        late_last = delay(m, early_last, "sum_last", wait - (SCALED - ADDRESSED))
        value = delay(m, Mux(element, self.bus, product), "value")
        m.d.sync += self.clipped.eq(complete & clipped & (function == Function.IDENTITY))

        m.submodules.sigmoid = table = Memory(
            shape=FRACTION, depth=len(SIGMOID_TABLE), init=SIGMOID_TABLE.tolist()
        )
        sigmoid = table.read_port()
        m.d.comb += sigmoid.addr.eq(Cat(value[-SIGMOID_BITS:-1], ~value[-1]))
        stepped = (~value[-1] & value.any()) << FRACTION
        plain = delay(m, Mux(function == Function.STEP, stepped, value), "plain")
        result = Mux(function == Function.SIGMOID, sigmoid.data, plain)

        valid = delay(m, element | complete, "valid", ACTIVATION_LATENCY - 1, reset=True)
        m.d.sync += [self.store.eq(valid & stores), self.send.eq(valid & sends)]
        m.d.comb += self.result.eq(delay(m, result[:BITS], "result"))
        last = Mux(element, early_last, late_last)
        m.d.comb += self.last.eq(delay(m, last, "last", ACTIVATION_LATENCY))
        return m

    def _weigh(self, m: Module) -> tuple[Any, Any]:
        """a · sum, and whether either step clipped, at `SumStages.factored`."""
        at, fraction = self._stages, self.config.weight_format.fraction
        first = delay(m, self.addressed.first, "first", at.summed - ADDRESSED)
        total = Signal.like(self.sum, name="total", reset_less=True)
        # Only a backward pass adds up several row groups here; they come back to back or as 0.
        m.d.sync += total.eq(Mux(first, 1 << (fraction - 1), total) + self.sum)
        dendrite, early = saturate(total[fraction:], BITS)

        m.submodules.multiplier = multiplier = Multiplier()
        m.d.comb += multiplier.a.eq(delay(m, dendrite, "dendrite"))
        m.d.comb += multiplier.b.eq(delay(m, self.bus, "factor", at.narrowed - SCALED))
        rounded = delay(m, (multiplier.product + HALF).shift_right(FRACTION), "rounded")
        product, late = saturate(rounded, BITS)
        return product, delay(m, early, "early", at.factored - at.totalled) | late
