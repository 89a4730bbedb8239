"""`gliaflow sweep`."""

import json
import tomllib
from pathlib import Path
from typing import Any

import click

from ..job_options import Widths, sources_argument, start_job, unswept_options
from ..options import json_option, out_option, scheduler_option, show


class Several(click.ParamType):
    name = "list"

    def __init__(self, each: click.ParamType) -> None:
        self.each = each

    def convert(self, value: Any, param: Any, ctx: Any) -> list[Any]:
        return [self.each.convert(part, param, ctx) for part in value.split(",")]


class Axis(click.ParamType):
    name = "key=values"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, list[Any]]:
        key, _, values = value.partition("=")
        try:
            listed = tomllib.loads(f"values = [{values}]")["values"]
        except tomllib.TOMLDecodeError:
            listed = [word.strip() for word in values.split(",")]  # such as mfe,lms
        if not listed:
            self.fail("give it as KEY=VALUE,VALUE", param, ctx)
        return key.strip().replace("-", "_"), listed


@click.command()
@sources_argument
@click.option("--hidden", type=Several(Widths()), help="Such as 16,32,64x32.")
@click.option("--weight-bits", type=Several(click.INT), help="Such as 8,12,16.")
@click.option("--learning-rate", type=Several(click.FLOAT), help="Such as 0.125,0.03.")
@click.option("--vary", type=Axis(), multiple=True, help="Any other key of [model]: beta=1,2.")
@click.option("--seeds", type=click.IntRange(1, 1000), default=3, show_default=True)
@click.option(
    "--within",
    type=click.FloatRange(min=0),
    default=0.01,
    show_default=True,
    help="A design works if its score is within this share of the best.",
)
@unswept_options
@scheduler_option
@out_option
@json_option
def sweep(
    sources: tuple[str, ...],
    changes: dict[str, Any],
    vary: tuple[tuple[str, list[Any]], ...],
    seeds: int,
    within: float,
    scheduler: str | None,
    out: Path,
    as_json: bool,
    **named: list[Any] | None,
) -> None:
    """Try many sizes, formats and rates, and name the smallest design that works.

    Each design's score stands beside its weight memory and its cycles a sample. With no list
    given, three sizes are tried at 8, 12 and 16 bits.
    """
    job = start_job(sources, changes, on_board=False)
    from ...outputs import check_folder, csv_text, refuse_overwrite, write_together
    from ...runs.progress import showing
    from ...runs.sweep import default_axes, sweep

    files = {
        "table": out / f"{job.name}.sweep.csv",
        "runs": out / f"{job.name}.runs.csv",
        "plot": out / f"{job.name}.sweep.png",
    }
    refuse_overwrite(files.values(), job.inputs)
    check_folder(out)
    axes = {key: values for key, values in named.items() if values} | dict(vary)
    with showing("Sweeping") as advance:
        found = sweep(job, axes or default_axes(job), seeds, within, scheduler, advance)
    from ...runs.report.figures import sweep_plot

    tables = (csv_text(table).encode() for table in (found.table, found.runs))
    contents = dict(zip(files.values(), [*tables, sweep_plot(found)], strict=True))
    write_together(contents, keep_old=contents)

    designs = json.loads(found.table.to_json(orient="records"))
    pick = None if found.pick is None else designs[found.pick]
    verdict = f"No design both fits {job.board} and beats a constant answer with every seed."
    if pick:
        settings = ", ".join(f"{key} {pick[key]}" for key in found.keys) or "the spec's own"
        verdict = f"The smallest that fits {job.board}, within {within:.1%} of the best: {settings}"
    table = found.table.to_string(index=False, na_rep="-", float_format="{:.5g}".format)
    result = {"score": found.score, "designs": designs, "pick": pick, **files}
    show(result, as_json, f"{table}\n{verdict}\nTable: {files['table']}\nPlot:  {files['plot']}")
