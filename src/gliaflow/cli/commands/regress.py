"""`gliaflow regress`."""

from functools import partial
from pathlib import Path

import click

from ...errors import InputError
from ..options import board_option, json_option, out_option, scheduler_option, show


@click.command()
@click.argument("source", required=False)
@click.option("--cases", type=click.IntRange(1, 10**6), default=100, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option(
    "--first", type=int, help="The first case's number. With --cases 1, run that case alone."
)
@click.option(
    "--sim", type=click.Choice(["verilator", "icarus"]), default="verilator", show_default=True
)
@click.option(
    "--verilog",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Check this edit of gliaflow_core in place of the generated ones.",
)
@board_option
@scheduler_option
@out_option
@json_option
def regress(
    source: str | None,
    cases: int,
    seed: int,
    first: int | None,
    sim: str,
    verilog: Path | None,
    board: str | None,
    scheduler: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """Check the core against the golden model through cocotb.

    Directed cases check every word of every memory, and random cases follow.
    Five small cores take turns. With --board it is that board's core. With SOURCE (a spec, an
    example or a saved model) it is the core that would be built, and some cases run its program.
    """
    from ...runs import executor
    from ...runs.progress import showing
    from ...sim import regression
    from ...sim.regression.cases import CORES

    cores, program, options = CORES, None, [*([source] if source else [])]
    if verilog and (source or board):
        raise InputError("--verilog names the core, so it goes with neither --board nor a spec")
    if source or board:
        from ...boards.catalogue import core_for, find_board
        from ...jobs.saved_model import open_job

        options += ["--board", board] if board else []
        job = open_job(source, board) if source else None
        found = find_board(job.board if job else str(board))
        program = job.program if job else None
        cores = (core_for(found, program) if program else found.core,)
    with showing("regression") as progress:
        result = regression.regress(
            cases,
            seed,
            out / "regression",
            simulator=sim,
            first=first or 0,
            directed=first is None or cases > 1,
            cores=cores,
            verilog=verilog,
            program=program,
            options=options,
            mapper=partial(executor.map_jobs, scheduler=scheduler),
            progress=progress,
        )
    show(result.as_json(), as_json, result.summary())
    raise SystemExit(1 if result.failures else 0)
