"""The stages follow from each other, and the core's page and ports say what they are."""

import re
import subprocess
import sys
from pathlib import Path

from gliaflow.hdl import pipeline
from gliaflow.hdl.config import CoreConfig

ROOT = Path(__file__).parents[2]

SLOWER_MULTIPLIER = """
from gliaflow.hdl.multiplier import Multiplier

Multiplier.LATENCY += 1

from gliaflow.golden_model.lockstep import Lockstep
from gliaflow.sim.regression.cases import CORES, make_case
from gliaflow.sim.rtl import RtlSimulator

core = CORES[4]
with Lockstep(RtlSimulator(core)) as both:
    for number in range(60):
        stimulus = make_case(0, number, core).stimulus
        both.load(stimulus.program, stimulus.state)
        for run in stimulus.runs:
            both.run(run.entry, run.inputs, run.rate)
assert both.samples and not both.first, both.first
"""


def test_the_core_is_still_exact_with_a_slower_multiplier():
    subprocess.run([sys.executable, "-c", SLOWER_MULTIPLIER], check=True)


def test_the_table_of_stages_has_their_numbers():
    rows = re.findall(r"(?m)^\| `(\w+)` \| (\d+)", (ROOT / "docs/core.md").read_text())
    stages = {name: at for name, at in vars(pipeline).items() if name.isupper()}
    stages = {name: at for name, at in stages.items() if not name.endswith(("LATENCY", "BITS"))}
    stages |= vars(pipeline.SumStages.of(CoreConfig(lanes=1)))
    assert {name: int(at) for name, at in rows} == stages


def test_every_port_is_described():
    lines = [line for path in ROOT.glob("hdl/**/*.py") for line in path.read_text().splitlines()]
    ports = [line for line in lines if re.search(r": (In|Out)\(", line)]
    assert ports and [line for line in ports if "  # " not in line] == []
