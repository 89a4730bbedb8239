"""The cocotb test. It runs inside the simulator, in a folder that holds its batch."""

import gc
import pickle
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import cocotb
import numpy as np
from cocotb.task import bridge
from cocotb.triggers import Timer

from gliaflow.errors import GliaflowError

from ...golden_model.backend import State
from ...golden_model.lockstep import Lockstep
from ...golden_model.program import Kind
from ...hdl.assembler import header, stream
from ...hdl.config import CoreConfig
from ...hdl.isa import Command
from .backdoors import can_set_clips
from .batch import Batch, Outcome, Place
from .cases import Case, directed_case, make_case
from .coverage import CLIP_BIN, bins_of
from .diagnosis import diagnose
from .drivers import CoreFault
from .harness import HarnessDriver, RecordingDriver
from .reach import memories_reached


@cocotb.test()
async def regression(dut: Any) -> None:
    batch: Batch = pickle.loads(Path("batch.pickle").read_bytes())
    gc.freeze()  # or each full collection walks through all that was imported
    await Timer(1, "ns")  # until the harness has its initial values
    await bridge(_Bench(dut, batch).run)()


class _Bench:
    def __init__(self, dut: Any, batch: Batch) -> None:
        self._batch = batch
        driver = RecordingDriver if batch.windows else HarnessDriver
        self._driver = driver(dut, can_set_clips(batch.verilog))
        self._parts = cache(self._make) if batch.mutants else self._make

    def run(self) -> None:
        with Path("outcomes.pickle").open("wb", buffering=0) as file:
            for mutant in self._batch.mutants or (0,):
                for number in self._batch.numbers:
                    pickle.dump(outcome := self._outcome(number, mutant), file)
                    if outcome.kind and self._batch.mutants:
                        break

    def _make(self, number: int, config: CoreConfig) -> list[Case]:
        batch = self._batch
        if number < 0:
            return directed_case(batch.seed, number, batch.cores, config)
        return [make_case(batch.seed, number, config, batch.program)]

    def _outcome(self, number: int, mutant: int) -> Outcome:
        batch, driver = self._batch, self._driver
        outcome, explained = Outcome(number, mutant=mutant), number == batch.explained
        try:
            config = driver.begin(mutant, batch.windows if explained else ())
            if batch.config not in (None, config):
                raise CoreFault("mismatch", f"the core describes itself as {config}")
            parts = self._parts(number, config)
            outcome = replace(outcome, theme=parts[0].theme, config=config)
            for case in parts:
                final = _play(case, driver, both := Lockstep(driver, search=False))
                if both.first and batch.mutants:
                    raise CoreFault("mismatch", both.first.evidence)
                if both.first:
                    message, place = diagnose(driver, case, both.first, explained)
                    return replace(outcome, kind="mismatch", message=message, place=place)
                if case.theme == "clip count":
                    driver.check_description()
        except (CoreFault, GliaflowError) as error:
            fault = error if isinstance(error, CoreFault) else CoreFault("mismatch", str(error))
            place = Place(driver.clock() if fault.cycle is None else fault.cycle)
            return replace(outcome, kind=fault.kind, message=str(fault), place=place)
        if batch.mutants:
            bins = set()
        elif number < 0:
            bins = memories_reached(case.theme, [part.stimulus for part in parts], config)
            if case.theme == "clip count" and driver.sets_clips:
                bins.add(CLIP_BIN)
        else:
            assert final
            bins = bins_of(case, config, final) | driver.events
        return replace(outcome, bins=frozenset(bins), cycles=driver.clock())


def _play(case: Case, driver: HarnessDriver, both: Lockstep) -> State | None:
    """The final state. It stops at a mismatch, which is then in the driver's last reply."""
    driver.stall(case.stalls)
    if case.reset is not None:
        _reset_in_mid_run(case, driver, case.reset)
    both.load(case.stimulus.program, case.stimulus.state)
    for run in case.stimulus.runs:
        driver.exchange(stream(header(Command.NOTHING, len(run.inputs[0]))), 0)
        both.run(run.entry, run.inputs, run.rate)
        if both.first:
            return None
    return both.state()


def _reset_in_mid_run(case: Case, driver: HarnessDriver, share: float) -> None:
    """The core must come back with nothing to say, and keep what the run could not change."""
    program, state, run = case.stimulus.program, case.stimulus.state, case.stimulus.runs[0]
    driver.load(program, state)
    driver.flush()
    began = driver.clock()
    driver.run(run.entry, run.inputs, run.rate)
    driver.flush()
    driver.interrupt(run.entry, run.inputs, 1 + int(share * (driver.clock() - began)))
    if case.theme == "reset":  # at once, so that a token that outlived the reset is sent too
        driver.run(run.entry, [x[:1] for x in run.inputs], run.rate)

    cycle, kept, ops = driver.clock() + 1, driver.state(), program.entry(run.entry).ops
    for index, matrix in enumerate(program.matrices):
        updated = any(op.kind == Kind.UPDATE and op.matrix == index for op in ops)
        if not updated and not np.array_equal(kept.weights[index], state.weights[index]):
            raise CoreFault("mismatch", f"a reset changed the weights of {matrix.name}", cycle)
    changed = kept.memory != state.memory
    for op in ops:
        changed[op.out.at : op.out.at + op.out.size] = False
    if changed.any():
        message = f"a reset changed word {changed.argmax()} of the vector memory"
        raise CoreFault("mismatch", message, cycle)
    # In other cases, a clip or a step of the random state may land just after the reset.
    clips = kept.clips - (0 if driver.sets_clips else state.clips)
    if case.theme == "reset" and (kept.random, clips) != (1, 0):
        message = f"a reset left the random state at {kept.random}, and the clip count at {clips}"
        raise CoreFault("mismatch", message, cycle)
