"""Synthesised designs in compiled simulation, cell by cell."""

import json
from pathlib import Path

from amaranth.back import rtlil
from amaranth.lib import wiring

from ..boards.board import Board
from ..boards.families import open_platform
from ..boards.families.family import Family
from ..boards.plan import Design, plan_build
from ..boards.synthesis import synthesise
from ..hdl.config import CoreConfig
from ..hdl.verilog import TOP, AxiCore
from .cells import FLAGS, cell_models
from .rtl import StreamSimulator

Sources = tuple[dict[str, str], tuple[str, ...]]  # Verilog by file name, and Verilator's flags

BOARD_TOP = "gliaflow_board"

# A netlist is much code that runs briefly, so it pays to compile it fast.
_QUICK = "--output-split", "0", "--output-split-cfuncs", "1000", "-MAKEFLAGS", "OPT_FAST=-O1"


class NetlistSimulator(StreamSimulator):
    """The core, as Yosys maps it to the cells of the board's FPGA."""

    name = "the core's netlist"

    def __init__(self, board: Board, config: CoreConfig) -> None:
        super().__init__(*netlist_sources(board, AxiCore(config), TOP))


def netlist_sources(board: Board, component: wiring.Component, name: str) -> Sources:
    """Any component, synthesised for the board as module `name`, with its ports kept."""
    platform, family = open_platform(board)
    text = rtlil.convert(component, name=name, platform=platform, emit_src=False)
    return _sources(synthesise(text, family, name), family, name)


def board_sources(board: Board, config: CoreConfig, design: Design | None = None) -> Sources:
    """The very netlist that `build_bitstream` places, as `BOARD_TOP` with ports clk, rx and tx.

    It starts from power-on, and resets itself. `clk` stands for the PLL's output.
    """
    plan = plan_build(board, config, design)
    sources, flags = _sources(plan.netlist(), plan.family, "top")
    platform, _ = open_platform(board)
    inputs = {f"{platform.default_clk}_0__io": "clk", "uart_0__rx__io": "rx"}
    if "button_0__io" in plan.constraints:
        inputs["button_0__io"] = str(int(platform.lookup("button").ios[0].invert))  # released
    wires = "".join(f"    wire {pin} = {source};\n" for pin, source in inputs.items())
    ports = "".join(f".{pin}({pin}), " for pin in inputs)
    sources[f"{BOARD_TOP}.v"] = (
        f"module {BOARD_TOP} (input clk, rx, output tx);\n{wires}"
        f"    top fpga ({ports}.uart_0__tx__io(tx));\nendmodule\n"
    )
    return sources, flags


def _sources(netlist: Path, family: Family, top: str) -> Sources:
    cells = json.loads((netlist / "top.json").read_text())["modules"][top]["cells"]
    used = {cell["type"] for cell in cells.values()} - {"$scopeinfo"}
    models = cell_models(family, used)
    return {"cells.v": models, "netlist.v": (netlist / "top.v").read_text()}, (*FLAGS, *_QUICK)
