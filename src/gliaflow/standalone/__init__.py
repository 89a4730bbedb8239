"""Life with no PC: a design that loads itself, and learns from raw samples on a plain UART."""

from ..boards.catalogue import BoardChoice, find_board
from ..estimators.base import GliaEstimator
from ..hdl.config import CoreConfig
from .design import StandaloneDesign, fit_to_board
from .models import image_of

__all__ = ["image_of", "standalone_design"]


def standalone_design(
    model: GliaEstimator, board: BoardChoice, step: float | None = None
) -> tuple[CoreConfig, StandaloneDesign]:
    """The core and the design for `build_bitstream`. `step` is the value of one raw count."""
    design = fit_to_board(image_of(model, step), find_board(board))
    return design.config, design
