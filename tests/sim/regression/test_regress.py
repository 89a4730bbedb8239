"""`gliaflow regress` passes the core, and says what is wrong with a faulty one."""

import json
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from gliaflow.cli import main
from gliaflow.hdl.verilog import core_verilog
from gliaflow.sim.regression import regress, simulators
from gliaflow.sim.regression.cases import CORES, DIRECTED
from gliaflow.sim.regression.coverage import CLIP_BIN, STREAM_EVENTS

ALONE_UNDER_ICARUS = {"simulator": "icarus", "directed": False}
WRAPPER = """
module gliaflow_core(input clk, rst, s_axis_tvalid, m_axis_tready, input [15:0] s_axis_tdata,
    output s_axis_tready, m_axis_tvalid, m_axis_tlast, idle, output [15:0] m_axis_tdata);
  wire valid, last, ready;
  wire [15:0] data;
  reg [15:0] count = 0;  // of the words given
  reg spin = 0;
  always @(posedge clk) count <= rst ? 0 : count + (valid && ready);
  inner inner(.clk(clk), .rst(rst), .idle(idle), .s_axis_tdata(s_axis_tdata),
    .s_axis_tvalid(s_axis_tvalid), .s_axis_tready(s_axis_tready),
    .m_axis_tdata(data), .m_axis_tvalid(valid), .m_axis_tready(ready), .m_axis_tlast(last));
  assign m_axis_tdata = {data}, m_axis_tvalid = {valid}, m_axis_tlast = {last}, ready = {ready};
  {extra}
endmodule
"""


def edited(folder, **faults):
    sound = {"data": "data", "valid": "valid", "last": "last", "ready": "m_axis_tready"}
    core = core_verilog(CORES[3]).replace("module gliaflow_core(", "module inner(")
    (folder / "edit.v").write_text(core + WRAPPER.format(**sound | {"extra": ""} | faults))
    return folder / "edit.v"


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)))


def test_a_slice_passes_under_verilator(tmp_path):
    result = regress(40, 0, tmp_path, cores=CORES[:1])
    assert (result.cases, result.failures) == (40, 0), result.first_failure
    assert all(result.bins()[event] for event in (*STREAM_EVENTS, CLIP_BIN))
    ran, points = result.lines()
    assert 0.9 * points < ran <= points
    assert len(ElementTree.parse(result.junit).findall("testsuite/testcase")) == 40 + len(DIRECTED)
    assert "DA:" in (tmp_path / "coverage.info").read_text()


def test_a_sound_edit_passes_under_icarus(tmp_path):
    words = "--sim", "icarus", "--verilog", edited(tmp_path), "--out", tmp_path
    done = invoke("regress", "--cases", 3, "--json", *words)
    result = json.loads(done.stdout)
    assert (done.exit_code, result["cases"], result["failures"]) == (0, 3, 0)


@pytest.mark.parametrize(
    ("faults", "kind", "told"),
    [
        ({"valid": "valid && count < 3", "ready": "0"}, "protocol", "too many"),
        ({"valid": "valid && count != 3"}, "protocol", "words are missing"),
        ({"data": "count == 3 ? 16'bx : data"}, "unknown", "X or Z"),
        ({"data": "m_axis_tready ? data : count ^ $time"}, "protocol", "changed or withdrawn"),
        ({"last": "last && count != 3"}, "protocol", "tlast"),
        ({"extra": "initial force s_axis_tready = 0;"}, "hang", "no word moved"),
    ],
)
def test_a_broken_stream_is_named(tmp_path, faults, kind, told):
    result = regress(1, 2, tmp_path, verilog=edited(tmp_path, **faults), **ALONE_UNDER_ICARUS)
    assert [(o.kind, told in o.message) for o in result.failed] == [(kind, True)], result.failed
    assert result.waveform.stat().st_size > 0


def test_a_design_that_stops_time_is_a_hang(tmp_path, monkeypatch):
    monkeypatch.setattr(simulators, "CASE_SECONDS", 0.5)
    edit = edited(tmp_path, extra="always @(posedge valid) forever spin = !spin;")
    (failure,) = regress(1, 0, tmp_path, verilog=edit, **ALONE_UNDER_ICARUS).failed
    assert failure.kind == "hang" and "time stopped" in failure.message


def test_bad_input_and_a_broken_tool_have_their_own_exit_codes(tmp_path, monkeypatch):
    words = "regress", "--cases", 1, "--sim", "icarus", "--out", tmp_path, "--verilog"
    (tmp_path / "other.v").write_text("module other; endmodule")
    done = invoke(*words, tmp_path / "other.v")
    assert done.exit_code == 2 and "no module gliaflow_core" in done.stderr
    done = invoke(*words, edited(tmp_path, extra="not verilog"))
    assert done.exit_code == 3 and "iverilog failed" in done.stderr
    monkeypatch.setenv("GLIAFLOW_IVERILOG", str(tmp_path / "missing"))
    assert invoke(*words, edited(tmp_path)).exit_code == 3
