import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from gliaflow import ToolError
from gliaflow.sim.regression.cases import CORES
from gliaflow.sim.rtl import RtlSimulator
from gliaflow.sim.tools import run_tool, tool_folder, tool_path


def test_a_setting_points_to_the_users_own_tool(tmp_path, monkeypatch):
    own = tmp_path / "verilator"
    own.write_text("#!/bin/sh\necho mine\n")
    own.chmod(0o755)
    monkeypatch.setenv("GLIAFLOW_VERILATOR", str(own))
    assert run_tool("verilator", []) == "mine\n"


def test_a_setting_that_points_nowhere_is_named(monkeypatch):
    monkeypatch.setenv("GLIAFLOW_VERILATOR", "no-such-program")
    with pytest.raises(ToolError, match="GLIAFLOW_VERILATOR"):
        tool_folder("verilator")


def test_a_failing_tool_gives_its_own_words():
    with pytest.raises(ToolError, match="no-such-option"):
        run_tool("verilator", ["--no-such-option"])


def test_the_running_python_stays_first_on_the_path():
    assert tool_path("verilator").startswith(str(Path(sys.executable).parent))


def test_a_first_use_inside_an_event_loop_and_a_cache_with_a_space(tmp_path, monkeypatch):
    async def in_a_notebook():
        with RtlSimulator(CORES[1]) as core:
            return core.identify()

    monkeypatch.setenv("GLIAFLOW_CACHE", str(cache := tmp_path / "my cache"))
    assert asyncio.run(in_a_notebook()) == CORES[1]
    (cache / "top.v").write_text('module top; initial $display("ran"); endmodule')
    run_tool("iverilog", ["top.v"], cache)
    assert subprocess.check_output([tool_folder("iverilog") / "vvp", cache / "a.out"]) == b"ran\n"
