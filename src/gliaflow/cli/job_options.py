"""The arguments and options with which commands say what to learn. Options override a spec."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from ..rules import RULES
from .options import board_option

if TYPE_CHECKING:
    from ..jobs.job import Job


class Widths(click.ParamType):
    name = "widths"

    def convert(self, value: Any, param: Any, ctx: Any) -> list[int]:
        if value.strip().lower() in ("", "0", "none"):
            return []
        parts: list[Any] = re.split("[,x]", value)
        return [click.INT.convert(part, param, ctx) for part in parts]


class ClassWeight(click.ParamType):
    name = "weights"

    def convert(self, value: Any, param: Any, ctx: Any) -> str | dict[str, float]:
        if "=" not in value:
            return value
        pairs = (part.rpartition("=") for part in value.split(","))
        return {label.strip(): click.FLOAT.convert(n, param, ctx) for label, _, n in pairs}


def _names(texts: Sequence[str]) -> list[str]:
    return [name.strip() for text in texts for name in text.split(",")]


def _several(flag: str, metavar: str, text: str, split: Callable[[Any], list[str]] = list) -> Any:
    return click.option(
        flag, metavar=metavar, multiple=True, callback=lambda _, __, v: split(v) or None, help=text
    )


_LAYOUT = {
    "separator": click.option("--separator", metavar="CHAR", help="Between a file's cells."),
    "decimal": click.option("--decimal", type=click.Choice(".,"), help="Its decimal mark."),
    "header": click.option("--header/--no-header", default=None, help="Whether it names columns."),
    "skip": click.option("--skip", type=click.IntRange(min=0), help="Lines above its table."),
    "encoding": click.option("--encoding", metavar="NAME", help="Its encoding, if not UTF-8."),
    "missing": _several(
        "--missing", "[COLUMN=]VALUE", "A value that marks a gap, such as -9999; or none."
    ),
    "spellings": click.option(
        "--spellings", type=click.Choice(["keep", "join"]), help="Words such as male and MALE."
    ),
    "join": click.option(
        "--join",
        type=click.Choice(["rows", "columns"]),
        help="Several files one after another, or side by side.",
    ),
}
_DATA = {
    "target": click.option("--target", metavar="COLUMN", help="The column to predict."),
    "task": click.option(
        "--task", type=click.Choice(["classify", "regress"]), help="If the target leaves a doubt."
    ),
    "ignore": _several("--ignore", "COLUMNS", "Columns to leave out.", _names),
    "keep": _several("--keep", "COLUMNS", "Inputs that look like clocks or row numbers.", _names),
    "sensors": click.option(
        "--sensor",
        "sensors",
        metavar="COLUMNS",
        multiple=True,
        callback=lambda _, __, texts: [_names([text]) for text in texts] or None,
        help="The columns of one paired sensor; give it twice.",
    ),
    "window": click.option("--window", type=int, help="Rows of a time series in one sample."),
    "test_share": click.option("--test-share", type=float, help="Rows held out.  [default: 0.25]"),
    "hold_out": click.option(
        "--hold-out",
        type=click.Choice(["random", "end", "class-ends"]),
        help="Which rows.  [default: the end, if they are in time order]",
    ),
    "test": _several(
        "--test", "FILE", "Score on this file, and learn from every row of the others."
    ),
}
_MODEL = {
    "rule": click.option("--rule", metavar="NAME", help=f"{', '.join(RULES)}, file.py:name."),
    "n_components": click.option(
        "--components", "n_components", type=int, help="Outputs to learn."
    ),
    "epochs": click.option("--epochs", type=int, help="Passes over the data."),
    "class_weight": click.option(
        "--class-weight", type=ClassWeight(), help="balanced, or such as fault=5,idle=0.5."
    ),
}
_SWEPT = {
    "hidden": click.option("--hidden", type=Widths(), help="Hidden layers: 64, 32x16 or none."),
    "learning_rate": click.option("--learning-rate", type=float, help="Δt at the start."),
    "weight_bits": click.option("--weight-bits", type=int, help="8 to 16."),
}
_TOP = {
    "board": board_option,
    "seed": click.option("--seed", type=int, help="Of the split and the learning.  [default: 0]"),
}

Decorator = Callable[[Callable[..., Any]], Any]


def _gathered(tables: dict[str, dict[str, Any]], name: str) -> Decorator:
    """Adds the options, and hands the command those that were given as one dict."""

    def decorate(command: Callable[..., Any]) -> Any:
        @wraps(command)
        def gather(**options: Any) -> Any:
            given = {f"{at}{key}": options.pop(key) for at, keys in tables.items() for key in keys}
            return command(**options, **{name: {k: v for k, v in given.items() if v is not None}})

        for option in reversed([option for keys in tables.values() for option in keys.values()]):
            option(gather)
        return gather

    return decorate


sources_argument = click.argument(
    "sources", metavar="SPEC|EXAMPLE|FILE...", nargs=-1, required=True
)
samples_option = click.option(
    "--samples",
    type=click.IntRange(min=1),
    help="Check only so many samples of learning, and of answering.  [default: all; netlist 100]",
)
force_option = click.option(
    "--force", is_flag=True, help="Replace a model in --out that learnt other data."
)
layout_options = _gathered({"": _LAYOUT}, "layout")
spec_options = _gathered({"data.": _DATA | _LAYOUT, "model.": _MODEL | _SWEPT, "": _TOP}, "changes")
unswept_options = _gathered({"data.": _DATA | _LAYOUT, "model.": _MODEL, "": _TOP}, "changes")


def start_job(
    sources: Sequence[str],
    changes: dict[str, Any],
    backend: str = "golden",
    on_board: bool | None = None,
) -> "Job":
    from ..jobs.sources import find_spec

    spec, file = find_spec(sources, changes)  # a bad spec is refused before the heavy imports
    from ..backends import SIMULATORS, is_hardware
    from ..jobs.job import Job

    # A board on a port says for itself how much room it has.
    simulated = is_hardware(backend) and backend in SIMULATORS
    job = Job.of(spec, file, simulated or on_board)
    tell(job.data.notes, job.data.missing)
    return job


def tell(notes: Sequence[str], missing: int) -> None:
    """These notes, and from now on each warning of the command, once."""
    from ..data.notes import on_gaps
    from ..runs.progress import noting

    note = click.get_current_context().with_resource(noting())
    for text in *notes, *on_gaps(missing):
        note(text)
