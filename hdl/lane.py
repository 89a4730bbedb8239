"""One lane: the weights of every n-th row, their glia, a multiplier and a sum."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS
from .arithmetic import delay, ram, saturate
from .config import CoreConfig
from .multiplier import Multiplier
from .pipeline import ACCUMULATED, ADDRESSED, SCALED, WEIGHTED, WRITTEN


class Orders(data.Struct):
    """What the tokens now in the pipeline ask of the lanes, each a cycle ahead of its stage."""

    store_glia: 1  # SCALED
    glia_for_weight: 1
    glia_for_bus: 1
    add: 1  # WEIGHTED
    add_to_sum: 1
    add_to_weight: 1
    give: 1  # ACCUMULATED
    write: 1  # WRITTEN


class Lane(wiring.Component):
    """One multiply-add a cycle: sum += w·x, or w·g, or w += g·x.

    It picks the factors at SCALED and adds their product at WEIGHTED. An update's weight is
    saturated at ACCUMULATED, and stored at WRITTEN.
    """

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        groups = range(config.max_rows // config.lanes)
        super().__init__(
            {
                "live": In(1),  # at ADDRESSED: this lane takes part
                "orders": In(Orders),  # shared by all lanes
                "read_address": In(range(config.lane_words)),  # a weight's; a single port shares it
                "write_address": In(range(config.lane_words)),  # of a weight, at WRITTEN
                "read_group": In(groups),  # of the glia, a cycle before SCALED
                "write_group": In(groups),  # of the glia, at SCALED
                "bus": In(signed(BITS)),  # the operand, at SCALED
                "nudge": In(config.weight_format.update_shift),  # an update's dither, at WEIGHTED
                "part": Out(signed(config.sum_bits)),  # its sum, at ACCUMULATED; 0 unless asked for
                "clipped": Out(1),  # a weight saturated, at WRITTEN
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        form = config.weight_format
        live = {ADDRESSED: self.live}
        for stage in range(ADDRESSED + 1, WRITTEN):
            live[stage] = delay(m, live[stage - 1], f"live_at_{stage}")

        def order(name: str, stage: int) -> Signal:
            """Each lane has its own copy, which keeps these wires short."""
            return delay(m, getattr(self.orders, name) & live[stage - 1], name)

        written = Signal(signed(form.bits), reset_less=True)
        write = order("write", WRITTEN)
        weight = self._weights(m, written, write)
        glia = self._glia(m, order("store_glia", SCALED))

        m.submodules.multiplier = multiplier = Multiplier()
        m.d.comb += multiplier.a.eq(Mux(order("glia_for_weight", SCALED), glia, weight))
        m.d.comb += multiplier.b.eq(Mux(order("glia_for_bus", SCALED), glia, self.bus))

        total = Signal(signed(max(config.sum_bits, 2 * BITS + 1)), reset_less=True)
        old = Mux(
            order("add_to_weight", WEIGHTED), delay(m, weight, "weight", WEIGHTED - SCALED), 0
        )
        start = Mux(order("add_to_sum", WEIGHTED), total, Cat(self.nudge, old).as_signed())
        with m.If(order("add", WEIGHTED)):
            m.d.sync += total.eq(start + multiplier.product)

        m.d.comb += self.part.eq(Mux(order("give", ACCUMULATED), total, 0))
        kept, clipped = saturate(total[form.update_shift : 2 * BITS + 1], form.bits)
        m.d.sync += written.eq(kept)
        m.d.comb += self.clipped.eq(delay(m, clipped, "clipped") & write)
        return m

    def _weights(self, m: Module, written: Signal, write: Signal) -> Signal:
        """The weight at SCALED. A single-port RAM is quick, so it gets its address a cycle late."""
        config = self.config
        style = {"ram_style": "huge"} if config.single_port else {}
        m.submodules.weights = weights = ram(written.shape(), config.lane_words, **style)
        writer, reader = weights.write_port(), weights.read_port()
        m.d.comb += [writer.data.eq(written), writer.en.eq(write)]
        m.d.comb += [writer.addr.eq(self.write_address), reader.addr.eq(self.read_address)]
        if config.single_port:
            m.d.comb += [writer.addr.eq(self.read_address), reader.en.eq(~write)]
            return reader.data
        return delay(m, reader.data, "read")

    def _glia(self, m: Module, store: Signal) -> Signal:
        m.submodules.glia = glia = ram(signed(BITS), self.config.max_rows // self.config.lanes)
        writer, reader = glia.write_port(), glia.read_port()
        m.d.comb += [
            writer.addr.eq(self.write_group),
            writer.data.eq(self.bus),
            writer.en.eq(store),
        ]
        m.d.comb += reader.addr.eq(self.read_group)
        return reader.data
