"""The cocotb test. It runs inside the simulator, in a folder that holds its batch."""

import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.task import bridge

from gliaflow.errors import GliaflowError

from ...golden_model.backend import State
from ...golden_model.program import Kind
from ...hdl.assembler import header, stream
from ...hdl.isa import Command
from .batch import Batch, Outcome
from .cases import Case, make_case
from .coverage import bins_of
from .drivers import CoreFault, HarnessDriver
from .scoreboard import Scoreboard
from .stimulus import Stalls


@cocotb.test()
async def regression(dut: Any) -> None:
    batch: Batch = pickle.loads(Path("batch.pickle").read_bytes())
    driver = HarnessDriver(dut)
    with Path("outcomes.pickle").open("wb", buffering=0) as file:
        for mutant in batch.mutants or (0,):
            for number in batch.numbers:
                outcome = replace(await _outcome(driver, batch, number, mutant), mutant=mutant)
                pickle.dump(outcome, file)
                if outcome.kind and batch.mutants:
                    break


_make_case = cache(make_case)  # each mutant meets the same cases


async def _outcome(driver: HarnessDriver, batch: Batch, number: int, mutant: int) -> Outcome:
    driver.dut.mutant.value = 0  # a mutant's reset need not clear up after the one before
    await driver.reset(32)
    driver.dut.mutant.value = mutant
    driver.begin(Stalls())
    outcome, began = Outcome(number), driver.clock()
    scoreboard = Scoreboard(driver, search=not batch.mutants)
    try:
        config = await bridge(driver.identify)()
        if batch.config not in (None, config):
            raise CoreFault("mismatch", f"the core describes itself as {config}")
        case = _make_case(batch.seed, number, config, batch.program)
        outcome = replace(outcome, theme=case.theme, config=config)
        final = await _play(case, driver, scoreboard)
    except (CoreFault, GliaflowError) as fault:
        first, kind = scoreboard.lockstep.first, getattr(fault, "kind", "mismatch")
        window = driver.burst
        if first:  # the search's last run is the one sample, up to the operation at fault
            window = driver.last_run if first.isolated else (began, driver.clock())
        return replace(outcome, kind=kind, message=str(fault), window=window)
    bins = frozenset(bins_of(case, config, final) | driver.events)
    return replace(outcome, bins=bins, cycles=driver.clock() - began)


async def _play(case: Case, driver: HarnessDriver, scoreboard: Scoreboard) -> State:
    driver.begin(case.stalls)
    stimulus = case.stimulus
    if case.reset is not None:
        await bridge(_reset_in_mid_run)(case, driver, case.reset)
    await scoreboard.load(stimulus.program, stimulus.state)
    for run in stimulus.runs:
        await driver.transfer(stream(header(Command.NOTHING, len(run.inputs[0]))), 0)
        await scoreboard.run(run.entry, run.inputs, run.rate)
    return await scoreboard.state()


def _reset_in_mid_run(case: Case, driver: HarnessDriver, share: float) -> None:
    """The core must come back with nothing to say, and keep what the run could not change."""
    program, state, run = case.stimulus.program, case.stimulus.state, case.stimulus.runs[0]
    driver.load(program, state)
    driver.run(run.entry, run.inputs, run.rate)
    began, ended = driver.last_run
    driver.interrupt(run.entry, run.inputs, 1 + int(share * (ended - began)))

    kept, ops = driver.state(), program.entry(run.entry).ops
    for index, matrix in enumerate(program.matrices):
        updated = any(op.kind == Kind.UPDATE and op.matrix == index for op in ops)
        if not updated and not np.array_equal(kept.weights[index], state.weights[index]):
            raise CoreFault("mismatch", f"a reset changed the weights of {matrix.name}")
    changed = kept.memory != state.memory
    for op in ops:
        changed[op.out.at : op.out.at + op.out.size] = False
    if changed.any():
        raise CoreFault("mismatch", f"a reset changed word {changed.argmax()} of the vector memory")
