"""openFPGALoader is a script here, and the serial ports are made up."""

import json

import pytest
from click.testing import CliRunner
from serial.tools.list_ports_common import ListPortInfo

from gliaflow.cli import main


def gliaflow(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture
def loader(tmp_path, monkeypatch):
    """Installs a loader that notes its arguments, and then runs a line of shell."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "gliaflow-out").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.chdir(tmp_path)

    def install(ending=""):
        script = tmp_path / "bin" / "openFPGALoader"
        script.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > called\n{ending}\n')
        script.chmod(0o755)

    return install


def built(tmp_path, *names):
    for name in names:
        (tmp_path / "gliaflow-out" / name).write_bytes(b"bits")
    return tmp_path / "gliaflow-out" / names[0]


@pytest.mark.parametrize(
    "name, options, arguments",
    [
        ("icebreaker.bin", [], ["ice40_generic", "--write-flash"]),
        ("ulx3s-85f.bit", [], ["ulx3s", "--write-sram"]),
        ("tangnano9k.fs", ["--to", "flash"], ["tangnano9k", "--write-flash"]),
    ],
)
def test_flash_finds_the_build_and_its_board(loader, tmp_path, name, options, arguments):
    loader("echo Done")
    path = built(tmp_path, name, "icebreaker.log")
    result = gliaflow("flash", "--json", *options)
    assert json.loads(result.stdout)["board"] == path.stem
    assert (tmp_path / "called").read_text().splitlines() == ["--board", *arguments, str(path)]


@pytest.mark.parametrize(
    "names, arguments, cause",
    [
        (["icebreaker.log"], [], "no bitstream"),
        (["icebreaker.bin", "tangnano9k.fs"], [], "choose one with --board"),
        (["ulx3s-25f.bit"], ["gliaflow-out/ulx3s-25f.bit", "--board", "ulx3s-85f"], "built for"),
        (["mine.fs"], ["gliaflow-out/mine.fs", "--board", "icebreaker"], "takes .bin"),
        (["mine.fs"], ["gliaflow-out/mine.fs"], "say with --board"),
    ],
)
def test_flash_writes_nothing_in_doubt(loader, tmp_path, names, arguments, cause):
    loader()
    built(tmp_path, *names)
    result = gliaflow("flash", *arguments)
    assert result.exit_code == 2 and cause in result.output
    assert not (tmp_path / "called").exists()


@pytest.mark.parametrize("ending", ["exit 1", "echo Wait for CDONE FAIL"])
def test_flash_reports_a_failure(loader, tmp_path, ending):
    loader(ending)
    built(tmp_path, "icebreaker.bin")
    assert gliaflow("flash").exit_code == 3


def test_flash_says_how_to_get_the_loader(loader, tmp_path):
    built(tmp_path, "icebreaker.bin")
    result = gliaflow("flash")
    assert result.exit_code == 3 and "apt install openfpgaloader" in result.output


def port(device, vid=None, pid=None, location=None):
    info = ListPortInfo(device, skip_link_detection=True)
    info.vid, info.pid, info.location = vid, pid, location
    return info


def test_doctor_on_a_new_machine_fetches_nothing(loader, tmp_path, monkeypatch):
    loader("echo openFPGALoader v1.0")
    for setting in "GLIAFLOW_VERILATOR", "GLIAFLOW_IVERILOG":
        monkeypatch.delenv(setting, raising=False)
    monkeypatch.setenv("GLIAFLOW_CACHE", str(tmp_path / "cache"))
    ports = [
        port("uart"),
        port("jtag", 0x403, 0x6010, "1-2:1.0"),
        port("link", 0x403, 0x6010, "1-2:1.1"),
    ]
    monkeypatch.setattr("gliaflow.cli.doctor.comports", lambda: ports)
    result = gliaflow("doctor", "--json")
    found = json.loads(result.stdout)
    status = {tool["name"]: tool["status"] for tool in found["tools"]}
    assert result.exit_code == 0 and not list((tmp_path / "cache").iterdir())
    assert [status[name] for name in ("yosys", "verilator", "openFPGALoader")] == [
        "ok",
        "absent",
        "ok",
    ]
    boards = [(port["device"], port["board"]) for port in found["ports"]]
    assert boards == [("link", "icebreaker or tangnano9k"), ("jtag", None)]


def test_doctor_names_a_broken_tool(loader, monkeypatch):
    loader("exit 1")
    monkeypatch.setenv("GLIAFLOW_VERILATOR", "no-such-program")
    monkeypatch.setattr("gliaflow.cli.doctor.comports", list)
    result = gliaflow("doctor")
    assert result.exit_code == 3 and "broken: verilator, openFPGALoader" in result.output
