import re

import numpy as np
import pytest
from amaranth import Module
from amaranth.lib import wiring

from gliaflow.boards.catalogue import BOARDS
from gliaflow.boards.families import Ecp5, Gowin, Ice40
from gliaflow.boards.link.driver import LinkDriver
from gliaflow.errors import ToolError
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.lockstep import Lockstep
from gliaflow.golden_model.rules.supervised import Supervised
from gliaflow.hdl.config import CoreConfig
from gliaflow.hdl.verilog import TOP, AxiCore
from gliaflow.sim.cells import FLAGS, cell_models
from gliaflow.sim.line import SimulatedLine
from gliaflow.sim.netlist import BOARD_TOP, NetlistSimulator, board_sources, netlist_sources
from gliaflow.sim.rtl import StreamSimulator
from gliaflow.sim.tools import run_tool
from gliaflow.sim.uart import UartSimulator

# The network's weights spill into the lane's second block RAM.
SMALL = CoreConfig(1, lane_words=2048, memory=256, input_words=256, max_columns=64, max_rows=32)
SAMPLES = 20


class Loop(wiring.Component):
    rx: wiring.In(1)
    tx: wiring.Out(1)
    busy: wiring.Out(1)
    linked: wiring.Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.sync += self.tx.eq(self.rx)
        return m


def lint(folder, top, verilog):
    (folder / "all.v").write_text(verilog)
    quiet = "--lint-only", "-Wno-fatal", "-Wno-lint", "-Wno-style"
    run_tool("verilator", [*quiet, *FLAGS, "--top-module", top, "all.v"], folder)


def learn_beside_golden(backend):
    program, rng = Supervised((40, 25, 3)).program(), np.random.default_rng(0)
    inputs = rng.integers(-8192, 8192, (SAMPLES, 40)) * (rng.random((SAMPLES, 40)) < 0.7)
    targets = rng.integers(0, 4096, (SAMPLES, 3))
    with Lockstep(backend) as both:
        both.load(program, State.start(program, 1))
        both.run("learn", [inputs.astype(np.int16), targets.astype(np.int16)], 0.1)
    return both


@pytest.mark.parametrize("name", ["ulx3s-25f", "tangnano9k"])
def test_the_cores_netlist_matches(name):
    both = learn_beside_golden(NetlistSimulator(BOARDS[name], SMALL))
    assert (both.samples, both.mismatches) == (SAMPLES, 0)


def test_the_icebreaker_bitstreams_own_netlist_matches_from_power_on():
    board = BOARDS["icebreaker"]
    pins = UartSimulator(BOARD_TOP, *board_sources(board, board.core), board.clock_hz, board.baud)
    both = learn_beside_golden(LinkDriver(SimulatedLine(pins)))
    assert (both.samples, both.mismatches) == (SAMPLES, 0)


@pytest.mark.parametrize("name", ["ulx3s-25f", "tangnano9k"])
def test_the_other_families_pins_and_plls_have_models(tmp_path, name):
    sources, _ = board_sources(BOARDS[name], SMALL, lambda clock_hz, baud: Loop())
    assert re.search("EHXPLLL|rPLL", sources["netlist.v"])
    lint(tmp_path, BOARD_TOP, "".join(sources.values()))


def test_one_wrong_connection_is_caught():
    sources, flags = netlist_sources(BOARDS["tangnano9k"], AxiCore(SMALL), TOP)
    sources["netlist.v"], planted = re.subn(
        r"(lane_0\.multiplier .*?\.BSIGN)\(.*?\)",
        r"\1(1'h0)",
        sources["netlist.v"],
        count=1,
        flags=re.S,
    )
    assert planted == 1
    assert learn_beside_golden(StreamSimulator(sources, flags)).first.layer == "layer 1"


@pytest.mark.parametrize(("family", "cell"), [(Ice40, "SB_I2C"), (Ecp5, "ALU54B"), (Gowin, "SDP")])
def test_a_cell_with_no_model_is_an_error(family, cell):
    with pytest.raises(ToolError, match=f"no model: {cell}"):
        cell_models(family, [cell])


@pytest.mark.parametrize(
    ("family", "cell", "cause"),
    [
        (Ecp5, 'DP16KD #(.REGMODE_A("OUTREG"))', "has no model"),
        (Gowin, "MULT18X18", "has no model"),
        (Gowin, "MULT18X18 #(.PIPE_REG(1))", "PIPE_REG"),
    ],
)
def test_a_mode_with_no_model_is_an_error(tmp_path, family, cell, cause):
    with pytest.raises(ToolError, match=cause):
        lint(tmp_path, "top", f"{cell_models(family, [])}module top; {cell} c (); endmodule")
