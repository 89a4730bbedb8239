"""The pipeline's stages, and the tokens that flow down it: one a cycle, and none ever stalls.

A stage counts the cycles since the token left the sequencer. docs/core.md has them as a table.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from amaranth import Module, ResetSignal, Signal
from amaranth.lib import data

from ..golden_model.formats import BITS
from .arithmetic import tree_depth
from .config import CoreConfig
from .multiplier import Multiplier

RAM_LATENCY = 2  # a block RAM answers late in its cycle, so a register follows it at once

# In the operand unit.
ISSUED = 0
READING = ISSUED + 1  # the operand's address is at the RAMs
READ = READING + RAM_LATENCY  # their words are in registers
CHOSEN = READ + 1  # the operand is in the token, and enters the multiplier
PLACED = CHOSEN + 1  # the weight's address and the dither are known
MULTIPLIED = CHOSEN + Multiplier.LATENCY
ROUNDED = MULTIPLIED + 1
SCALED = ROUNDED + 1  # the saturated operand is on the bus, and enters the lanes' multipliers

# In the lanes.
ADDRESSED = SCALED - RAM_LATENCY  # the token enters, in time for its weight to meet the bus
WEIGHTED = SCALED + Multiplier.LATENCY  # the product is ready to be added
ACCUMULATED = WEIGHTED + 1
WRITTEN = ACCUMULATED + 1  # an update's saturated weight goes back to memory

# In the finisher. A multiply-add's result skips the lanes, and joins at SCALED.
ACTIVATION_LATENCY = 1 + RAM_LATENCY  # a register, and then the sigmoid table
ELEMENT_STORED = SCALED + ACTIVATION_LATENCY


@dataclass(frozen=True)
class SumStages:
    """A sum's stages in the finisher, which come later with more lanes."""

    summed: int  # the lanes' sum leaves the adder tree
    totalled: int  # it is added to those of the earlier row groups
    narrowed: int  # the saturated total enters the multiplier, with the factor a
    factored: int  # their product is rounded
    stored: int

    @classmethod
    def of(cls, config: CoreConfig) -> Self:
        summed = ACCUMULATED + tree_depth(config.lanes)
        totalled = summed + 1
        narrowed = totalled + 1
        factored = narrowed + Multiplier.LATENCY + 1
        return cls(summed, totalled, narrowed, factored, factored + ACTIVATION_LATENCY)


class Role(IntEnum):
    NONE = 0
    ELEMENT = 1  # a multiply-add's result, which skips the lanes
    GLIA = 2  # one lane keeps the operand as a row's g
    FORWARD = 3  # each lane adds w·x to its sum
    DRAIN = 4  # one lane gives up its sum
    BACKWARD = 5  # each lane gives w·g
    UPDATE = 6  # each lane adds g·x to its weight


def token_layout(config: CoreConfig) -> data.StructLayout:
    return data.StructLayout(
        {
            "role": Role,
            # The operand.
            "word": BITS,  # its `Address`, or its value if `constant`; the value from CHOSEN
            "constant": 1,
            "sparse": 1,
            "index": range(max(config.memory, config.max_rows, config.max_columns + 1)),
            # What the operand unit does with it.
            "hold_b": 1,
            "hold_c": 1,
            "scale": 1,  # multiply by the held b
            "slope": 1,
            "step": 1,  # step the random state
            "dither": 1,
            "counted": 1,  # a clip counts; a column counts only in its first row group
            # What the lanes do with it.
            "address": range(config.lane_words),  # the row group's; the weight's from PLACED
            "group": range(config.max_rows // config.lanes),
            "lane": range(config.lanes),  # the last lane that takes part
            "alone": 1,  # no other lane does
            "first": 1,  # start from zero, not from the sum so far or the weight
            "completes": 1,  # a result
            "last": 1,  # the operation's last result
        }
    )


def advance(m: Module, token: Any, stage: int) -> Any:
    """The token one stage on. Later assignments may replace its fields."""
    later = Signal(token.shape(), name=f"token_{stage}", reset_less=True)
    m.d.sync += later.eq(token)
    with m.If(ResetSignal()):
        m.d.sync += [later.role.eq(Role.NONE), later.completes.eq(0), later.counted.eq(0)]
    return later


def stages(m: Module, token: Any, first: int, last: int) -> dict[int, Any]:
    """The token at each stage from `first`, where it is now, to `last`."""
    tokens = {first: token}
    for stage in range(first + 1, last + 1):
        tokens[stage] = advance(m, tokens[stage - 1], stage)
    return tokens
