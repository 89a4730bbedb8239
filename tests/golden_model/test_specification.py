"""The fast kernels against the plain specification."""

import numpy as np
import pytest

from gliaflow.golden_model.formats import Format
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.lockstep import compare_states
from gliaflow.golden_model.program import Kind
from gliaflow.golden_model.specification import Specification
from gliaflow.hdl.config import CoreConfig
from gliaflow.sim.regression.cases import CORES, make_case

# The kernels work on 32 rows or columns at once, so some programs must be wider than that.
WIDE = CoreConfig(32, Format(14, 11), 600, False, 400, 512, 128, 128, 32)


def stimuli(core, count):
    """The regression's own cases: of its numbers, every thirteenth may use the whole core."""
    return (make_case(1, 13 * number + 12, core).stimulus for number in range(count))


def agrees(stimulus):
    both = GoldenModel(), Specification()
    for backend in both:
        backend.load(stimulus.program, stimulus.state)
    for run in stimulus.runs:
        few = [x[:8] for x in run.inputs]
        if not np.array_equal(*(backend.run(run.entry, few, run.rate) for backend in both)):
            return False
    fast, plain = (backend.state() for backend in both)
    same_clips = fast.clips_by_op == plain.clips_by_op
    return same_clips and compare_states(stimulus.program, fast, plain) is None


@pytest.mark.parametrize("core", [*CORES, WIDE], ids=lambda core: f"{core.lanes} lanes")
def test_the_kernels_equal_the_specification_on_random_programs(core):
    assert all(map(agrees, stimuli(core, 80)))


@pytest.mark.parametrize("kind", Kind)
def test_a_wrong_clip_count_in_any_operation_is_seen(monkeypatch, kind):
    count = Specification._count
    monkeypatch.setattr(
        Specification,
        "_count",
        lambda self, op, clipped: count(self, op, clipped[1:] if op.kind == kind else clipped),
    )
    assert not all(map(agrees, stimuli(WIDE, 40)))
