import numpy as np
import pytest

import gliaflow
from gliaflow.boards.catalogue import find_board
from gliaflow.capture.recording import read_recording
from gliaflow.capture.trace import Run
from gliaflow.sim.rtl import RtlSimulator

FRUIT = "fruit.csv --target kind --hidden 5"


def by_name(rows, key="name"):
    return {row[key]: row for row in rows}


def test_a_specs_cycles_are_those_of_learning_its_rows_in_rtl(cli):
    learn = by_name(cli.json("inspect digits --hidden 8")["entries"])["learn"]
    parts = [op["wait"] + op["work"] for op in learn["instructions"]]
    assert learn["intake"] + sum(parts) == pytest.approx(learn["cycles"])

    cli("train digits --hidden 8 --epochs 1 --backend golden --record run.npz")
    load, *steps = read_recording("run.npz").trace.steps
    runs = [step.inputs for step in steps if isinstance(step, Run) and step.entry == "learn"]
    with RtlSimulator(find_board("icebreaker").core) as core:
        core.load(load.program, load.state)
        rows = len(core.run("learn", [np.vstack(x) for x in zip(*runs, strict=True)]))
        assert learn["samples"] == rows
        assert 0 < core.cycles - rows * learn["cycles"] < 110  # the first comes in; the last drains


def test_a_model_has_no_zeros_until_it_is_given_data(cli, fruit):
    model = cli.json(f"train {FRUIT} --epochs 2")["model"]
    bare = by_name(cli.json(f"inspect {model}")["entries"])["answer"]
    assert (bare["samples"], bare["cycles"]) == (0, bare["cycles_without_zeros"])
    assert "if no input is zero" in cli(f"inspect {model}").stdout

    given = by_name(cli.json(f"inspect {model} --inputs fruit.csv")["entries"])["answer"]
    zeros = (gliaflow.load(model).inputs(fruit[["grams", "colour", "price"]]) == 0).mean()
    assert (given["samples"], given["zeros"]) == (200, zeros)
    assert "saved model" in cli.refusal("inspect digits --inputs fruit.csv")


@pytest.mark.parametrize(
    ("board", "cells"),  # as Yosys maps the export of digits for that board
    [("icebreaker", [27, 4, 6]), ("ulx3s-25f", [38, 0, 18]), ("tangnano9k", [22, 0, 6])],
)
def test_the_memories_and_cells_of_digits(cli, board, cells):
    facts = cli.json(f"inspect digits --board {board}")
    assert facts["fits"] and by_name(facts["memories"])["vectors"]["used"] == 2 * 64 + 2 * 10
    export = by_name(facts["exports"], "command")[f"export --board {board}"]
    assert [export[kind] for kind in ("block_rams", "single_port_rams", "multipliers")] == cells
    learn = facts["entries"][0]
    assert learn["zeros"] == pytest.approx(0.49, abs=0.01)
    assert learn["cycles"] < learn["cycles_without_zeros"]


def test_a_network_that_does_not_fit_is_explained(cli):
    text = cli("inspect digits --hidden 300 --board tangnano9k").stdout
    assert "layer 1 update" in text and "cycles a sample" in text
    assert "6,728 too many" in text and "44 too many" in text  # weights, and glia
    assert "does not fit tangnano9k" in text and "widest hidden layer that fits" in text
    assert "export --lanes 4" in text and "export --board" not in text
