"""`gliaflow init`."""

from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..job_options import spec_options, start_job
from ..options import json_option, show


@click.command()
@click.argument("sources", metavar="[EXAMPLE|FILE...]", nargs=-1)
@spec_options
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The spec to write, or its folder.  [default: NAME.toml]",
)
@json_option
def init(
    sources: tuple[str, ...], changes: dict[str, Any], out: Path | None, as_json: bool
) -> None:
    """Write a commented spec to edit, for an example or for your own data.

    \b
      gliaflow init                     writes digits.toml
      gliaflow init mine.toml           the same, by another name
      gliaflow init data.csv --target species
    """
    from ...jobs.spec_writer import spec_text
    from ...outputs import write_atomically

    new = [name for name in sources if name.lower().endswith(".toml")]
    if out is None and new:
        out, sources = Path(new[-1]), tuple(name for name in sources if name != new[-1])
    job = start_job(sources or ["digits"], changes)
    path = out or Path()
    if path.suffix.lower() != ".toml":
        path /= f"{job.name}.toml"
    if path.exists():
        raise InputError(f"{path} is there already; name another spec with --out")
    title = "A gliaflow spec. To set a key that is commented out, remove its #."
    write_atomically(path, spec_text(job.spec, path.parent, title, job.defaults()).encode())
    show({"spec": path}, as_json, f"Wrote {path}. Next: gliaflow run {path}")
