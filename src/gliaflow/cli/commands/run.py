"""`gliaflow run`."""

from pathlib import Path
from typing import Any

import click

from ...examples import example_names
from ..job_options import force_option, samples_option, sources_argument, spec_options, start_job
from ..options import backend_option, baud_option, json_option, out_option, record_option, show


@click.command(epilog=f"The examples are {', '.join(example_names())}.")
@sources_argument
@spec_options
@backend_option("rtl", "rtl, netlist")
@baud_option
@record_option
@samples_option
@click.option(
    "--skip-step",
    "skipped",
    multiple=True,
    type=click.Choice(["float", "hardware", "regression", "brian2", "bitstream"]),
    help="Leave a step out; the verdict says so.",
)
@out_option
@force_option
@json_option
def run(
    sources: tuple[str, ...],
    changes: dict[str, Any],
    backend: str,
    baud: int | None,
    record: Path | None,
    samples: int | None,
    skipped: tuple[str, ...],
    out: Path,
    force: bool,
    as_json: bool,
) -> None:
    """Go from data to a checked bitstream and a report.

    \b
      gliaflow run digits
      gliaflow run data.csv --target species

    It learns in fixed and in floating point, learns again in the simulated core and checks every
    bit, runs a cocotb regression, compares with Brian2, and builds the bitstream.
    """
    if backend in ("float", "golden"):
        raise click.BadParameter("it must be rtl, netlist or a port", param_hint="--backend")
    job = start_job(sources, changes, backend, on_board=True)
    from ...runs.backend_options import BackendOptions
    from ...runs.pipeline import Run

    options = BackendOptions(backend, job.board, baud, record)
    done = Run(job, out, options, samples, skipped, force)
    done.go()
    from ...runs.report.page import write_report

    write_report(done)
    show(done.as_json(), as_json, done.summary())
    raise SystemExit(done.exit_code)
