"""Finding the simulators, which come from conda-forge on first use."""

import asyncio
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gliaflow.errors import ToolError
from gliaflow.outputs import write_atomically

from ..boards.cache import cached, check_space, is_cached

_PACKAGES = {"verilator": "verilator >=5.036", "iverilog": "iverilog >=12"}


def _setting(tool: str) -> str:
    """The environment variable that names the user's own copy of the tool."""
    return f"GLIAFLOW_{tool.upper()}"


def is_installed(tool: str) -> bool:
    """Whether using the tool would start no download."""
    return bool(os.environ.get(_setting(tool))) or is_cached("tools", _PACKAGES[tool])


def tool_folder(tool: str) -> Path:
    """The folder that holds `verilator` or `iverilog`, and the programs that it calls."""
    if own := os.environ.get(_setting(tool)):
        if not (found := shutil.which(own)):
            raise ToolError(f"{_setting(tool)} is {own!r}, which is not a program")
        return Path(found).absolute().parent
    return cached("tools", _PACKAGES[tool], lambda prefix: _install(tool, prefix)) / "bin"


def tool_path(tool: str) -> str:
    """A PATH with the tool on it. Conda's `python` must not shadow the one that is running."""
    folders = Path(sys.executable).parent, tool_folder(tool), os.environ.get("PATH", os.defpath)
    return os.pathsep.join(map(str, folders))


def run_tool(tool: str, arguments: Sequence[object], folder: Path | None = None) -> str:
    """Run the tool, and return what it printed."""
    settings = {"PATH": tool_path(tool)}
    if " " in f"{tool_folder(tool)}{folder}":
        settings["VERILATOR_BIN"] = "env verilator_bin"  # by PATH, as its script quotes nothing
        arguments = [*_relative_paths(tool, arguments, folder or Path()), *arguments]
    done = subprocess.run(
        [tool_folder(tool) / tool, *map(str, arguments)],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        check_space(folder or Path())
        raise ToolError(f"{tool} failed:\n" + "\n".join(done.stdout.splitlines()[-20:]))
    return done.stdout


def _relative_paths(tool: str, arguments: Sequence[object], folder: Path) -> list[str]:
    """Options that spare make and Icarus a space in the cache's path, which they cannot take."""
    if tool == "iverilog" and (parts := tool_folder(tool).parent / "lib" / "ivl").is_dir():
        return [f"-B{os.path.relpath(parts.resolve(), folder.resolve())}", f"-BM{parts}"]
    if "--build" not in arguments:
        return []
    root = run_tool("verilator", ["--getenv", "VERILATOR_ROOT"]).strip()
    from_build = os.path.relpath(Path(root).resolve(), folder.resolve() / "obj_dir")
    return ["--no-MMD", "-MAKEFLAGS", f"CURDIR=. VERILATOR_ROOT={from_build}"]


def _install(tool: str, prefix: Path) -> None:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [_PACKAGES[tool]], virtual_packages=machine)
        await rattler.install(records, prefix, show_progress=False)

    print(f"Installing {tool} from conda-forge into {prefix} (once only)", file=sys.stderr)
    try:
        with ThreadPoolExecutor(1) as thread:  # in a notebook, this one already runs a loop
            thread.submit(asyncio.run, install()).result()
    except Exception as error:  # rattler's errors share no base class
        raise ToolError(
            f"could not install {tool} from conda-forge: {error}. "
            f"Set {_setting(tool)} to use your own."
        ) from error
    for specs in prefix.glob("lib/gcc/*/*/specs"):  # conda leaves a space in the path unescaped
        escaped = specs.read_text().replace(str(prefix), str(prefix).replace(" ", "\\ "))
        write_atomically(specs, escaped.encode())
