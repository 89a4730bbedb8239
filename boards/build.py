"""From a design to a bitstream that meets its clock, or to none."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gliaflow.errors import GliaflowError, InputError, ToolError
from gliaflow.outputs import check_folder, write_atomically, write_together

from ..hdl.config import CoreConfig
from .board import Board
from .cache import cached
from .families.family import Family
from .plan import Design, Plan, plan_build
from .timing import Timing
from .tools import run_yowasp, tool_version

SEEDS = 1, 2, 3, 4, 5
_HOPELESS = 0.85  # no other seed makes up for a miss below this share of the clock


class TimingError(GliaflowError):
    """The routed design is slower than its clock."""


@dataclass(frozen=True)
class Build:
    board: str
    bitstream: Path
    log: Path  # nextpnr's, with the critical path
    clock_mhz: float
    baud: int
    seed: int
    fmax_mhz: float
    resources: dict[str, dict[str, int]]  # "used" and "available", for each kind

    def summary(self) -> str:
        used = (
            f"{k.replace('_', ' ')} {n['used']:,}/{n['available']:,}"
            for k, n in self.resources.items()
        )
        return (
            f"{self.bitstream}: {self.board} at {self.clock_mhz:g} MHz (it reaches "
            f"{self.fmax_mhz:g}), {self.baud:,} baud\nUsed: {', '.join(used)}"
        )


def build_bitstream(
    board: Board,
    config: CoreConfig,
    out: Path | str,
    baud: int | None = None,
    design: Design | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Build:
    """Write `out/<board>.bin`, `.bit` or `.fs`. Each step is cached, and its result is fixed."""
    board = board if baud is None else replace(board, baud=baud)
    plan = plan_build(board, config, design)
    family, out = plan.family, Path(out)
    check_folder(out)
    bitstream = out / f"{board.name}{family.bitstream}"
    log = out / f"{board.name}.log"

    progress(f"Synthesising for {board.name}")
    netlist = plan.netlist()
    best = 0.0
    for seed in SEEDS:
        progress(f"Placing and routing for {board.clock_mhz:g} MHz, seed {seed}")
        folder = _route(plan, netlist, board, seed)
        result = json.loads((folder / "result.json").read_text())
        if result["fmax_mhz"] > best:
            best, paths = result["fmax_mhz"], (folder / "top.tim").read_bytes()
        if best >= board.clock_mhz:
            write_together(
                {bitstream: (folder / f"top{family.bitstream}").read_bytes(), log: paths}
            )
            return Build(board.name, bitstream, log, board.clock_mhz, board.baud, seed, **result)
        if best < _HOPELESS * board.clock_mhz:
            break
    bitstream.unlink(missing_ok=True)  # an older one must not pass for this design's
    write_atomically(log, paths)
    raise TimingError(
        f"the design misses its clock on {board.name}: it reaches {best:.2f} MHz of "
        f"{board.clock_mhz:g}, so there is no bitstream. Choose a slower clock; "
        f"the critical path is in {log}"
    )


def _route(plan: Plan, netlist: Path, board: Board, seed: int) -> Path:
    """A cached folder with result.json and nextpnr's log, and a bitstream if it met the clock."""
    family, clock_mhz = plan.family, board.clock_mhz
    design = json.loads((netlist / "top.json").read_text())
    cells = design["modules"]["top"]["cells"]
    sites = family.floor_plan(cells)
    arguments = [*plan.router_arguments, "--freq", float(clock_mhz), "--seed", seed]
    arguments += ["--timing-allow-fail", "--report", "report.json", "--sdf", "top.sdf"]

    def make(folder: Path) -> None:
        for name, site in sites.items():
            cells[name]["attributes"]["BEL"] = site
        (folder / "top.json").write_text(json.dumps(design))
        (folder / f"top{family.constraints}").write_text(plan.constraints)
        try:
            run_yowasp(family.router, arguments, folder)
        except ToolError as error:  # only nextpnr knows the package's pins
            for pin in board.uart_pins or ():
                if re.search(rf"[Pp]in (named )?'?{pin}\b", str(error)):
                    raise InputError(f"the FPGA of {board.name} has no pin {pin} to use") from error
            raise
        result = _judge(family, folder)
        (folder / "result.json").write_text(json.dumps(result))
        if result["fmax_mhz"] >= clock_mhz:
            run_yowasp(family.packer, plan.packer_arguments, folder)
        for bulky in "top.json", f"top{family.routed}", "top.sdf", "top.svf":
            (folder / bulky).unlink(missing_ok=True)

    tools = tool_version(family.router), tool_version(family.packer), plan.packer_arguments
    limits = family.gaps, family.limit_mhz
    contents = netlist.name, plan.constraints, sites, arguments, tools, limits
    return cached("bitstreams", contents, make)


def _judge(family: Family, folder: Path) -> dict[str, Any]:
    """The lowest of nextpnr's figure, our own, and the data sheet's. Adds our path to the log."""
    report = json.loads((folder / "report.json").read_text())
    timing = Timing((folder / "top.sdf").read_text(), family.gaps)
    with (folder / "top.tim").open("a") as log:
        title = f"\nWith the delays that nextpnr lacks: {timing.fmax_mhz:.2f} MHz. Path, in ns:"
        print(title, *timing.path(), sep="\n", file=log)
    theirs = [clock["achieved"] for clock in report["fmax"].values()]
    fmax = min(*theirs, timing.fmax_mhz, family.limit_mhz)
    used = {ours: report["utilization"][cell] for ours, cell in family.resources.items()}
    return {"fmax_mhz": math.floor(100 * fmax) / 100, "resources": used}
