"""`gliaflow train`."""

from pathlib import Path
from typing import Any

import click

from ...errors import LearningError, ToolError
from ..job_options import force_option, sources_argument, spec_options, start_job
from ..options import (
    backend_option,
    baud_option,
    json_option,
    note,
    out_option,
    record_option,
    show,
)


@click.command()
@sources_argument
@spec_options
@backend_option("golden")
@baud_option
@record_option
@out_option
@force_option
@json_option
def train(
    sources: tuple[str, ...],
    changes: dict[str, Any],
    backend: str,
    baud: int | None,
    record: Path | None,
    out: Path,
    force: bool,
    as_json: bool,
) -> None:
    """Learn from a spec, an example or data files, and save the model.

    \b
      gliaflow train data.csv --target species
      gliaflow train left.csv right.csv --rule agree --components 4
      gliaflow train network.onnx data.csv --target species

    If a run is interrupted, the same command takes it up where it stopped.
    """
    job = start_job(sources, changes, backend)
    from ...runs.backend_options import BackendOptions
    from ...runs.output_paths import OutputPaths
    from ...runs.progress import showing
    from ...runs.train import learn_resumably, scored

    paths = OutputPaths.ready(job, out, force, record)
    checkpoint = paths.checkpoint(backend)
    try:
        model = learn_resumably(job, BackendOptions(backend, job.board, baud, record), checkpoint)
    except (KeyboardInterrupt, ToolError):
        if checkpoint.exists():
            note(f"What was learnt is kept in {checkpoint}; the same command goes on from there")
        raise
    except LearningError:
        checkpoint.unlink(missing_ok=True)
        raise
    paths.keep(model)
    checkpoint.unlink(missing_ok=True)
    with showing(None):
        scores = job.score(model)

    result: dict[str, Any] = {
        **scores.as_json(),
        "rows": job.data.rows,
        "test_rows": job.data.held_out,
        "missing_cells": job.data.missing,
        "updates": model.updates_,
        "cycles": model.cycles_,
        "clips": model.state_.clips,
        "backend": backend,
        "import": job.start and job.start.import_report_,
        "model": paths.model,
        "spec": paths.spec,
    }
    lines = [
        f"{job.name}: {scored(job, scores)}",
        f"model  {paths.model}",
        f"spec   {paths.spec}",
    ]
    if cost := result["import"]:
        lines.append("import " + ", ".join(f"{key} {value:.5g}" for key, value in cost.items()))
    show(result, as_json, "\n".join(lines))
