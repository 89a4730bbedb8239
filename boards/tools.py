"""Running Yosys, nextpnr and the packers, which come as Python packages."""

import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from gliaflow.errors import ToolError

from .cache import cached, check_space


@cache
def _entry_point(tool: str) -> EntryPoint:
    # Not PATH: an environment that is not activated, or another Yosys, would change the result.
    for found in entry_points(group="console_scripts", name=tool):
        return found
    raise ToolError(f"{tool} is not installed; install gliaflow again to get it")


def tool_version(tool: str) -> str:
    package = _entry_point(tool).dist
    assert package is not None
    return package.version


def prepare_tool(tool: str) -> None:
    """Let a tool compile itself, alone. It writes the result with no lock, and a second first run
    would overwrite that under a third, which has it mapped into memory."""
    cached("tools", (tool, tool_version(tool)), lambda folder: _run(tool, ["--version"], folder))


def run_yowasp(tool: str, arguments: Sequence[object], folder: Path) -> str:
    """Run a tool in a folder, and return what it printed. Paths must be inside the folder."""
    prepare_tool(tool)
    done = _run(tool, arguments, folder)
    check_space(folder)
    if done.returncode:
        lines = done.stdout.splitlines()
        errors = [line for line in lines if "ERROR" in line] or lines[-20:]
        raise ToolError(f"{tool} failed in {folder}:\n" + "\n".join(errors))
    return done.stdout


def _run(tool: str, arguments: Sequence[object], folder: Path) -> subprocess.CompletedProcess[str]:
    entry = _entry_point(tool)
    launcher = f"import sys, {entry.module} as tool; sys.exit(tool.{entry.attr}())"
    return subprocess.run(
        [sys.executable, "-c", launcher, *map(str, arguments)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
