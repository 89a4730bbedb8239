"""No score flatters, and no run passes that has shown nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import gliaflow
from gliaflow.examples.unsupervised import denoise, separate, snr_db

SMALL = "--hidden 8 --epochs 30"
FLOAT = "--skip-step hardware --skip-step regression --skip-step brian2 --skip-step bitstream"
A, B, C = np.random.default_rng(0).normal(size=(3, 400)).round(3)
LEVEL = np.repeat([0, 1, 2, 3], 100)
STATE = np.array(["idle", "walk", "run", "fall"])[LEVEL]


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def test_a_clock_gives_no_label_away(cli):
    write("t.csv", time=np.arange(400), a=A, b=B, state=STATE)
    line = f"train t.csv --target state {SMALL}"
    assert "'fall' is only among those" in cli.refusal(line)
    assert cli.json(f"{line} --hold-out class-ends")["accuracy"] < 0.4
    write("t.csv", a=A, Zeit=np.arange(400) / 50, state=STATE)
    assert "'Zeit' rises like a clock" in cli.refusal(line)
    write("t.csv", a=A, event_time=np.cumsum(B**2), state=STATE)
    assert "'event_time' rises like a clock" in cli.refusal(line)


@pytest.mark.parametrize("newest_first", [False, True])
def test_dates_are_no_categories_and_the_newest_rows_are_held_out(cli, newest_first):
    day = np.repeat(np.arange(100), 4)
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")).strftime("%d/%m/%Y")
    table = pd.DataFrame({"Date": dates, "x": A, "y": A + B[day]})
    table[:: -1 if newest_first else 1].to_csv("t.csv", index=False)
    result = cli.json(f"train t.csv --target y {SMALL}")
    assert 0.2 < result["r2"] < 0.7
    assert result["constant"] == pytest.approx({"r2": 0, "rms_error": np.std(table["y"][300:])})


def test_readings_in_time_are_held_out_from_the_end_with_no_clock(cli):
    walks = {"a": np.cumsum(A), "b": np.cumsum(B)}
    for y in np.cumsum(C), np.tile(STATE[::4], 4), STATE:
        write("t.csv", **walks, y=y)
        result = cli.json("train t.csv --target y --force")
        assert result.get("r2", 0) < 0.3 and result.get("accuracy", 0) < 0.6


def test_a_sweep_and_a_table_sorted_by_its_target_are_not_in_time(cli):
    gate, drain = np.mgrid[1:2:20j, 0:5:20j].reshape(2, -1)
    write("grid.csv", gate=gate, drain=drain, y=gate * np.tanh(drain))
    write("sorted.csv", x=np.sort(A) + B / 9, y=np.sort(A))
    for name in "grid", "sorted":
        assert "newest" not in cli(f"train {name}.csv --target y --epochs 1").stdout


def test_a_table_that_is_only_sorted_by_class_is_split_by_class(cli):
    inputs, kinds = load_iris(return_X_y=True, as_frame=True)
    inputs.assign(kind=kinds).to_csv("iris.csv", index_label="Id")
    result = cli.json("train iris.csv --target kind --hidden 8 --epochs 100")
    assert result["accuracy"] > 0.85 and result["constant"]["accuracy"] < 0.36


def test_recordings_of_one_class_each_are_held_out_from_their_own_ends(cli):
    write("t.csv", time=np.arange(400) % 100, a=LEVEL + A / 10, state=STATE)
    done = cli.json("train t.csv --target state --hidden 16 --epochs 100 --window 2")
    assert done["accuracy"] > 0.9 and done["constant"]["accuracy"] < 0.3


def test_a_class_that_is_never_taught_is_refused(cli):
    write("t.csv", a=LEVEL + A / 10, state=STATE)
    assert "never be taught" in cli.refusal("run t.csv --target state --window 8")


def test_noise_stands_beside_a_constant_and_does_not_pass(cli):
    write("t.csv", x=A, y=(np.arange(400) % 25 == 0) * 1)
    line = f"t.csv --target y {SMALL}"
    told = cli(f"train {line}").stdout
    assert "a constant answer has accuracy 96.0%" in told and "recall: 0 100.0%, 1 0.0%" in told
    assert "a constant answer has" in cli("predict gliaflow-out/t.glia t.csv").stderr

    result = cli.json(f"run {line} {FLOAT}", code=1)
    assert (result["passed"], result["beats_constant"]) == (False, False)
    assert (result["constant"]["accuracy"], result["recall"]) == (0.96, {"0": 1, "1": 0})
    page = Path(result["report"]).read_text()
    assert "Recall for each class" in page and "no better than a constant" in page


def test_a_sweep_picks_no_design_that_a_constant_matches(cli, monkeypatch):
    monkeypatch.setattr("gliaflow.runs.executor.cpu_count", lambda: 1)
    write("t.csv", x=A, y=(np.arange(400) % 25 == 0) * 1)
    result = cli.json("sweep t.csv --target y --hidden 4 --epochs 5 --seeds 1")
    [design] = result["designs"]
    assert (design["constant"], design["least_recall"], result["pick"]) == (0.96, 0, None)


def test_nothing_checked_is_nothing_passed(cli, fruit):
    line = f"run fruit.csv --target kind {SMALL} {FLOAT}"
    assert cli.json(line)["passed"]
    assert cli.json(f"{line} --skip-step float", code=1)["passed"] is False
    assert "equals itself" in cli.refusal("compare fruit.csv --target kind --backend golden")


def test_a_separate_test_file(cli):
    write("learn.csv", a=A[:300], side=A[:300] > 0)
    write("test.csv", side=A[300:] < 0, a=A[300:])
    line = f"train learn.csv --target side {SMALL}"
    result = cli.json(f"{line} --test test.csv")
    assert (result["test_rows"], result["updates"]) == (100, 30 * 300)
    assert result["accuracy"] < 0.1
    assert cli.json(f"train {result['spec']} --out again")["accuracy"] == result["accuracy"]
    assert "would test nothing" in cli.refusal(f"{line} --test learn.csv")


@pytest.mark.parametrize(("given", "kept"), [("balanced", "balanced"), ("1=12", {1: 12})])
def test_class_weight_finds_the_rare_class_and_is_judged_by_recall(cli, given, kept):
    write("t.csv", x=A, y=(A + B / 2 > 1.5) * 1)
    result = cli.json(f"run t.csv --target y {SMALL} --class-weight {given} {FLOAT}")
    assert gliaflow.load(result["model"]).class_weight == kept
    assert result["recall"]["1"] > 0.7 and result["constant"]["balanced_accuracy"] == 0.5


def test_the_denoisers_estimate_is_near_the_truth_that_it_cannot_see(cli):
    example = denoise()
    np.save("pair.npy", np.column_stack(example.inputs))
    result = cli.json("train pair.npy --rule denoise")
    true = snr_db(gliaflow.load(result["model"]).transform(*example.inputs), example.truth)
    assert result["estimated_snr_db"] == pytest.approx(true, abs=1)
    assert result["mean_snr_db"] == pytest.approx(9, abs=0.2)


def test_separated_sources_depend_less_on_each_other(cli):
    np.save("mixed.npy", *separate().inputs)
    result = cli.json("train mixed.npy --rule separate")
    assert result["dependence"] < 0.05 < 0.5 < result["input_dependence"]


def test_a_rule_of_ones_own_says_how_much_its_outputs_keep(cli):
    write("t.csv", a=A, b=A + B / 100, c=-A, d=C / 100)
    rule = Path(gliaflow.__file__).with_name("examples") / "oja.py"
    result = cli.json(f"train t.csv --rule {rule}:oja --components 1 --epochs 10")
    assert result["variance_kept"] == pytest.approx(0.75, abs=0.02)
