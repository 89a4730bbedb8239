"""`gliaflow export`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ...errors import InputError
from ..options import json_option, out_option, show


@click.command()
@click.argument("source", metavar="SPEC_OR_MODEL")
@click.option(
    "--verilog", is_flag=True, help="The core, its load words and test vectors (default)."
)
@click.option("--onnx", is_flag=True, help="The network with its scaling, as an ONNX file.")
@click.option("--board", metavar="NAME", help="Take this board's core, not the smallest that fits.")
@click.option("--lanes", type=int, help="Multipliers that work side by side.  [default: 4]")
@click.option(
    "--samples",
    type=click.IntRange(1, 10_000),
    default=8,
    show_default=True,
    help="Test vectors for each entry of the program.",
)
@out_option
@json_option
def export(
    source: str,
    verilog: bool,
    onnx: bool,
    board: str | None,
    lanes: int | None,
    samples: int,
    out: Path,
    as_json: bool,
) -> None:
    """Write a model for use in a design of your own. A spec or an example is learnt first."""
    from ...boards.catalogue import core_for
    from ...export import FILES, export_verilog
    from ...hdl.config import CoreConfig
    from ...hdl.fitting import smallest_core
    from ...jobs.saved_model import open_job
    from ...outputs import check_folder, refuse_overwrite, write_together

    job = open_job(source, board, on_board=None)
    verilog, onnx_path = verilog or not onnx, out / f"{Path(source).stem}.onnx"
    targets = [out / name for name in FILES.values()] * verilog + [onnx_path] * onnx
    refuse_overwrite(targets, job.inputs)

    result: dict[str, Any] = {}
    if verilog:
        like = core_for(board, job.program) if board else CoreConfig()
        if lanes is not None:
            like = replace(like, lanes=lanes)
        try:
            config = like if board else smallest_core(job.program, like)
        except InputError as error:
            raise InputError(f"no core of {like.lanes} lanes holds the network: {error}") from error
        config.check(job.program)

    check_folder(out)
    model = job.fitted()
    if onnx:
        from ...onnx.exporter import is_foreign, onnx_bytes

        write_together({onnx_path: onnx_bytes(model)}, [onnx_path] * is_foreign(onnx_path))
        result["onnx"] = onnx_path
    if verilog:
        result |= export_verilog(model, config, out, samples)
    show(result, as_json, "\n".join(f"{role:<13}{path}" for role, path in result.items()))
