import re
from pathlib import Path

import numpy as np
import pytest

import gliaflow
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.jobs.saved_model import open_job
from gliaflow.jobs.spec import load_spec
from gliaflow.jobs.tasks.splitting import held_out

KIND = "train fruit.csv --target kind --ignore price --hidden 8 --epochs 60"


def weights(path):
    return [w.tolist() for w in gliaflow.load(path).weights_]


def test_digits_reach_96_percent_on_a_held_out_quarter(cli):
    result = cli.json("train digits")
    assert result["accuracy"] >= 0.96
    assert (result["rows"], result["test_rows"]) == (1797, 449)


@pytest.mark.parametrize(
    ("example", "score", "least"),
    [
        ("spiking", "accuracy", 0.94),
        ("paired", "accuracy", 0.93),
        ("separate", "separation_db", 30),
        ("denoise", "snr_db", 16),
    ],
)
def test_each_example_learns(cli, example, score, least):
    assert cli.json(f"train {example}")[score] >= least


def test_the_kept_spec_makes_the_same_model_from_another_folder(cli, fruit, monkeypatch):
    first = cli.json(f"{KIND} --seed 5")
    assert first["accuracy"] == 1
    kept = Path(first["spec"]).read_text()
    monkeypatch.chdir("gliaflow-out")
    assert weights(cli.json("train fruit.used.toml --out again")["model"]) == weights("fruit.glia")
    cli("train fruit.used.toml --out .")
    assert "overwritten" in cli.refusal("train fruit.used.toml --out . --epochs 3")
    assert Path("fruit.used.toml").read_text() == kept


def test_gaps_are_counted_and_rows_with_no_target_are_left_out(cli, fruit):
    fruit.loc[:2, "grams"] = fruit.loc[5:6, "kind"] = None
    fruit.to_csv("fruit.csv", index=False)
    result = cli.json(KIND)
    assert (result["rows"], result["missing_cells"]) == (198, 3)


def test_a_column_that_numbers_sorted_rows_is_not_learnt_from(cli, fruit):
    table = fruit.sort_values("kind", ignore_index=True)[["kind"]].assign(noise=fruit["price"])
    table.to_csv("sorted.csv", index_label="Id")
    line = "train sorted.csv --target kind --hidden 8 --epochs 60"
    assert "'Id' is left out" in cli(line).stderr
    assert cli.json(line)["accuracy"] < 0.7


def test_the_last_of_unnamed_columns_is_minus_one(cli, fruit):
    np.save("all.npy", np.column_stack([fruit["grams"], fruit["price"], fruit["grams"] > 100]))
    assert cli.json("train all.npy --target -1 --epochs 20")["accuracy"] == 1


def test_an_interrupted_run_is_resumed_to_the_same_bits(cli, fruit, monkeypatch):
    whole = cli.json(f"{KIND} --out whole")
    run, learnt = GoldenModel.run, []

    def interrupted(self, entry, inputs, rate=0.0):
        learnt.append(len(inputs[0]) * (entry == "learn"))
        if len(learnt) == 5:
            raise KeyboardInterrupt
        return run(self, entry, inputs, rate)

    monkeypatch.setattr(GoldenModel, "run", interrupted)
    monkeypatch.setattr("gliaflow.runs.train.CHECKPOINT_SECONDS", 0)
    assert "the same command goes on" in cli(KIND, code=1).stderr
    [checkpoint] = Path("gliaflow-out").iterdir()
    assert "Resuming" not in cli(f"{KIND} --seed 1").stderr

    del learnt[6:]
    resumed = cli.json(KIND)
    assert sum(learnt[6:]) == whole["updates"] - sum(learnt[:4])
    assert weights(resumed["model"]) == weights(whole["model"])
    assert not checkpoint.exists()


def test_a_saved_model_goes_on_learning_and_is_not_overwritten(cli, fruit):
    first = cli.json(KIND)
    before = Path(first["model"]).read_bytes()
    again = f"train {first['model']} fruit.csv --epochs 2"
    assert "overwritten" in cli.refusal(again)
    assert "leave hidden out" in cli.refusal(f"{again} --hidden 9 --out more")
    more = cli.json(f"{again} --out more")
    assert (more["accuracy"], more["updates"]) == (1, first["updates"] + 2 * 150)
    assert Path(first["model"]).read_bytes() == before


def test_an_onnx_network_is_imported_as_it_is_or_learns_on(cli, fruit):
    table = fruit[["grams", "price"]]
    model = gliaflow.GliaClassifier((8,), random_state=0).fit(table.to_numpy(), fruit["kind"])
    gliaflow.to_onnx(model, "net.onnx")
    line = "train net.onnx fruit.csv --target kind --ignore colour"
    imported, learnt = cli.json(f"{line} --epochs 0"), cli.json(f"{line} --epochs 1")
    assert (imported["updates"], learnt["updates"]) == (0, 150)
    assert imported["import"]
    assert min(imported["accuracy"], learnt["accuracy"]) > 0.9


def test_no_input_is_overwritten_through_a_link_or_by_a_recording(cli, fruit):
    before = Path("fruit.csv").read_bytes()
    assert "overwritten" in cli.refusal(f"{KIND} --record fruit.csv")
    Path("fruit.glia").symlink_to("fruit.csv")
    assert "overwritten" in cli.refusal(f"{KIND} --out .")
    assert Path("fruit.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("train digit", "did you mean 'digits'?"),
        ("train nothing.csv --target a", "there is no file nothing.csv"),
        ("train fruit.csv", "--target; the columns are grams, colour, kind, price"),
        ("train fruit.csv --target knd", "did you mean 'kind'?"),
        ("train fruit.csv --target kind --task regress", "holds text"),
        ("train fruit.csv --target kind --ignore kind", "is the target"),
        ("train fruit.csv --target price --rule spiking", "--task classify"),
        ("train fruit.csv --rule separate", "'colour' holds text"),
        ("train fruit.csv --rule agree", "--sensor"),
        ("train separate --hidden 4", "rule 'separate' has no setting 'hidden'"),
        ("train digits --rule agree", "cannot learn the example 'digits'"),
        ("train digits --window 3", "data.window does not apply"),
        ("train digits --epochs 0", "epochs is 0"),
        ("train digits --hidden 8,0", "hidden is (8, 0)"),
        ("train digits --backend rlt", "it must be float, golden, rtl, netlist"),
        ("train digits --board icestick", "must be one of icebreaker"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, fruit, line, told):
    assert told in cli.refusal(line)
    assert not Path("gliaflow-out").exists()


@pytest.mark.parametrize("command", ["run", "train", "compare"])
@pytest.mark.parametrize("hidden", [2000, 10**6])
def test_a_network_too_big_is_refused_with_the_widest_layer_that_fits(cli, command, hidden):
    told = cli.refusal(f"{command} digits --hidden {hidden}")
    widest = int(re.search(r"widest hidden layer that fits is (\d+)", told)[1])
    assert not Path("gliaflow-out").exists()
    cli(f"init fits.toml --hidden {widest}")
    assert open_job("fits.toml").program.matrices[0].rows == widest
    assert "does not fit" in cli.refusal(f"init --hidden {widest + 1}")


def test_the_board_limits_nothing_until_it_is_named(cli, fruit):
    line = "train fruit.csv --target kind --hidden 2000 --epochs 1"
    cli(line)
    assert "does not fit icebreaker" in cli.refusal(f"{line} --backend rtl")


def test_the_split_is_by_class_and_a_rare_class_is_always_learnt():
    classes = np.repeat([0, 1, 2, 3], [3, 1, 80, 16])
    learnt, tested = held_out(100, load_spec("digits"), classes)
    assert sorted([*learnt, *tested]) == list(range(100))
    assert np.bincount(classes[tested]).tolist() == [0, 0, 20, 4]


def test_held_out_windows_share_no_row_with_the_learnt_ones():
    learnt, tested = held_out(100, load_spec("digits").changed(**{"data.window": 8}))
    assert tested.tolist() == list(range(75, 100))
    assert learnt.max() + 8 == tested.min()


@pytest.mark.parametrize("source", ["", "paired", "spiking", "oja", "fruit.csv --target price"])
def test_init_writes_a_spec_that_is_ready_and_overwrites_none(cli, fruit, source):
    line = f"init {source} --out specs/mine.toml"
    cli(line)
    assert open_job("specs/mine.toml").program.weight_count
    assert "is there already" in cli.refusal(line)


def test_each_commented_key_of_the_model_can_be_set_as_it_stands(cli):
    cli("init")
    head, model = Path("digits.toml").read_text().split("[model]")
    Path("digits.toml").write_text(f"{head}[model]" + re.sub(r"(?m)^# (?!start)", "", model))
    assert open_job("digits.toml").spec.model.weight_fraction == 12
