"""The benchmark of blind spots, on one small core."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from gliaflow.hdl.verilog import core_verilog
from gliaflow.sim.regression.cases import CORES

CONFIG = replace(CORES[3], weight_format=CORES[0].weight_format, lane_words=1235)


def test_the_directed_cases_catch_a_fault_in_each_memory_and_in_one_product(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "benchmarks")
    plant_and_try = import_module("blind_spots").plant_and_try
    mutants = plant_and_try(core_verilog(CONFIG), CONFIG, draws=1, cases=0)
    assert len(mutants) == 7 * 3 + 1 + 4
    assert [mutant.change for mutant in mutants if mutant.caught_by is None] == []
