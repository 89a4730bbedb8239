"""Counting block RAMs before synthesis, so that a design that is too big is refused at once."""

import re
from dataclasses import dataclass
from typing import Any

from amaranth.back import rtlil

_MEMORY = re.compile(r"((?:  attribute .*\n)*)  memory width (\d+) size (\d+)")


@dataclass(frozen=True)
class BlockRam:
    blocks: int
    depth: int  # of one block, in 16-bit words
    lut_depth: int = 0  # memories no deeper than this go into the logic cells
    huge: bool = False  # there is other RAM for those marked "huge"

    @property
    def words(self) -> int:
        return self.blocks * self.depth

    def needed_by(self, component: Any) -> int:
        """A block can trade width for depth, and each memory takes its best shape."""
        shapes = [(width, 16 * self.depth // width) for width in (16, 8, 4, 2)]
        return sum(
            min(-(-int(bits) // width) * -(-int(words) // depth) for width, depth in shapes)
            for attributes, bits, words in _MEMORY.findall(rtlil.convert(component, emit_src=False))
            if int(words) > self.lut_depth and not (self.huge and '"huge"' in attributes)
        )
