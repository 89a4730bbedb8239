"""Faults that random cases would miss fail a default regression, and its report says where."""

import gzip
import re
import shlex
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from vcd.reader import TokenKind, tokenize

from gliaflow.cli import main
from gliaflow.hdl.verilog import core_verilog
from gliaflow.sim.regression import regress
from gliaflow.sim.regression.batch import Batch, Outcome, Returns
from gliaflow.sim.regression.cases import CORES, directed_numbers
from gliaflow.sim.regression.memory_faults import Alias, StuckBit, find_rams, with_faults
from gliaflow.sim.regression.reach import MEMORY_BINS
from gliaflow.sim.regression.simulators import simulate
from gliaflow.sim.regression.waveform import PERIOD

CONFIG = replace(CORES[3], weight_format=CORES[0].weight_format, lane_words=1235, max_columns=32)
RAMS = {ram.kind: ram for ram in find_rams(core_verilog(CONFIG))}  # those of the last lane
FAULTS = {
    "queue": StuckBit(RAMS["storage"], 37, 9, 1),
    "weights": Alias(RAMS["weights"], range(1200, 1201), 1024),
    "code": StuckBit(RAMS["code"], 8 * 11 + 5, 9, 0),  # in the base of instruction 11
}
WRITE_PORT = "write_1", "reader__addr", "written"
IN_LOGIC = "multiplier", "update", "clips", "room", "description", "wait"
NUMBERS = {name: number for number, name in enumerate([*FAULTS, *IN_LOGIC], 1)}


@cache
def faulty_verilog():
    """One design with every fault, of which the variable FAULT switches one on."""
    faults = {NUMBERS[name]: fault for name, fault in FAULTS.items()}
    text = with_faults(core_verilog(CONFIG), faults, "fault")
    for pattern, wrong in (
        (
            r"(lane_1\.multiplier \(rst.*?= )([^;=]* \* [^;]*);",
            rf"\1fault == {NUMBERS['multiplier']} && {{a_1, b_1}} == 'h80008000 ? 2**30 - 1 : \2;",
        ),
        (
            r"(lane_1 \(rst.*?weights ?\[[^;]*<= written);",
            rf"\1 ^ (fault == {NUMBERS['update']} && written == 32767 && total > 1 << 29);",
        ),
        (r"= clips\[31:16\];", rf"= clips[31:16] & ~(fault == {NUMBERS['clips']} ? 1 << 14 : 0);"),
        (r"= 16'h6701;", rf"= 16'h6701 ^ (fault == {NUMBERS['description']} && clips[7]);"),
        (r"= 5'h0a;", rf"= 5'h0a - (fault == {NUMBERS['wait']});"),
        (r"= level < (\S+);", rf"= level < \1 + (fault == {NUMBERS['room']} ? 3 : 0);"),
    ):
        text, planted = re.subn(pattern, wrong, text, count=1, flags=re.DOTALL)
        assert planted
    switch = r'\g<0> integer fault = $c32("atoi(getenv(\\"FAULT\\"))");'
    return re.sub(r"(?m)^module [^;]*;", switch, text)


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(fault, **settings):
        monkeypatch.setenv("FAULT", str(NUMBERS.get(fault, 0)))
        (tmp_path / "core.v").write_text(faulty_verilog())
        return regress(1, 0, tmp_path, verilog=tmp_path / "core.v", **settings)

    return run


def read_waveform(path):
    """Each signal's value in the middle of each cycle, through an independent reader."""
    scopes, names, now, cycles, time = [], {}, {}, {}, 0
    with gzip.open(path) as file:
        for token in tokenize(file):
            if token.kind is TokenKind.SCOPE:
                scopes.append(token.scope.ident)
            elif token.kind is TokenKind.UPSCOPE:
                scopes.pop()
            elif token.kind is TokenKind.VAR:
                names[".".join([*scopes, token.var.reference])] = token.var.id_code
            elif token.kind is TokenKind.CHANGE_TIME:
                if time % PERIOD:
                    cycles[time // PERIOD] = dict(now)
                time = token.time_change
            elif token.kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                now[token.data.id_code] = int(token.data.value)
    return names, {n: {name: at[code] for name, code in names.items()} for n, at in cycles.items()}


def test_a_fault_in_the_queue_gives_its_cycle_and_a_small_waveform(run):
    result = run("queue")
    place = result.failed[0].place
    assert (place.instruction, place.memory, place.address) == (0, "output queue", 37)
    assert f"cycle {place.cycle} " in result.summary()
    assert result.as_json()["failed"][0]["cycle"] == place.cycle
    assert result.waveform.stat().st_size < 200_000

    names, cycles = read_waveform(result.waveform)
    wrong = [n for n, at in cycles.items() if at["bench.mismatch"] and at["bench.m_axis_tready"]]
    at = cycles[place.cycle]
    assert wrong[0] == place.cycle == at["bench.cycle"]
    assert at["bench.m_axis_tdata"] == at["bench.expected"] + (1 << 9)
    assert not [name for name in names if re.search(r"[$\\]|\._", name)]
    shown = re.findall(r"(?m)^(bench[\w.]+)", result.view.read_text())
    assert len(shown) > 30 and set(shown) <= set(names)

    assert not run(None, directed=False).failures
    assert not result.waveform.exists() and not result.view.exists()


def test_a_wrong_weight_gives_its_operation_a_waveform_and_a_command(tmp_path, monkeypatch):
    def invoke(*words):
        return CliRunner().invoke(main, [*map(str, words), "--out", str(tmp_path)])

    monkeypatch.setenv("FAULT", str(NUMBERS["update"]))
    (tmp_path / "my core.v").write_text(faulty_verilog())
    done = invoke("regress", "--cases", 2, "--verilog", tmp_path / "my core.v")
    assert done.exit_code == 1
    told = r"mismatch: sample \d+, operation '.*update.*', weights\[\d+, \d+\]: .* \S+, not \S+"
    assert (message := re.search(told, done.stdout))
    assert ElementTree.parse(tmp_path / "regression" / "junit.xml").find(".//failure") is not None

    told = r"cycle (\d+) in the replay, instruction 1, lane 1, address (\d+) of the weight memory"
    cycle, address = map(int, re.search(told, done.stdout).groups())
    _, cycles = read_waveform(tmp_path / "regression" / "failure.vcd.gz")
    lane = [cycles[cycle][f"bench.dut.core.lanes.lane_1.{name}"] for name in WRITE_PORT]
    assert lane == [1, address, 32767] and 20 < len(cycles) < 1000

    again = invoke(*shlex.split(done.stdout.split("Repeat: ")[1])[1:])
    assert again.exit_code == 1 and message[0] in again.stdout
    assert again.stdout.startswith("1 cases") and f"cycle {cycle} in" in again.stdout


@pytest.mark.parametrize(
    ("fault", "theme", "where"),
    [
        ("weights", "weight and vector memory", "lane 1, address 176 of the weight memory"),
        ("code", "instruction memory", "instruction 11"),
        ("clips", "clip count", "instruction 0"),
        ("description", "clip count", "cycle"),
        ("wait", "hazards", "instruction 1"),
        ("room", "full queue", "cycle"),
        ("multiplier", "extreme operands", "instruction 0, lane 1"),
    ],
)
def test_a_fault_that_random_cases_would_miss_is_found(monkeypatch, fault, theme, where):
    monkeypatch.setenv("FAULT", str(NUMBERS[fault]))
    batch = Batch(faulty_verilog(), None, 0, tuple(directed_numbers(1)), coverage=True)
    first = next(outcome for outcome in simulate(batch).outcomes if outcome.kind)
    assert first.theme == theme and where in str(first.place)


def test_a_run_that_misses_a_memory_does_not_pass(tmp_path):
    def all_but_the_glia(_, batches):
        bins = frozenset(MEMORY_BINS) - {"memory: glia"}
        return [Returns([Outcome(n, bins=bins) for n in batch.numbers]) for batch in batches]

    result = regress(1, 0, tmp_path, cores=[CONFIG], mapper=all_but_the_glia)
    assert result.failures == 1 and result.first_failure.endswith("memories: glia")
    assert "Bins missed: memory: glia; " in result.summary()
    assert "<failure" in result.junit.read_text()
