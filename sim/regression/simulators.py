"""Builds the harness around a core, and runs a batch of cases in it through cocotb."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from cocotb_tools import config as cocotb_config
from find_libpython import find_libpython

from gliaflow.errors import ToolError

from ...boards.cache import cached
from ..tools import run_tool, tool_folder
from .backdoors import connected
from .batch import Batch, Outcome, Returns

TOP = "gliaflow_harness"
CORE_FILE = "gliaflow_core.v"
# The harness counts cycles, so this is only for a design that stops simulated time.
CASE_SECONDS = 600.0

# Yosys opens each `always @*` with this, to wake it at time 0. Verilator would count it as code.
_WAKE_UP = re.compile(r"if \(\\\$auto\$verilog_backend\S+ \) begin end")
_VERILATOR = (
    *("--cc", "--exe", "--build", "--vpi", "--no-timing", "--prefix", "Vtop", "-o", "../simulator"),
    *("--top-module", TOP, "--timescale", "1ns/1ns", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    *("-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O1", "--output-groups", "1", "-O3"),
    "--no-assert",  # a planted fault may break what Yosys promises of a case statement
)


def _source(name: str) -> dict[str, str]:
    return {name: Path(__file__).with_name(name).read_text()}


def _compile(tool: str, arguments: list[str], files: dict[str, str], keep: str = "") -> Path:
    def make(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).write_text(text, "utf-8")
        jobs = ["-j", os.cpu_count()] if tool == "verilator" else []
        run_tool(tool, [*arguments, *jobs, *files], folder)
        for kept in folder.glob(f"obj_dir/{keep}") if keep else ():
            kept.rename(folder / kept.name)
        shutil.rmtree(folder / "obj_dir", ignore_errors=True)

    return cached("benches", (tool_folder(tool), arguments, files), make)


def _verilate(flags: list[str], files: dict[str, str]) -> Path:
    """Verilator's runtime takes longer to compile than a core, so all benches share one."""
    library, program = cocotb_config.libs_dir, _source("main.cpp")
    link = f"-Wl,-rpath,'{library}' -L'{library}' -lcocotbvpi_verilator"
    common = [*_VERILATOR, "-LDFLAGS", link]
    ports = "input clk /*verilator public*/, output busy, recording"
    stub = {"stub.v": f"module {TOP}({ports}); endmodule"}
    runtime = _compile(
        "verilator", [*common, "--trace", "--coverage-line"], stub | program, "verilated*.o"
    )
    objects = [f"../../{runtime.name}/{path.name}" for path in sorted(runtime.glob("*.o"))]
    shared = ["-MAKEFLAGS", "VK_GLOBAL_OBJS=", "-LDFLAGS", " ".join(objects)]
    return _compile("verilator", [*shared, *common, *flags], files | program)


def build(batch: Batch) -> list[str]:
    """The command that starts the simulator, which is compiled unless it is in the cache."""
    files = _source("harness.v") | {CORE_FILE: connected(batch.verilog)}
    flags = ["-DTRACE"] * bool(batch.windows)
    if batch.simulator == "icarus":
        # As SystemVerilog, `always @*` would miss the initial values, and every output be X.
        folder = _compile("iverilog", [*flags, "-g2005", "-s", TOP, "-o", "simulator"], files)
        vpi = cocotb_config.lib_entry("vpi", "icarus")
        return [str(tool_folder("iverilog") / "vvp"), "-m", vpi, str(folder / "simulator")]
    flags += ["--trace"] if batch.windows else ["--coverage-line"] * batch.coverage
    files[CORE_FILE] = _WAKE_UP.sub("", files[CORE_FILE])
    return [str(_verilate(flags, files) / "simulator")]


def simulate(batch: Batch) -> Returns:
    """Run the batch. If a case takes the simulator down, a new one runs the cases after it."""
    command = build(batch)
    with TemporaryDirectory(prefix="gliaflow-") as name:
        folder = Path(name)
        (folder / "batch.pickle").write_bytes(pickle.dumps(batch))
        ended = _launch(batch.simulator, command, folder)
        returns = Returns(list(_outcomes(folder)), _points(folder / "coverage.dat"))
        log = (folder / "log.txt").read_text(errors="replace")
        if batch.windows and (folder / "waveform.vcd").exists():
            returns.waveform = (folder / "waveform.vcd").read_bytes()
            return returns
        stuck = not ended or "DIDNOTCONVERGE" in log
        if not stuck and "FAIL=0" in log:
            return returns
        if not stuck or batch.mutants or not (folder / "outcomes.pickle").exists():
            raise ToolError(f"{batch.simulator} stopped:\n" + "\n".join(log.splitlines()[-30:]))
    number, *rest = batch.numbers[len(returns.outcomes) :]
    message = "simulated time stopped, as it does in a combinational loop"
    returns.outcomes.append(Outcome(number, kind="hang", message=message))
    if rest:
        returns.outcomes += simulate(replace(batch, numbers=tuple(rest))).outcomes
    return returns


def _launch(simulator: str, command: list[str], folder: Path) -> bool:
    """Whether the simulator ended by itself."""
    if not (python := find_libpython()):
        raise ToolError("cocotb needs Python's shared library, libpython, and there is none")
    settings = {
        "GPI_USERS": f"{python};{cocotb_config.pygpi_entry_point()}",
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "COCOTB_TOPLEVEL": TOP,
        "COCOTB_TEST_MODULES": f"{__package__}.bench",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_TRUST_INERTIAL_WRITES": str(int(simulator == "verilator")),
        "TOPLEVEL_LANG": "verilog",
        "OPENBLAS_NUM_THREADS": "1",
    }
    inherited = {name: text for name, text in os.environ.items() if not name.startswith("COCOTB_")}
    signs, written = (folder / "outcomes.pickle", folder / "pulse.txt"), -1
    with (folder / "log.txt").open("w") as log:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=inherited | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        while not signs[0].exists() or written < (written := sum(map(os.path.getsize, signs))):
            with suppress(subprocess.TimeoutExpired):
                process.wait(CASE_SECONDS)
                return True
        return False
    finally:
        process.kill()
        process.wait()


def _outcomes(folder: Path) -> Iterator[Outcome]:
    with suppress(FileNotFoundError, EOFError), (folder / "outcomes.pickle").open("rb") as file:
        while True:
            yield pickle.load(file)


def _points(path: Path) -> dict[tuple[int, str], int]:
    """How often the core reached each of Verilator's points: a line, and which branch on it."""
    points: Counter[tuple[int, str]] = Counter()
    for record, count in re.findall(r"C '(.*)' (\d+)", path.read_text() if path.exists() else ""):
        keys = dict(pair.split("\x02") for pair in record.split("\x01")[1:])
        if keys["f"] == CORE_FILE:
            points[int(keys["l"]), keys["o"]] += int(count)
    return points
