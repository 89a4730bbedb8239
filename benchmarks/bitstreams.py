"""Build each board's bitstream, and learn digits on the very netlist that was placed."""

import tempfile
from dataclasses import asdict
from pathlib import Path

from common import main
from sklearn.datasets import load_digits

from gliaflow import GliaClassifier
from gliaflow.boards.build import build_bitstream
from gliaflow.boards.catalogue import BOARDS
from gliaflow.boards.link.driver import LinkDriver
from gliaflow.golden_model.lockstep import Lockstep
from gliaflow.sim.line import SimulatedLine
from gliaflow.sim.netlist import BOARD_TOP, board_sources
from gliaflow.sim.uart import UartSimulator

SAMPLES = 50


def check_netlist(board):
    """From power-on, through the UART's pins: every output and every final weight."""
    pins = UartSimulator(BOARD_TOP, *board_sources(board, board.core), board.clock_hz, board.baud)
    both = Lockstep(LinkDriver(SimulatedLine(pins)))
    X, y = load_digits(return_X_y=True)
    model = GliaClassifier(hidden=(32,), epochs=1, backend=lambda network: both, random_state=0)
    model.fit(X[:SAMPLES], y[:SAMPLES])
    return {"samples": both.samples, "mismatches": both.mismatches, "cycles": pins.cycles}


def measure(data: Path) -> dict:
    figures = {}
    for name, board in BOARDS.items():
        with tempfile.TemporaryDirectory() as out:
            built = asdict(build_bitstream(board, board.core, Path(out)))
        figures[name] = {key: built[key] for key in ("clock_mhz", "fmax_mhz", "seed", "resources")}
        figures[name]["netlist"] = check_netlist(board)
    return figures


if __name__ == "__main__":
    main(measure)
