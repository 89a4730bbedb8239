"""All the lanes, the orders that they share, and the tree that adds up their parts."""

from typing import Any

from amaranth import Module, Mux, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..golden_model.formats import BITS
from .arithmetic import add_tree, delay
from .config import CoreConfig
from .lane import Lane
from .operand_unit import column_noise
from .pipeline import ACCUMULATED, ADDRESSED, SCALED, WEIGHTED, WRITTEN, Role, stages, token_layout

ORDER_LEAD = 2  # an order passes a register that the lanes share, and then each lane's own


class Lanes(wiring.Component):
    """Tokens come at ADDRESSED and the bus at SCALED; `sum` follows at `SumStages.summed`."""

    def __init__(self, config: CoreConfig) -> None:
        self.config = config
        super().__init__(
            {
                "addressed": In(token_layout(config)),  # the token at ADDRESSED
                "bus": In(signed(BITS)),  # its operand, at SCALED
                "random": In(32),  # the xorshift32 state
                "sum": Out(signed(config.sum_bits)),  # of the lanes that were asked to give
                "clipped": Out(config.lanes),  # for each lane, whether a weight saturated
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, config = Module(), self.config
        token = stages(m, self.addressed, ADDRESSED, WRITTEN)

        def has(stage: int, *roles: Role) -> Any:
            return token[stage].role.matches(*roles)

        def will_have(stage: int, *roles: Role) -> Any:
            return has(stage - ORDER_LEAD, *roles)

        adding = token[WEIGHTED - ORDER_LEAD]
        orders = {
            "store_glia": will_have(SCALED, Role.GLIA),
            "glia_for_weight": will_have(SCALED, Role.UPDATE),
            "glia_for_bus": will_have(SCALED, Role.BACKWARD),
            "add": will_have(WEIGHTED, Role.FORWARD, Role.BACKWARD, Role.UPDATE),
            "add_to_sum": will_have(WEIGHTED, Role.FORWARD) & ~adding.first,
            "add_to_weight": will_have(WEIGHTED, Role.UPDATE) & ~adding.first,
            "give": will_have(ACCUMULATED, Role.DRAIN, Role.BACKWARD),
            "write": will_have(WRITTEN, Role.UPDATE),
        }
        orders = {name: delay(m, order, name) for name, order in orders.items()}

        read_address = token[ADDRESSED].address
        if config.single_port:
            # Updates come every other cycle, so a write never meets a read.
            assert (WRITTEN - 1 - ADDRESSED) % 2
            shared = Mux(orders["write"], token[WRITTEN - 1].address, token[ADDRESSED].address)
            read_address = delay(m, shared, "shared_address")

        column = token[WEIGHTED - 1].index[: config.max_columns.bit_length()]
        noise = column_noise(self.random[:BITS], column)[:BITS]
        aligned = noise.shift_left(config.weight_format.update_shift - BITS)
        nudge = delay(m, Mux(has(WEIGHTED - 1, Role.UPDATE), aligned, 0), "nudge")

        parts = []
        for number in range(config.lanes):
            m.submodules[f"lane_{number}"] = lane = Lane(config)
            last, alone = token[ADDRESSED].lane, token[ADDRESSED].alone
            m.d.comb += [getattr(lane.orders, name).eq(order) for name, order in orders.items()]
            m.d.comb += [
                lane.live.eq(Mux(alone, last == number, last >= number)),
                lane.read_address.eq(read_address),
                lane.write_address.eq(token[WRITTEN].address),
                lane.read_group.eq(token[SCALED - 1].group),
                lane.write_group.eq(token[SCALED].group),
                lane.bus.eq(self.bus),
                lane.nudge.eq(nudge),
                self.clipped[number].eq(lane.clipped),
            ]
            parts.append(lane.part)
        m.d.comb += self.sum.eq(add_tree(m, parts, "sum", config.sum_bits))
        return m
