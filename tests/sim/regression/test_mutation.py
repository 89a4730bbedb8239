from dataclasses import replace

import pytest

from gliaflow.errors import GliaflowError
from gliaflow.sim.regression.batch import Outcome, Returns
from gliaflow.sim.regression.mutation import mutate


def test_planted_faults_are_caught_and_the_sound_core_is_not(tmp_path):
    mutants = mutate(12, 30, 0, tmp_path)
    caught = [mutant for mutant in mutants if mutant.caught_by is not None]
    assert [mutant.number for mutant in mutants] == list(range(1, 13))
    assert len(caught) >= 6 and not any(mutant.harmless for mutant in caught)


def test_no_fault_counts_as_caught_if_the_sound_core_fails(tmp_path):
    def all_fail(_, batches):
        failure = Outcome(0, kind="mismatch")
        return [Returns([replace(failure, mutant=m) for m in batch.mutants]) for batch in batches]

    with pytest.raises(GliaflowError, match="no fault planted"):
        mutate(12, 30, 0, tmp_path, all_fail)
