"""Faults that random cases would miss, in the digits export and in each board's core.

Each meets the cases of a default `gliaflow regress --verilog`, until one fails.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import main

from gliaflow.boards.catalogue import BOARDS
from gliaflow.golden_model.formats import Format
from gliaflow.hdl.config import CoreConfig
from gliaflow.hdl.verilog import TOP, core_verilog
from gliaflow.sim.regression.batch import Batch
from gliaflow.sim.regression.cases import directed_numbers
from gliaflow.sim.regression.memory_faults import (
    Alias,
    Missing,
    StuckBit,
    find_rams,
    why_harmless,
    with_faults,
)
from gliaflow.sim.regression.mutation import Mutant, try_mutants

SWITCH = "gliaflow_harness.mutant"
WRONG_PRODUCTS = (2**30 - 1, 2**30 + 1, 0, -(2**30))  # of -32768 and -32768


def memory_faults(verilog, config, draws, rng):
    """In each memory, and in the last lane's own. Faults that change no output are drawn again."""

    def top_tenth(ram):
        return range(ram.words - max(ram.words // 10, 1), ram.words)

    def stuck_bit(ram):
        return StuckBit(ram, *rng.integers([ram.words, ram.bits, 2]).tolist())

    def one_address(ram):
        word = int(rng.choice(top_tenth(ram)))
        return Alias(ram, range(word, word + 1), int(rng.integers(1, word + 1)))

    last_lane = f"lane_{config.lanes - 1}."
    for ram in find_rams(verilog):
        if "lane_" in ram.path and last_lane not in ram.path:
            continue
        yield Alias(ram, top_tenth(ram), len(top_tenth(ram)))
        for draw in (stuck_bit, one_address) * draws:
            while why_harmless(fault := draw(ram), config):
                pass
            yield fault
        if ram.kind == "weights":
            yield Missing(ram, range(round(0.41 * ram.words), ram.words))


def with_wrong_products(verilog, lane, products):
    choices = "".join(
        f"{SWITCH} == {number} && {{a_1, b_1}} == 'h80008000 ? {product} : "
        for number, product in products.items()
    )
    pattern = rf"(?s)(lane_{lane}\.multiplier \(rst.*?= )(\$signed\(a_1\) \* )"
    verilog, planted = re.subn(pattern, rf"\1{choices}\2", verilog, count=1)
    assert planted
    return verilog


def plant_and_try(verilog, config, draws=5, cases=100):
    faults = dict(enumerate(memory_faults(verilog, config, draws, np.random.default_rng(0)), 1))
    products = dict(enumerate(WRONG_PRODUCTS, len(faults) + 1))
    verilog = with_wrong_products(with_faults(verilog, faults, SWITCH), config.lanes - 1, products)
    names = faults | {n: f"the last lane's -32768 x -32768 is {p}" for n, p in products.items()}
    batch = Batch(verilog, None, 0, (*directed_numbers(1), *range(cases)))
    return try_mutants(batch, [Mutant(number, str(name)) for number, name in names.items()])


def designs():
    with TemporaryDirectory() as out:
        command = Path(sys.executable).with_name("gliaflow"), "export", "digits", "--out", out
        subprocess.run(command, check=True, capture_output=True)
        sizes = json.loads(Path(out, "core.json").read_text())["core"]
        config = CoreConfig(**sizes | {"weight_format": Format(**sizes["weight_format"])})
        yield "digits export", Path(out, f"{TOP}.v").read_text(), config
    for name, board in BOARDS.items():
        yield name, core_verilog(board.core), board.core


def measure(data):
    figures = {}
    for name, verilog, config in designs():
        mutants = plant_and_try(verilog, config)
        figures[name] = {
            "planted": len(mutants),
            "caught_by_directed_cases": sum((mutant.caught_by or 0) < 0 for mutant in mutants),
            "missed": [mutant.change for mutant in mutants if mutant.caught_by is None],
        }
    return figures


if __name__ == "__main__":
    main(measure)
