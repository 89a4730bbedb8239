"""`gliaflow mutate`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from ..options import board_option, json_option, out_option, scheduler_option, show


@click.command()
@click.option("--mutants", type=click.IntRange(1, 10_000), default=200, show_default=True)
@click.option("--cases", type=click.IntRange(1, 10**6), default=1000, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@board_option
@scheduler_option
@out_option
@json_option
def mutate(
    mutants: int,
    cases: int,
    seed: int,
    board: str | None,
    scheduler: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """Plant faults in the core's logic and memories, and count how many the regression catches."""
    from ...boards.catalogue import find_board
    from ...runs.executor import map_jobs
    from ...runs.progress import showing
    from ...sim.regression import mutation

    core = find_board(board).core if board else None
    with showing("planted faults") as progress:
        mapper = partial(map_jobs, scheduler=scheduler)
        planted = mutation.mutate(mutants, cases, seed, out / "mutation", mapper, progress, core)
    survivors = [mutant for mutant in planted if mutant.caught_by is None]
    caught = len(planted) - len(survivors)
    lines = [f"Caught {caught} of {len(planted)} planted faults ({caught / len(planted):.1%})"]
    if survivors:
        harmless = sum(mutant.harmless for mutant in survivors)
        lines += [f"{harmless} of the {len(survivors)} survivors cannot change an output"]
    for mutant in survivors:
        seen = "only the timing changed" if mutant.cycles_changed else "no change was seen"
        lines += [f"Survivor {mutant.number}: {mutant.change}"]
        lines += [f"    {mutant.reason or f'no proof; {seen}'}"]
        lines += [f"    {mutant.source}"] if mutant.source else []
    result = {"planted": len(planted), "caught": caught, "mutants": list(map(asdict, planted))}
    show(result, as_json, "\n".join(lines))
