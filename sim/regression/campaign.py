"""Splits a regression into batches, gathers what they found, and looks into the first failure."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from gliaflow.errors import InputError
from gliaflow.outputs import check_folder, write_atomically

from ...golden_model.program import Program
from ...hdl.config import CoreConfig
from ...hdl.verilog import TOP, core_verilog
from .batch import Batch, Outcome, Returns
from .cases import CORES, directed_numbers
from .coverage import all_bins
from .result import Regression
from .simulators import simulate
from .waveform import VIEW, WAVEFORM, windows, write_waveform

Mapper = Callable[[Callable[[Batch], Returns], list[Batch]], Iterable[Returns]]

# A batch is an aligned block of one core's cases. That depends on neither the workers nor the
# number of cases, so a case always finds the same leftovers in the core's memories.
# Only the first block counts line coverage, which is slow and has stopped rising by then.
# The others are longer, as starting a simulator costs as much as a hundred cases.
FIRST_BLOCK, BLOCK = 500, 2000


def regress(
    cases: int,
    seed: int,
    out: Path,
    *,
    simulator: str = "verilator",
    first: int = 0,
    directed: bool = True,
    cores: Sequence[CoreConfig] = CORES,
    verilog: Path | None = None,
    program: Program | None = None,
    options: Sequence[str] | None = None,
    mapper: Mapper = map,
    progress: Callable[[int, int], object] | None = None,
) -> Regression:
    """Run cases `first` to `first + cases − 1` on the `cores` in turn, or on a user's `verilog`.

    Each core first gets the directed cases; only the repeat of a failure should go without them.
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
    asked, opening = range(first, first + cases), directed_numbers(len(designs))
    if first < opening.start:
        raise InputError(f"there is no case {first}; the first is {opening.start}")
    check_folder(out)

    def batch_of(number: int) -> tuple[int, int]:
        """Under Icarus the directed cases keep apart, so that the others still find X in RAMs."""
        turn, design = divmod(number, len(designs))
        if turn < 0 and simulator == "icarus":
            return -1, design
        return (turn - FIRST_BLOCK) // BLOCK + 1, design

    numbers = sorted(sorted({*asked, *(opening if directed else ())}), key=batch_of)
    batches = {
        key: Batch(
            *designs[key[1]], seed, tuple(share), simulator, program, len(designs), key[0] == 0
        )
        for key, share in groupby(numbers, batch_of)
    }
    found: dict[int, Outcome] = {}
    hits: Counter[str] = Counter()
    points: dict[Path, Counter[tuple[int, str]]] = {}
    for (_, design), returns in zip(batches, mapper(simulate, list(batches.values())), strict=True):
        for outcome in returns.outcomes:
            hits.update(outcome.bins)
            found[outcome.number] = outcome.kept()
        points.setdefault(sources[design], Counter()).update(returns.points)
        if progress:
            progress(len(found), len(numbers))

    starts = {number: number for number in sorted(found) if found[number].kind}
    for stale in "failure.vcd", WAVEFORM, VIEW:
        (out / stale).unlink(missing_ok=True)
    for number in list(starts)[:1]:
        found[number], starts[number] = _explain(batches[batch_of(number)], found[number], out)

    result = Regression(
        seed,
        simulator,
        outcomes=[found[number] for number in asked],
        directed=[found[number] for number in sorted(found) if number not in asked],
        cores=len(designs) if directed else 0,
        hits={name: hits[name] for name in all_bins([] if verilog else cores)},
        points=points,
    )
    if (out / WAVEFORM).exists():
        result.waveform, result.view = out / WAVEFORM, out / VIEW
    for number, start in starts.items() if options is not None else ():
        words = "--seed", seed, "--first", start, "--cases", number - start + 1
        command = "gliaflow", "regress", *words, "--sim", simulator, *(options or ())
        result.repeat[number] = shlex.join(map(str, command))
    for source, (text, _) in zip(sources, designs, strict=True) if not verilog else ():
        write_atomically(source, text.encode())
    result.write(out)
    return result


def _read(verilog: Path) -> str:
    try:
        text = verilog.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"cannot read {verilog}: {error.strerror}") from error
    if TOP not in text:
        raise InputError(f"{verilog} has no module {TOP}; `gliaflow export` writes one to edit")
    return text


def _explain(batch: Batch, failure: Outcome, out: Path) -> tuple[Outcome, int]:
    """Run the failure again, for its waveform. Also gives the case that a repeat starts from."""
    if failure.place.cycle is None:  # it stopped simulated time
        return failure, failure.number
    # It may need what the cases before it left behind.
    for numbers in (failure.number,), batch.numbers[: batch.numbers.index(failure.number) + 1]:
        shortest = replace(batch, numbers=numbers, explained=failure.number)
        known = failure.kind != "mismatch" and failure.number == batch.numbers[0]
        again = failure if known else simulate(shortest).outcomes[-1]
        if again.kind and (
            cycles := windows(again.place, again.config.lanes if again.config else 1)
        ):
            recorded = simulate(replace(shortest, windows=cycles)).waveform
            write_waveform(out, recorded, again.place, cycles[0].start)
            # The directed cases come by themselves, unless only one case is asked for.
            return again, next((n for n in numbers[:-1] if n >= 0), numbers[0])
    return failure, failure.number
