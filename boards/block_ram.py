"""Counting block RAMs and multipliers from a design's own parts, with no synthesis."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from amaranth import Fragment, Shape
from amaranth.lib.memory import Memory

from ..hdl.multiplier import Multiplier

_SINGLE_PORT_WORDS = 16384  # of 16 bits, in one of the RAMs for memories marked "huge"
_FLIP_FLOP_BITS = 64  # Yosys finds a block dearer than this many flip-flops


@dataclass(frozen=True)
class Cells:
    block_rams: int
    single_port_rams: int
    multipliers: int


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
        return self.cells_of(component).block_rams

    def cells_of(self, component: Any) -> Cells:
        blocks = single_port = multipliers = 0
        for part in _parts(Fragment.get(component, None)):
            multipliers += isinstance(part, Multiplier)
            if isinstance(part, Memory):
                bits, words = Shape.cast(part.shape).width, part.depth
                if self.huge and part.attrs.get("ram_style") == "huge":
                    single_port += _tiles(bits, words, 16, _SINGLE_PORT_WORDS)
                elif words > self.lut_depth and bits * words > _FLIP_FLOP_BITS:
                    blocks += min(_tiles(bits, words, *shape) for shape in self._shapes)
        return Cells(blocks, single_port, multipliers)

    @property
    def _shapes(self) -> list[tuple[int, int]]:
        """A block can trade width for depth. One of 16 kbit also has a ninth bit in each byte."""
        if self.depth < 1024:
            return [(width, 16 * self.depth // width) for width in (16, 8, 4, 2)]
        return [(width + width // 8, 16 * self.depth // width) for width in (32, 16, 8, 4, 2, 1)]


def _tiles(bits: int, words: int, width: int, depth: int) -> int:
    return -(-bits // width) * -(-words // depth)


def _parts(fragment: Fragment) -> Iterator[Any]:
    yield from fragment.origins or ()
    for child, *_ in fragment.subfragments:
        yield from _parts(child)
