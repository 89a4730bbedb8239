"""`gliaflow compare`."""

from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..job_options import samples_option, sources_argument, spec_options, start_job, tell
from ..options import backend_option, baud_option, json_option, out_option, record_option, show

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@sources_argument
@spec_options
@backend_option("rtl", "rtl, netlist, brian2")
@click.option("--against", metavar="NAME", help="Brian2's other side.  [default: rtl]")
@baud_option
@record_option
@samples_option
@click.option("--inputs", type=_FILE, multiple=True, help="A model's data, or a recording.")
@click.option(
    "--capture",
    type=_FILE,
    help="What hardware answered: a recording, a log, a VCD or an analyser's CSV.",
)
@click.option(
    "--signal",
    "signals",
    metavar="ROLE=NAME",
    multiple=True,
    help="A waveform's data, valid, ready, clock or serial signal, if its name does not tell.",
)
@click.option("--standalone", is_flag=True, help="The log is a stand-alone image's.")
@click.option("--step", type=float, help="The --step with which that image was built.")
@out_option
@json_option
def compare(
    sources: tuple[str, ...],
    changes: dict[str, Any],
    backend: str,
    against: str | None,
    baud: int | None,
    record: Path | None,
    samples: int | None,
    inputs: tuple[Path, ...],
    capture: Path | None,
    signals: tuple[str, ...],
    standalone: bool,
    step: float | None,
    out: Path,
    as_json: bool,
) -> None:
    """Check a backend, or a captured log, against the golden model.

    \b
      gliaflow compare digits --backend netlist
      gliaflow compare digits --backend brian2 --against golden
      gliaflow compare model.glia --inputs data.csv --backend /dev/ttyUSB1
      gliaflow compare model.glia --inputs data.csv --capture answers.log

    A spec is learnt and then answered; a model with --inputs only answers. The exit code is 1 if
    anything differs, and 2 if a capture cannot be read.
    """
    from ...jobs.sources import is_model

    if against and backend != "brian2":
        raise InputError("--against goes with --backend brian2")
    if (standalone or step is not None or signals) and not capture:
        raise InputError("--standalone, --step and --signal describe a log: give it with --capture")
    saved = len(sources) == 1 and is_model(sources[0])
    if (inputs or capture or saved) and not (saved and inputs):
        raise InputError("a saved model and --inputs go together: compare MODEL --inputs FILE")
    hardware = (against or "rtl") if backend == "brian2" else backend

    from ...jobs.saved_model import SavedModel
    from ...outputs import refuse_overwrite
    from ...runs.backend_options import BackendOptions
    from ...runs.compare import check_log, with_brian2, with_golden
    from ...runs.progress import showing

    named = {role: name for role, _, name in (signal.partition("=") for signal in signals)}
    reading = {"standalone": standalone, "step": step, "signals": named}
    if saved and (log := check_log(sources[0], inputs, capture, changes, **reading)):
        _finish(log, as_json)
    job = (
        SavedModel.of(sources[0], changes, inputs)
        if saved
        else start_job(sources, changes, hardware)
    )
    if isinstance(job, SavedModel):
        tell(job.query.notes, job.query.missing)
    refuse_overwrite(filter(None, [record]), job.inputs)
    options = BackendOptions(hardware, job.board, baud, record)
    if backend == "brian2":
        with showing(f"Comparing Brian2 with {hardware}"):
            result = with_brian2(job, options, out)
    else:
        with showing(f"Running {hardware} beside the golden model") as advance:
            result = with_golden(job, options, samples, advance)
    _finish(result, as_json)


def _finish(result: dict[str, Any], as_json: bool) -> None:
    show(result, as_json, result["summary"])
    raise SystemExit(0 if result.get("passed", not result.get("mismatches")) else 1)
