"""The figures of an inspection, as they go into JSON."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import accumulate
from typing import Any

import numpy as np

from ...boards.board import Board
from ...boards.catalogue import core_for, find_board
from ...boards.families import open_platform
from ...errors import InputError
from ...golden_model.formats import Words
from ...golden_model.program import Entry, Kind, Program
from ...hdl.config import CoreConfig
from ...hdl.core import Core
from ...hdl.fitting import smallest_core
from ...jobs.fit_check import check_fit
from ...jobs.job import Job
from ...jobs.saved_model import SavedModel
from .cycles import count_cycles
from .samples import first_samples

Facts = dict[str, Any]


def inspect_job(job: Job | SavedModel) -> tuple[Program, Facts]:
    board = find_board(job.board)
    program, heard = first_samples(job)
    config = board.core_with_format(program)
    firsts = accumulate((len(entry.ops) for entry in program.entries), initial=0)
    refusal = _refusal(job, board)
    return program, {
        "board": board.name,
        "lanes": config.lanes,
        "clock_mhz": board.clock_mhz,
        "fits": refusal is None,
        "shortage": refusal,
        "entries": [
            _entry(board, config, program, entry, first, heard)
            for entry, first in zip(program.entries, firsts, strict=False)
        ],
        "memories": _memories(config, program),
        "block_rams_available": open_platform(board)[1].block_ram().blocks,
        "exports": list(_exports(board, config, program)),
    }


def _refusal(job: Job | SavedModel, board: Board) -> str | None:
    """In the words of the commands that would refuse it, with their advice."""
    try:
        if isinstance(job, Job) and job.start is None:
            check_fit(board, job.plan, job.estimator().get_params())
        core_for(board, job.program)
    except InputError as error:
        return str(error)
    return None


def _entry(
    board: Board,
    config: CoreConfig,
    program: Program,
    entry: Entry,
    first: int,
    heard: Sequence[Words],
) -> Facts:
    """An input takes the samples heard in its place, if they are as wide, or else has no zeros."""
    known = {k: x for k, x in enumerate(heard) if entry.inputs[k : k + 1] == x.shape[1:]}
    sparse = [x for k, x in known.items() if entry.is_sparse(k)]
    samples = len(sparse[0]) if sparse else 0
    widths = entry.inputs or (0,)
    full = [np.ones((max(samples, 1), width), np.int16) for width in widths]

    # In a steady stream each sample follows another, so one goes ahead and is not counted.
    inputs = [known.get(k, x) if sparse else x for k, x in enumerate(full)]
    cycles = count_cycles(config, program, entry, [np.vstack([x[-1:], x]) for x in inputs])
    worst = count_cycles(config, program, entry, [x[[0, 0]] for x in full])
    total = float(cycles.total[1:].mean())
    return {
        "name": entry.name,
        "inputs": entry.inputs,
        "sends": entry.sent,
        "samples": samples,
        "zeros": float(np.mean(np.hstack(sparse) == 0)) if sparse else 0.0,
        "skips_zeros": any(map(entry.is_sparse, range(len(entry.inputs)))),
        "instructions": [
            {
                "number": first + index,
                "name": op.name,
                "kind": op.kind.name.lower(),
                "formula": str(op),
                "wait": float(cycles.wait[1:, index].mean()),
                "work": float(cycles.work[1:, index].mean()),
            }
            for index, op in enumerate(entry.ops)
        ],
        "intake": float(cycles.intake[1:].mean()),
        "cycles": total,
        "cycles_without_zeros": int(worst.total[1]),
        "samples_per_s": board.clock_hz / total,
    }


def _memories(config: CoreConfig, program: Program) -> list[Facts]:
    matrices, entries = program.matrices, program.entries
    ops = [op for entry in entries for op in entry.ops]
    loaded = [matrices[op.matrix].rows for op in ops if op.kind in (Kind.BACKWARD, Kind.UPDATE)]
    uses = {
        "weights": (config.lanes * config.depth(*matrices), config.weights),
        "vectors": (program.memory, config.memory),
        "input ring": (max(sum(entry.inputs) for entry in entries), config.input_words),
        "glia": (max(loaded, default=0), config.max_rows),
        "instructions": (len(ops), config.instructions - 1),
        "inputs to a layer": (max((m.columns for m in matrices), default=0), config.max_columns),
    }
    return [{"name": name, "used": used, "available": room} for name, (used, room) in uses.items()]


def _exports(board: Board, config: CoreConfig, program: Program) -> Iterator[Facts]:
    """The cells of each export that holds the program, by the command that makes it."""
    exports: dict[str, CoreConfig] = {}
    for lanes in dict.fromkeys([CoreConfig().lanes, config.lanes]):
        with suppress(InputError):  # no core of so few lanes is large enough
            smallest = smallest_core(program, replace(CoreConfig(), lanes=lanes))
            exports[f"export --lanes {lanes}"] = smallest
    if not config.shortage(program):
        exports[f"export --board {board.name}"] = config
    ram = open_platform(board)[1].block_ram()
    for command, core in exports.items():
        yield {"command": command, **asdict(ram.cells_of(Core(core)))}
