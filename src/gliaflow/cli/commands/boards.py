"""`gliaflow boards`."""

from typing import TYPE_CHECKING, Any

import click

from ..options import json_option, show

if TYPE_CHECKING:
    from ...boards.board import Board

_COLUMNS = {
    "board": lambda facts: facts["name"],
    "FPGA": lambda facts: facts["fpga"],
    "lanes": lambda facts: facts["lanes"],
    "weights": lambda facts: f"{facts['weights']:,}",
    "MHz": lambda facts: f"{facts['clock_mhz']:g}",
    "peak M updates/s": lambda facts: f"{facts['peak_updates_per_s'] / 1e6:,.0f}",
    "baud": lambda facts: f"{facts['baud']:,}",
}


@click.command()
@click.argument("names", metavar="[BOARD]...", nargs=-1)
@json_option
def boards(names: tuple[str, ...], as_json: bool) -> None:
    """List the boards, with their capacity and speed. BOARD may be a board file of your own."""
    from ...boards.catalogue import BOARDS, find_board

    found = [_facts(find_board(name)) for name in names or BOARDS]
    rows = [list(_COLUMNS), *([str(cell(facts)) for cell in _COLUMNS.values()] for facts in found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<<" + ">" * (len(_COLUMNS) - 2)
    lines = (
        "  ".join(f"{text:{a}{w}}" for text, a, w in zip(row, aligns, widths, strict=True))
        for row in rows
    )
    show({"boards": found}, as_json, "\n".join(lines))


def _facts(board: "Board") -> dict[str, Any]:
    core = board.core
    cycles_an_update = 2 if core.single_port else 1  # a read, and then a write
    return {
        "name": board.name,
        "fpga": board.fpga,
        "lanes": core.lanes,
        "weights": core.weights,
        "max_inputs": core.max_columns,
        "max_neurons": core.max_rows,
        "clock_mhz": board.clock_mhz,
        "peak_updates_per_s": core.lanes * board.clock_hz // cycles_an_update,
        "baud": board.baud,
    }
