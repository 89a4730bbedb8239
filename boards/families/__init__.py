"""What differs between FPGA families: the PLL, the multiplier, the RAM and the tools' options."""

from pkgutil import resolve_name
from typing import Any

from gliaflow.errors import InputError
from gliaflow.wording import either

from ..board import Board
from .ecp5 import Ecp5
from .family import Family
from .gowin import Gowin
from .ice40 import Ice40

FAMILIES: tuple[type[Family], ...] = (Ice40, Ecp5, Gowin)


def open_platform(board: Board) -> tuple[Any, Family]:
    """A new Amaranth platform, which lends the core its family's multiplier, and that family."""
    try:
        maker = resolve_name(board.platform) if isinstance(board.platform, str) else board.platform
        platform = maker()
    except Exception as error:  # it may be the user's code
        raise InputError(f"the platform of {board.name} cannot be made: {error}") from error
    for kind in FAMILIES:
        if kind.supports(platform):
            family = kind(platform)
            platform.multiplier = family.multiplier
            return platform, family
    parts = either(kind.parts for kind in FAMILIES)
    raise InputError(f"the FPGA of {board.name} must be {parts}")
