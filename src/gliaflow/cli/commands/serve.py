"""`gliaflow serve`."""

import json
import sys
from contextlib import suppress

import click

from ..options import baud_option, board_option, json_option, note


@click.command()
@click.argument("source", metavar="[SPEC]", required=False)
@board_option
@baud_option
@click.option(
    "--errors",
    type=click.FloatRange(0, 1),
    default=0.0,
    metavar="SHARE",
    help="Flip, drop or repeat this share of the bytes in each direction, such as 0.001.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="For --errors.")
@json_option
def serve(
    source: str | None, board: str | None, baud: int | None, errors: float, seed: int, as_json: bool
) -> None:
    """Simulate a board behind a serial port.

    The first line printed is the port's path: give it as the backend. As in `build`, a spec or a
    saved model sets the format of the weights. Runs until Ctrl-C.
    """
    from ...boards.catalogue import DEFAULT_BOARD, core_for, find_board
    from ...sim.virtual_board import VirtualBoard

    found, config = find_board(board or DEFAULT_BOARD), None
    if source is not None:
        from ...jobs.saved_model import open_job

        job = open_job(source, board)
        found = find_board(job.board)
        config = core_for(found, job.program)
    if sys.stderr.isatty():  # a script may read both streams as one, and wants the path first
        note(f"Starting {found.name}; its simulator is compiled on first use")
    virtual = VirtualBoard(found, config, baud, errors, seed)
    facts = {"port": virtual.path, "board": found.name, "baud": virtual.simulator.baud}
    with suppress(KeyboardInterrupt):
        click.echo(json.dumps(facts) if as_json else virtual.path)
        note(f"A simulated {found.name} is on {virtual.path}. Ctrl-C switches it off.")
        virtual.serve()
