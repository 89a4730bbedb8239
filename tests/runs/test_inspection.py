"""The cycles that `inspect` works out are those that the RTL takes."""

from dataclasses import replace

import numpy as np
import pytest

from gliaflow.boards.catalogue import find_board
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.program import Kind
from gliaflow.golden_model.rules.supervised import Supervised
from gliaflow.hdl.config import CoreConfig
from gliaflow.hdl.pipeline import SumStages
from gliaflow.runs.inspection.cycles import count_cycles
from gliaflow.sim.regression.programs import random_program
from gliaflow.sim.rtl import RtlSimulator

# The cores of tests/sim/test_rtl.py, so that each is compiled once.
CORES = [
    CoreConfig(1, lane_words=4096),
    find_board("icebreaker").core,
    CoreConfig(16, lane_words=512),
]
each_core = pytest.mark.parametrize("config", CORES, ids=lambda core: f"{core.lanes} lanes")


def samples(rng, entry, count):
    share = rng.choice([0, 0.1, 0.5, 1], (count, 1))
    return [(rng.random((count, n)) < share).astype(np.int16) for n in entry.inputs or (0,)]


def both_counts(core, config, program, entry, inputs):
    core.load(program, State.start(program, 0))
    core.cycles = 0
    core.run(entry.name, inputs)
    # The RTL's count goes on until the pipeline has emptied, and the queue after it.
    last = entry.ops[-1]
    queued = last.send and last.kind != Kind.MULTIPLY_ADD
    ends = SumStages.of(config).stored + 3 + queued
    return core.cycles, count_cycles(config, program, entry, inputs).total.sum() + ends


@each_core
def test_each_instruction_of_a_random_program_takes_the_rtls_cycles(config):
    rng, kinds = np.random.default_rng(config.lanes), set()
    small = replace(config, lane_words=256, memory=256, max_rows=64)
    with RtlSimulator(config) as core:
        for _ in range(8):
            program = random_program(rng, small)
            for entry in program.entries:
                inputs = samples(rng, entry, 4)
                for last, op in enumerate(entry.ops, 1):  # each longer by one instruction
                    part = replace(entry, ops=entry.ops[:last])
                    counted, worked_out = both_counts(
                        core, config, replace(program, entries=(part,)), part, inputs
                    )
                    assert counted == worked_out, part
                    kinds.add(op.kind)
    assert len(kinds) == 4


@each_core
def test_samples_that_fill_the_ring_take_the_rtls_cycles(config):
    rng = np.random.default_rng(0)
    program = Supervised((400, 2)).program()
    learn = program.entry("learn")
    with RtlSimulator(config) as core:
        for spare in 622, 623, 1000, 1646:  # an unused input: two samples just fit, or do not
            entry = replace(learn, inputs=(*learn.inputs, spare))
            inputs = samples(rng, entry, 30)
            wider = replace(program, entries=(entry,))
            counted, worked_out = both_counts(core, config, wider, entry, inputs)
            assert counted == worked_out
