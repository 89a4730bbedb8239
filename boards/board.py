"""What gliaflow needs to know about a board. Importing this loads no tool."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from gliaflow.errors import InputError

from ..golden_model.program import Program
from ..hdl.config import CoreConfig

_PIN = re.compile(r"[A-Z]{0,2}[0-9]{1,3}")


@dataclass(frozen=True)
class Board:
    name: str
    platform: str | Callable[[], Any]  # an Amaranth platform's class, or "module:Class"
    clock_mhz: float  # what the PLL makes, and what the build must meet
    baud: int
    core: CoreConfig
    fpga: str = ""  # for people to read
    uart_pins: tuple[str, str] | None = None  # the FPGA's rx and tx, if not the platform's "uart"
    loader: str | None = None  # openFPGALoader's name for the board

    def __post_init__(self) -> None:
        # The name becomes a file's, and the pins go into a constraint file.
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise InputError(f"the board's name is {self.name!r}; use letters, digits, - and _")
        if not 1 <= self.clock_mhz <= 400:
            raise InputError(f"the clock is {self.clock_mhz:g} MHz; it must be from 1 to 400")
        if self.baud < 1:
            raise InputError(f"baud is {self.baud}; it must be positive")
        if self.uart_pins is not None:
            pins = tuple(str(pin).strip().upper() for pin in self.uart_pins)
            if len(pins) != 2 or pins[0] == pins[1] or not all(map(_PIN.fullmatch, pins)):
                raise InputError(
                    f"the UART pins are {self.uart_pins}; they must be two different pins of the "
                    "FPGA's package, rx then tx, named like 4 or B11"
                )
            object.__setattr__(self, "uart_pins", pins)

    @property
    def clock_hz(self) -> int:
        return round(self.clock_mhz * 1e6)

    def shortage(self, program: Program) -> str | None:
        """Why this board cannot hold the program, if it cannot."""
        return self.core_with_format(program).shortage(program)

    def core_with_format(self, program: Program) -> CoreConfig:
        """This board's core, built for the program's weight format."""
        return replace(self.core, weight_format=program.weight_format)
