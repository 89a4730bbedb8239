from dataclasses import replace

import pytest

from gliaflow.boards.catalogue import BOARDS
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.rules.supervised import Supervised
from gliaflow.hdl.config import CoreConfig
from gliaflow.sim.regression.cases import CORES, THEMES, directed_case, directed_numbers, make_case
from gliaflow.sim.regression.coverage import CLIP_BIN, STREAM_EVENTS, all_bins, bins_of
from gliaflow.sim.regression.reach import MEMORY_BINS, memories_reached


def test_the_cases_fit_their_cores_and_reach_every_bin():
    hit = {*STREAM_EVENTS, *MEMORY_BINS, CLIP_BIN}  # a simulator's part, and the directed cases'
    for number in range(1000):
        core = CORES[number % len(CORES)]
        case, model = make_case(0, number, core), GoldenModel()
        core.check(case.stimulus.program)
        model.load(case.stimulus.program, case.stimulus.state)
        for run in case.stimulus.runs:
            model.run(run.entry, run.inputs, run.rate)
        hit |= bins_of(case, core, model.state())
        if hit.issuperset(all_bins(CORES)):
            break
    assert set(all_bins(CORES)) - hit == set()


def test_one_case_reaches_few_bins():
    case = make_case(0, 0, CORES[0])
    hit = bins_of(case, CORES[0], case.stimulus.state) & set(all_bins(CORES))
    assert 0 < len(hit) < len(all_bins(CORES)) / 2


def test_a_short_run_on_one_core_meets_the_users_program_and_every_quick_theme():
    program = Supervised((64, 32, 10)).program()
    themes = {make_case(1, number, CoreConfig(), program).theme for number in range(40)}
    assert themes == {"own program", *THEMES} - {"many clips"}


def test_any_core_gets_cases_that_fit_it():
    least = {"lane_words": 16, "memory": 16, "input_words": 16, "instructions": 8}
    cores = (
        CoreConfig(1, max_columns=4, max_rows=4, **least),
        CoreConfig(16, max_columns=4096, max_rows=16, **least),
        CoreConfig(128, lane_words=16, memory=16, input_words=4096, max_rows=4096, instructions=8),
    )
    for core in cores:
        for number in (*range(40), 250):
            assert core.shortage(make_case(0, number, core).stimulus.program) is None


def reached(made_for, judged_on):
    bins = set()
    for number in directed_numbers(1):
        parts = directed_case(0, number, 1, made_for)
        bins |= memories_reached(parts[0].theme, [part.stimulus for part in parts], judged_on)
    return {name.removeprefix("memory: ") for name in bins}


@pytest.mark.parametrize("core", [*CORES, *(board.core for board in BOARDS.values())])
def test_the_directed_cases_reach_all_of_every_memory(core):
    assert len(reached(core, core)) == len(MEMORY_BINS)


@pytest.mark.parametrize(
    ("size", "missed"),
    [
        ("lane_words", {"weights"}),
        ("memory", {"vectors"}),
        ("max_rows", {"glia"}),
        ("input_words", {"input ring", "input ring's indices"}),
        ("instructions", {"instructions"}),
    ],
)
def test_a_memory_that_is_larger_than_the_cases_is_missed(size, missed):
    core = CORES[0]
    larger = replace(core, **{size: 2 * getattr(core, size)})
    assert reached(core, core) - reached(core, larger) == missed
