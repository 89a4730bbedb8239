"""From a backend's name to the backend."""

import re
from collections.abc import Callable

from .boards.catalogue import BoardChoice, core_for, find_board
from .errors import InputError
from .golden_model.backend import Backend
from .golden_model.integer import GoldenModel
from .golden_model.network import Network

# A name, a serial port, or a function that makes a backend of the user's own.
BackendChoice = str | Callable[[Network], Backend]

MODELS = ("float", "golden")
SIMULATORS = ("rtl", "netlist")


def is_hardware(name: str) -> bool:
    """Whether a backend is a simulator or a board. A name that is no backend's is refused."""
    if name in MODELS:
        return False
    if name in SIMULATORS or re.search(r"[/\\]|^COM\d+$", name, re.IGNORECASE):
        return True
    raise InputError(
        f"backend is {name!r}; it must be {', '.join(MODELS + SIMULATORS)}, "
        "a serial port such as /dev/ttyUSB1, or a pyserial URL"
    )


def open_backend(
    choice: BackendChoice, network: Network, board: BoardChoice, baud: int | None = None
) -> Backend:
    if callable(choice):
        return choice(network)
    if not is_hardware(choice):
        return network.reference() if choice == "float" else GoldenModel()

    found = find_board(board)
    if choice == "rtl":
        from .sim.rtl import RtlSimulator

        return RtlSimulator(core_for(found, network.program()))
    if choice == "netlist":
        from .sim.netlist import NetlistSimulator

        return NetlistSimulator(found, core_for(found, network.program()))

    from .boards.serial_driver import SerialDriver

    # A board says for itself how much room it has, when the program is loaded.
    return SerialDriver(choice, baud or found.baud)
