import json
from dataclasses import replace

import pytest

from gliaflow.errors import GliaflowError
from gliaflow.sim.regression.batch import Outcome, Returns
from gliaflow.sim.regression.cases import CORES
from gliaflow.sim.regression.equivalence import is_equivalent
from gliaflow.sim.regression.mutation import mutate
from gliaflow.sim.regression.simulators import simulate

SMALL = {"count": 10, "cases": 5, "seed": 0, "core": CORES[1]}


def pretending(kind, claims):
    """A mapper under which every case ends the same way, and that keeps what is to be proved."""

    def mapper(function, jobs):
        if function is simulate:
            return [Returns([Outcome(0, kind=kind, mutant=m) for m in j.mutants]) for j in jobs]
        claims.extend(jobs)
        return [False] * len(jobs)

    return mapper


def test_planted_faults_are_caught_and_the_sound_core_is_not(tmp_path):
    mutants = mutate(out=tmp_path, **SMALL)
    caught = [mutant for mutant in mutants if mutant.caught_by is not None]
    assert [mutant.number for mutant in mutants] == list(range(1, 11))
    assert len(caught) >= 8 and not any(mutant.harmless for mutant in caught)
    assert any("stuck at" in mutant.change or "aliased" in mutant.change for mutant in caught)


def test_no_fault_counts_as_caught_if_the_sound_core_fails(tmp_path):
    with pytest.raises(GliaflowError, match="no fault planted"):
        mutate(out=tmp_path, mapper=pretending("mismatch", []), **SMALL)


def test_only_a_fault_that_changes_nothing_is_proved(tmp_path):
    mutate(out=tmp_path, mapper=pretending(None, claims := []), **SMALL)
    cells = json.loads(claims[0].json)["modules"]["gliaflow_core"]["cells"]

    def is_proved(mode, port, is_target):
        name, bit = next(
            (name, bit)
            for name, cell in cells.items()
            for bit, net in enumerate(cell["connections"].get(port, ()))
            if is_target(cell["type"], net)
        )
        change = (
            f"mutate -mode {mode} -module gliaflow_core -cell {name} -port {port} -portbit {bit}"
        )
        return is_equivalent(replace(claims[0], change=change))

    assert is_proved("const0", "B", lambda kind, net: kind == "$mux" and net == "0")
    assert not is_proved("const0", "A", lambda kind, net: kind == "$mul")  # which is cut out
    assert not is_proved("const0", "CLK", lambda kind, net: kind == "$dff")
