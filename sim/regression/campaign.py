"""Splits a regression into batches, gathers what they found, and looks into the first failure."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from gliaflow.errors import InputError

from ...golden_model.program import Program
from ...hdl.config import CoreConfig
from ...hdl.verilog import TOP, core_verilog
from .batch import Batch, Outcome, Returns
from .cases import CORES
from .coverage import all_bins
from .result import Regression
from .simulators import simulate

Mapper = Callable[[Callable[[Batch], Returns], list[Batch]], Iterable[Returns]]

# A batch is one core's share of an aligned block of cases. That depends on neither the workers
# nor the number of cases, so a case always finds the same leftovers in the core's memories.
BLOCK = 500


def regress(
    cases: int,
    seed: int,
    out: Path,
    *,
    simulator: str = "verilator",
    first: int = 0,
    cores: Sequence[CoreConfig] = CORES,
    verilog: Path | None = None,
    program: Program | None = None,
    options: Sequence[str] | None = None,
    mapper: Mapper = map,
    progress: Callable[[int, int], object] | None = None,
) -> Regression:
    """Run cases `first` to `first + cases − 1` on the `cores` in turn, or on a user's `verilog`.

    A share of the cases run `program`. `options` are the words with which `gliaflow regress` picks
    the same cores and program, for the command that repeats a failure.
    """
    out = Path(out)
    designs: list[tuple[str, CoreConfig | None]]
    if verilog:
        designs, sources, options = [(_read(verilog), None)], [verilog], ["--verilog", str(verilog)]
    else:
        designs = [(core_verilog(config), config) for config in cores]
        sources = [out / f"core-{index}.v" for index in range(len(cores))]
        options = [] if cores is CORES and not program else options
    prepare(out, {} if verilog else dict(zip(sources, (text for text, _ in designs), strict=True)))
    (out / "failure.vcd").unlink(missing_ok=True)

    def place(number: int) -> tuple[int, int]:
        return number // BLOCK, number % len(designs)

    batches = {
        key: Batch(*designs[key[1]], seed, tuple(numbers), simulator, program)
        for key, numbers in groupby(sorted(range(first, first + cases), key=place), place)
    }
    result = Regression(seed, simulator, [], all_bins([] if verilog else cores), {})
    for (_, design), returns in zip(batches, mapper(simulate, list(batches.values())), strict=True):
        result.outcomes += returns.outcomes
        result.points.setdefault(sources[design], Counter()).update(returns.points)
        if progress:
            progress(result.cases, cases)
    result.outcomes.sort(key=lambda outcome: outcome.number)

    for outcome in result.failed:
        start = outcome.number
        if outcome is result.failed[0]:
            start = _record(result, batches[place(outcome.number)], outcome, out / "failure.vcd")
        if options is not None:
            count = outcome.number - start + 1
            words = [
                "--seed",
                seed,
                "--first",
                start,
                "--cases",
                count,
                "--sim",
                simulator,
                *options,
            ]
            result.repeat[outcome.number] = shlex.join(["gliaflow", "regress", *map(str, words)])
    result.write(out)
    return result


def prepare(out: Path, files: dict[Path, str]) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        for path, text in files.items():
            path.write_text(text)
    except OSError as error:
        raise InputError(f"cannot write to {out}: {error.strerror}") from error


def _read(verilog: Path) -> str:
    try:
        text = verilog.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {verilog}: {error.strerror}") from error
    if TOP not in text:
        raise InputError(f"{verilog} has no module {TOP}; `gliaflow export` writes one to edit")
    return text


def _record(result: Regression, batch: Batch, failure: Outcome, waveform: Path) -> int:
    """Write the failure's waveform. Returns the case from which to start in order to repeat it."""
    if not failure.window:
        return failure.number
    shortest = replace(batch, numbers=(failure.number,))
    alone = failure if batch.numbers[0] == failure.number else simulate(shortest).outcomes[0]
    if alone.kind:
        failure = alone
    else:  # it needs what the cases before it left behind
        shortest = replace(batch, numbers=batch.numbers[: batch.numbers.index(failure.number) + 1])
    if recorded := simulate(replace(shortest, window=failure.window)).waveform:
        waveform.write_bytes(recorded)
        result.waveform = waveform
    return shortest.numbers[0]
