"""The options and the printing that commands share."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

out_option = click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="gliaflow-out",
    show_default=True,
    help="The folder for what this command writes.",
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the result as JSON, alone on standard output."
)
board_option = click.option(
    "--board", metavar="NAME", help="A board's name, or a board file of your own."
)
baud_option = click.option(
    "--baud", type=click.IntRange(min=1), help="The serial port's rate, if not the board's own."
)
record_option = click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Keep the starting state, the inputs and the outputs in this file.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, in place of this machine's cores."
)


def backend_option(default: str, names: str = "float, golden, rtl, netlist") -> Any:
    return click.option(
        "--backend",
        default=default,
        show_default=True,
        metavar="NAME",
        help=f"One of {names}; or a serial port, or a pyserial URL.",
    )


def show(result: Mapping[str, Any], as_json: bool, summary: str) -> None:
    click.echo(json.dumps(result, indent=2, default=str) if as_json else summary)


def note(text: str) -> None:
    click.echo(text, err=True)
