"""`gliaflow inspect`."""

from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..job_options import sources_argument, spec_options, start_job, tell
from ..options import json_option, show


@click.command()
@sources_argument
@spec_options
@click.option(
    "--inputs",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    help="A model's data, whose zeros save cycles.",
)
@json_option
def inspect(
    sources: tuple[str, ...], changes: dict[str, Any], inputs: tuple[Path, ...], as_json: bool
) -> None:
    """List a network's instructions with their cycles, its memories, and the cells it needs.

    \b
      gliaflow inspect digits --board ulx3s-85f
      gliaflow inspect model.glia --inputs data.csv

    No simulator or synthesis tool runs. A network that does not fit the board is explained too.
    """
    from ...jobs.sources import is_model

    saved = len(sources) == 1 and is_model(sources[0])
    if inputs and not saved:
        raise InputError("--inputs goes with a saved model; a spec has data of its own")

    from ...jobs.saved_model import SavedModel
    from ...runs.inspection import as_text, inspect_job

    job = (
        SavedModel.of(sources[0], changes, inputs)
        if saved
        else start_job(sources, changes, on_board=False)
    )
    if isinstance(job, SavedModel):
        tell(job.query.notes, job.query.missing)
    program, facts = inspect_job(job)
    show(facts, as_json, as_text(program, facts))
