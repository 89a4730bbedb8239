"""`gliaflow build`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..options import baud_option, board_option, json_option, note, out_option, show


@click.command()
@click.argument("source", metavar="[SPEC]", required=False)
@board_option
@baud_option
@click.option("--clock", type=float, metavar="MHZ", help="The clock, if not the board's own.")
@click.option(
    "--uart-pins",
    nargs=2,
    metavar="RX TX",
    help="Other pins of the FPGA for the UART, such as 4 2.",
)
@click.option("--standalone", is_flag=True, help="Build the model in, to learn with no PC.")
@click.option(
    "--step",
    type=float,
    help="With --standalone: the value of one count of a raw reading, in the model's units.",
)
@out_option
@json_option
def build(
    source: str | None,
    board: str | None,
    baud: int | None,
    clock: float | None,
    uart_pins: tuple[str, str] | None,
    standalone: bool,
    step: float | None,
    out: Path,
    as_json: bool,
) -> None:
    """Build a bitstream that meets timing.

    One bitstream learns any network that fits the board. A spec, an example's name or a saved
    model sets the format of the weights, and is checked to fit. A build that misses its clock
    leaves no bitstream, and exits with 1.
    """
    from ...boards.build import build_bitstream
    from ...boards.catalogue import DEFAULT_BOARD, core_for, find_board

    if standalone and source is None:
        raise InputError("--standalone needs the model to build in: a saved model or a spec")
    if step is not None and not standalone:
        raise InputError("--step only has a meaning with --standalone")
    if source is None:
        found = find_board(board or DEFAULT_BOARD)
        config = found.core
    else:
        from ...jobs.saved_model import open_job

        job = open_job(source, board)
        found = find_board(job.board)
        config = core_for(found, job.program)
    if clock is not None:
        found = replace(found, clock_mhz=clock)
    if uart_pins:
        found = replace(found, uart_pins=uart_pins)

    design: Any = None
    if standalone:
        from ...standalone import standalone_design

        config, design = standalone_design(job.fitted(), found, step)
        baud = baud or design.baud
    built = build_bitstream(found, config, out, baud, design, progress=note)
    if built.baud > found.baud and not found.uart_pins:
        note(f"Note: the USB bridge of {found.name} is only known to reach {found.baud:,} baud")

    result, summary = asdict(built), built.summary()
    if standalone:
        result["standalone"] = design.describe(baud)
        summary += f"\n{design.summary()}"
    show(result, as_json, summary)
