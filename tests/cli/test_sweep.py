from pathlib import Path

import pandas as pd
import pytest

FRUIT = "fruit.csv --target kind --ignore price --epochs 60"


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setattr("gliaflow.runs.executor.cpu_count", lambda: 1)


def test_the_smallest_design_that_fits_and_works_is_picked(cli, fruit):
    lists = "--hidden 4,8,2000 --weight-bits 8,16 --learning-rate 0.0001,0.25 --seeds 2"
    result = cli.json(f"sweep {FRUIT} {lists}")
    table = (
        pd.read_csv(result["table"])
        .set_index(["hidden", "weight_bits", "learning_rate"])
        .sort_index()
    )
    assert len(table) == 12
    assert table.loc[(4, 8, 0.25), "memory_bits"] == 8 * (4 * 4 + 3 * 5)
    assert table.loc[(4, 8, 0.25), "cycles"] < table.loc[(8, 8, 0.25), "cycles"]
    assert not table.loc[2000, "fits"].any()
    pick = result["pick"]
    assert (pick["hidden"], pick["weight_bits"], pick["learning_rate"]) == ("4", 8, 0.25)
    assert len(pd.read_csv(result["runs"])) == 24
    assert Path(result["plot"]).read_bytes().startswith(b"\x89PNG")


def test_a_swept_run_is_the_run_that_train_makes(cli, fruit):
    line = "fruit.csv --target price --epochs 10 --hidden 4x3"
    [design] = cli.json(f"sweep {line} --seeds 1")["designs"]
    assert design["r2"] == pytest.approx(cli.json(f"train {line}")["r2"], abs=1e-9)


def test_a_design_that_collapses_is_counted_and_not_picked(cli):
    result = cli.json("sweep paired --epochs 2 --vary temperature=0,0.25 --seeds 1")
    assert [design["failed"] for design in result["designs"]] == [1, 0]
    assert result["pick"]["temperature"] == 0.25


@pytest.mark.parametrize(
    ("lists", "told"),
    [
        ("--weight-bits 8,20", "weight_bits is 20"),
        ("--vary betta=1,2", "did you mean 'beta'?"),
        ("--vary rule=mfe,agree", "one kind of task"),
        ("--seeds 1000 --hidden 1,2,3,4 --weight-bits 8,9,10", "at most 10,000"),
    ],
)
def test_a_bad_list_is_refused_before_any_run(cli, fruit, lists, told):
    assert told in cli.refusal(f"sweep {FRUIT} {lists}")
