"""A stand-alone design in simulation, seen only at its pins."""

import numpy as np

from ..boards.board import Board
from ..golden_model.formats import Words
from ..hdl.link.uart import BITS as BITS_A_BYTE
from ..sim.netlist import BOARD_TOP, board_sources
from ..sim.uart import UartSimulator
from .design import StandaloneDesign

_PATIENCE = 1 << 19  # cycles with no answer


def power_on(design: StandaloneDesign, board: Board) -> UartSimulator:
    """The netlist that `build` places for this board and baud rate, once it has reset itself."""
    sources, flags = board_sources(board, design.config, design)
    pins = UartSimulator(BOARD_TOP, sources, flags, board.clock_hz, board.baud)
    pins.run(1 + round(100e-6 * board.baud / BITS_A_BYTE))
    return pins


def converse(pins: UartSimulator, design: StandaloneDesign, readings: Words) -> Words:
    """Send rows of counts, a few ahead of their answers. Gives fewer rows if the design does."""
    width, heard = len(design.image.answers), b""
    ahead = max(128 // readings.shape[1], 1)
    for start in range(0, len(readings), ahead):
        pins.write((rows := readings[start : start + ahead]).astype("<i2").tobytes())
        heard += pins.read(2 * width * len(rows), _PATIENCE / pins.clock_hz)
    whole = len(heard) // (2 * width)
    return np.frombuffer(heard, "<i2", whole * width).reshape(whole, width)
