"""The self-test passes a sound core, and finds each fault that is planted in its Verilog."""

import json
import re
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from gliaflow.boards.selftest import all_checks, selftest
from gliaflow.cli import main
from gliaflow.golden_model.formats import Format
from gliaflow.hdl.config import CoreConfig
from gliaflow.hdl.verilog import core_verilog
from gliaflow.sim.rtl import StreamSimulator

CONFIG = CoreConfig(4, Format(), 100, True, 70, 64, 32, 32, 32)

# The memory, its bit (None: two addresses share a word), and the check that has to notice.
MEMORY_FAULTS = [
    ("weights", 0, "weight and vector memory"),
    ("weights", 15, "weight and vector memory"),
    ("weights", None, "weight and vector memory"),
    ("vectors", 3, "weight and vector memory"),
    ("vectors", None, "weight and vector memory"),
    ("glia", 0, "glia memory"),
    ("glia", None, "glia memory"),
    ("ring", 0, "input memory"),
    ("ring", None, "input memory"),
    ("ring", 18, "zero skipping"),
    ("code", 0, "instruction memory"),
    ("code", None, "instruction memory"),
    ("sigmoid", 0, "sigmoid table"),
]
MULTIPLIERS = ["lanes.lane_0", "lanes.lane_3", "scaler", "finisher"]


@cache
def faulty_verilog():
    """One design with every fault, of which the variable FAULT switches one on."""
    text = core_verilog(CONFIG)

    def on(number):
        return f"fault == {number + 1}"

    for number, (memory, bit, _) in enumerate(MEMORY_FAULTS):
        name = rf"(?:\\{memory}\$\d+ |{memory})"
        last = int(re.search(rf"reg \[\d+:0\] {name} \[(\d+):0\];", text)[1])
        victim = last - 9 if memory == "code" else last  # the driver keeps the last instruction

        def plant(read, number=number, bit=bit, victim=victim):
            hit = f"{on(number)} && {read[3]} == {victim}"
            wrong = (
                f"{read[2]}[{victim - 1}]" if bit is None else f"{read[2]}[{victim}] ^ {1 << bit}"
            )
            return f"<= {hit} ? {wrong} : {read[1]};"

        text, planted = re.subn(rf"<= ((?:fault.* : )?({name})\[(.+)\]);", plant, text)
        assert planted
    for number, owner in enumerate(MULTIPLIERS, len(MEMORY_FAULTS)):
        product = rf"(module \\gliaflow_core\.core\.{owner}\.multiplier\W.*?= )([^;=]* \* [^;]*);"
        wrong = rf"\1(\2) + ({on(number)} ? 1024 : 0);"
        text, planted = re.subn(product, wrong, text, count=1, flags=re.DOTALL)
        assert planted
    switch = r'\g<0> integer fault = $c32("atoi(getenv(\\"FAULT\\"))");'
    return re.sub(r"(?m)^module [^;]*;", switch, text)


def failures(monkeypatch, fault):
    """The checks that fail, as they do."""
    monkeypatch.setenv("FAULT", str(fault))
    with StreamSimulator({"gliaflow_core.v": faulty_verilog()}) as core:
        yield from (outcome.name for outcome in selftest(core) if outcome.first)


@pytest.mark.parametrize("number", range(len(MEMORY_FAULTS)), ids=map(str, MEMORY_FAULTS))
def test_one_bad_word_of_memory_is_found(monkeypatch, number):
    assert MEMORY_FAULTS[number][2] in failures(monkeypatch, number + 1)


@pytest.mark.parametrize("number", range(len(MULTIPLIERS)), ids=MULTIPLIERS)
def test_a_multiplier_that_is_off_by_less_than_a_kept_bit_is_found(monkeypatch, number):
    assert any(failures(monkeypatch, len(MEMORY_FAULTS) + number + 1))


@pytest.mark.parametrize(
    "config",
    [
        CoreConfig(1, Format.of(8), 16, False, 16, 16, 4, 4, 8),
        CoreConfig(16, Format.of(12), 17, False, 16, 16, 4096, 16, 64),
        CoreConfig(128, Format(), 1025, False, 8192, 4096, 1024, 4096, 1024),
    ],
)
def test_the_checks_fit_any_core_and_fill_it(config):
    rng = np.random.default_rng(0)
    programs = [each.program for check in all_checks().values() for each in check(rng, config)]
    assert [config.shortage(program) for program in programs] == [None] * len(programs)
    assert max(program.weight_count for program in programs) == config.weights
    assert max(program.memory for program in programs) == config.memory
    assert max(len(program.entries[0].ops) for program in programs) == config.instructions - 1


@pytest.mark.parametrize("fault, code", [(0, 0), (1, 1)])
def test_the_command_exits_with_its_verdict(monkeypatch, fault, code):
    monkeypatch.setenv("FAULT", str(fault))
    core = StreamSimulator({"gliaflow_core.v": faulty_verilog()})
    monkeypatch.setattr("gliaflow.boards.serial_driver.SerialDriver", lambda port, baud: core)
    result = CliRunner().invoke(main, ["selftest", "loop://", "--json"])
    first = {each["name"]: each["first"] for each in json.loads(result.stdout)["outcomes"]}
    assert result.exit_code == code
    if fault:
        assert first["weight and vector memory"]["element"] == [0, 3]  # words 96 to 99 of lane 0
    else:
        assert not any(first.values())
