"""The boards that gliaflow knows, and the way to a user's own."""

import runpy
from pathlib import Path

from gliaflow.errors import InputError

from ..golden_model.program import Program
from ..hdl.config import CoreConfig
from . import icebreaker, tangnano9k, ulx3s_25f, ulx3s_85f
from .board import Board

BOARDS = {file.BOARD.name: file.BOARD for file in (icebreaker, ulx3s_25f, ulx3s_85f, tangnano9k)}
DEFAULT_BOARD = "icebreaker"

# A board, a bundled board's name, or a Python file that sets BOARD.
BoardChoice = Board | str | Path


def find_board(choice: BoardChoice) -> Board:
    if isinstance(choice, Board):
        return choice
    if str(choice).endswith(".py"):
        return _read_board(Path(choice).expanduser())
    if board := BOARDS.get(str(choice).strip().lower()):
        return board
    raise InputError(
        f"board is {choice!r}; it must be one of {', '.join(BOARDS)}, or a board's .py file"
    )


def core_for(choice: BoardChoice, program: Program) -> CoreConfig:
    """The board's core with the program's weight format. Refuses a program that is too big."""
    board = find_board(choice)
    if shortage := board.shortage(program):
        roomy = " and ".join(boards_holding(program)) or "no bundled board"
        raise InputError(f"the network does not fit {board.name}: {shortage}. It fits {roomy}")
    return board.core_with_format(program)


def boards_holding(program: Program) -> list[str]:
    return [name for name, board in BOARDS.items() if not board.shortage(program)]


def _read_board(path: Path) -> Board:
    if not path.is_file():
        raise InputError(f"there is no board file {path}")
    try:
        board = runpy.run_path(str(path)).get("BOARD")
    except Exception as error:  # the user's code can fail in any way
        raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    if not isinstance(board, Board):
        raise InputError(f"{path} must set BOARD to a gliaflow.boards.board.Board")
    return board
