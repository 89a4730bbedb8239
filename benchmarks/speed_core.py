"""The core's learning speed: each board's clock over cycles counted in RTL simulation."""

import numpy as np
from common import main, mnist

from gliaflow.boards.catalogue import core_for, find_board
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.formats import ONE
from gliaflow.golden_model.lockstep import Lockstep
from gliaflow.golden_model.program import Kind, Space
from gliaflow.golden_model.rules.supervised import Supervised
from gliaflow.sim.rtl import RtlSimulator


def shares(core, program, lit, cycles):
    """Where a sample's cycles go, when `lit` of its inputs are not zero."""
    spent = dict.fromkeys(["useful", "padding rows", "second port", "rows in and out"], 0.0)
    for op in program.entry("learn").ops:
        if op.kind == Kind.MULTIPLY_ADD:
            continue
        matrix = program.matrices[op.matrix]
        columns = (lit if op.c.space == Space.INPUT_0 else matrix.columns) + 1
        columns -= op.kind == Kind.BACKWARD
        passes = columns * -(-matrix.rows // core.lanes)
        spent["useful"] += columns * matrix.rows / core.lanes
        spent["padding rows"] += passes - columns * matrix.rows / core.lanes
        spent["second port"] += passes * (core.single_port and op.kind == Kind.UPDATE)
        spent["rows in and out"] += matrix.rows
    spent["latency and the rest"] = cycles - sum(spent.values())
    return {name: round(count / cycles, 3) for name, count in spent.items()}


def learn(name, hidden, x, t):
    board = find_board(name)
    program = Supervised((x.shape[1], hidden, t.shape[1])).program()
    with Lockstep(RtlSimulator(core_for(board, program))) as core:
        core.load(program, State.start(program, 0))
        core.run("learn", [x, t], 1 / 64)
    cycles, lit = core.cycles / len(x), np.count_nonzero(x) / len(x)
    updates = program.weight_count - hidden * (x.shape[1] - lit)
    return {
        "mismatches": core.mismatches,
        "clock_mhz": board.clock_mhz,
        "cycles": round(cycles, 1),
        "microseconds": round(cycles / board.clock_mhz, 2),
        "samples_a_second": round(board.clock_hz / cycles),
        "million_updates_a_second": round(updates * board.clock_mhz / cycles),
        "shares": shares(board.core, program, lit, cycles),
    }


def measure(data):
    images, labels, *_ = mnist(data)
    rows = np.random.default_rng(0).permutation(len(images))[:10_000]
    x, t = 16 * images[rows].astype(np.int16), ONE * np.eye(10, dtype=np.int16)[labels[rows]]
    boards = [("icebreaker", 64), ("tangnano9k", 16), ("ulx3s-25f", 32)]
    boards += [("ulx3s-85f", hidden) for hidden in (64, 96, 192)]
    return {f"{name} 784-{hidden}-10": learn(name, hidden, x, t) for name, hidden in boards} | {
        "ulx3s-85f 784-64-10, no zeros": learn("ulx3s-85f", 64, x[:1000] + 16, t[:1000]),
        "ulx3s-85f 8-8-2, one step": learn("ulx3s-85f", 8, x[:1, :8] + 16, t[:1, :2]),
    }


if __name__ == "__main__":
    main(measure)
