"""An image on a board: the smallest core that runs it, and a ROM that loads it."""

from dataclasses import asdict, dataclass
from typing import Any

from ..boards.board import Board
from ..boards.families import open_platform
from ..errors import InputError
from ..hdl.assembler import Assembler
from ..hdl.config import CoreConfig
from ..hdl.fitting import smallest_core
from ..hdl.link.uart import BITS as BITS_A_BYTE
from ..hdl.standalone import StandaloneCore
from .image import Channel, Image

BAUD = 115_200  # what any microcontroller or terminal can do
_DEPTH = 256  # the shallowest block RAM: a smaller memory would save nothing


@dataclass(frozen=True)
class StandaloneDesign:
    """Called with the clock and the baud rate, it makes the component."""

    image: Image
    config: CoreConfig
    boot: list[int]
    baud: int = BAUD

    def __call__(self, clock_hz: int, baud: int) -> StandaloneCore:
        return StandaloneCore(self.config, self.boot, len(self.image.readings), clock_hz, baud)

    def describe(self, baud: int | None = None) -> dict[str, Any]:
        image = self.image
        words = max(len(image.readings), len(image.answers))
        return {
            "readings": list(map(asdict, image.readings)),
            "answers": list(map(asdict, image.answers)),
            "delay": image.delay,
            "learning_rate": image.rate,
            "boot_words": len(self.boot),
            "line_samples_per_s": (baud or self.baud) // (2 * BITS_A_BYTE * words),
        }

    def summary(self) -> str:
        late = f", for the sample {self.image.delay} before" if self.image.delay else ""
        return (
            "Words are signed 16-bit counts, low byte first.\n"
            f"Each sample: {_listed(self.image.readings)}\n"
            f"Each answer{late}: {_listed(self.image.answers)}"
        )


def _listed(channels: tuple[Channel, ...]) -> str:
    names = [
        f"{c.name} (in steps of {_exact(c.step)})" if c.step != 1 else c.name for c in channels
    ]
    if len(names) > 8:
        names = [*names[:3], f"{len(names) - 5} more (see --json)", *names[-2:]]
    return ", ".join(names)


def _exact(step: float) -> str:
    return f"1/{1 / step:.0f}" if step < 1 and (1 / step).is_integer() else f"{step:.12g}"


def fit_to_board(image: Image, board: Board) -> StandaloneDesign:
    """Refuses an image that is too big, before any tool runs."""
    ram = open_platform(board)[1].block_ram()

    def refusal(shortage: str) -> InputError:
        return InputError(
            f"the stand-alone image does not fit {board.name}: {shortage}. "
            "Choose fewer hidden neurons or inputs, or a larger board"
        )

    if (weights := image.program.weight_count) > ram.words:
        raise refusal(
            f"its {weights:,} starting weights need a ROM, "
            f"and all of the block RAM holds {ram.words:,} words"
        )
    try:
        config = smallest_core(image.program, board.core, _DEPTH)
    except InputError as error:
        raise refusal(str(error)) from error
    if config.lane_words > board.core.lane_words:
        raise refusal(f"it needs {config.weights:,} words of weights, of {board.core.weights:,}")
    boot = Assembler(config, image.program).load(image.state, image.rate).tolist()
    design = StandaloneDesign(image, config, boot)
    if (needed := ram.needed_by(design(board.clock_hz, BAUD))) > ram.blocks:
        raise refusal(
            f"with its ROM of {len(boot):,} words it needs {needed} block RAMs, of {ram.blocks}"
        )
    return design
