"""Putting a bitstream on a board, with openFPGALoader."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from gliaflow.errors import InputError, ToolError

from .board import Board
from .families import open_platform

LOADER = "openFPGALoader"
HOW_TO_GET = (
    "Install it with `apt install openfpgaloader` or `brew install openfpgaloader`; for other "
    "systems see https://trabucayre.github.io/openFPGALoader/guide/install.html"
)

# As it is sold, the iCEBreaker's programmer reaches the FPGA only through the flash.
_FLASH_ONLY = ("ice40_generic",)


def default_target(board: Board) -> str:
    return "flash" if board.loader in _FLASH_ONLY else "ram"


def loader_command(board: Board, bitstream: Path, target: str) -> list[str]:
    if not board.loader:
        raise InputError(f"{board.name} has no `loader`: give it {LOADER}'s name for the board")
    suffix = open_platform(board)[1].bitstream
    if bitstream.suffix != suffix or not bitstream.stat().st_size:
        raise InputError(f"{bitstream} is not a bitstream for {board.name}, which takes {suffix}")
    where = "--write-flash" if target == "flash" else "--write-sram"
    return [LOADER, "--board", board.loader, where, str(bitstream.absolute())]


def run_loader(command: list[str]) -> None:
    """Run the loader, and show what it prints on standard error."""
    if not shutil.which(LOADER):
        raise ToolError(f"{LOADER} is not on the PATH. {HOW_TO_GET}\nThen: {shlex.join(command)}")
    failed = False
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as loader:
        for line in loader.stdout or ():
            sys.stderr.write(line)
            # When an iCE40 does not start, the loader says so and still exits with 0.
            failed |= "FAIL" in line
    if failed or loader.returncode:
        raise ToolError(
            f"{LOADER} failed. Check the cable, that no program holds the board's port, and that "
            f"you may use the USB device (on Linux, {LOADER}'s udev rules allow it)"
        )
