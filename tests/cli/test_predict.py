import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import gliaflow
from gliaflow.examples.unsupervised import denoise, separate, separation_db, snr_db
from gliaflow.outputs import csv_text

SMALL = "--hidden 8 --epochs 60"


def answers(done):
    return pd.read_csv(io.StringIO(done.stdout), skip_blank_lines=False)


def test_labels_come_back_whatever_the_order_of_the_columns(cli, fruit):
    model = cli.json(f"train fruit.csv --target kind --ignore price {SMALL}")["model"]
    fruit[["colour", "grams"]].to_csv("new.csv", index=False, sep=";", decimal=",")
    table = answers(cli(f"predict {model} new.csv --probabilities"))
    assert table["kind"].tolist() == fruit["kind"].tolist()
    assert (table["p(lime)"] > 0.5).tolist() == (fruit["kind"] == "lime").tolist()

    scored = cli.json(f"predict {model} fruit.csv")
    assert (scored["accuracy"], scored["predictions"]) == (1, fruit["kind"].tolist())
    fruit[["colour"]].to_csv("new.csv", index=False)
    assert "needs a column 'grams'" in cli.refusal(f"predict {model} new.csv")
    assert "overwritten" in cli.refusal(f"predict {model} fruit.csv --out fruit.csv")
    assert "hold text" in cli.refusal(f"predict {model} fruit.csv --out kinds.npy")


def test_numbers_come_back_in_their_own_units(cli, fruit):
    trained = cli.json(f"train fruit.csv --target price {SMALL}")
    assert trained["r2"] > 0.99
    cli(f"predict {trained['model']} fruit.csv --out prices.npy")
    assert np.load("prices.npy") == pytest.approx(fruit["price"], abs=50)


def test_with_no_header_the_target_may_be_first_and_then_left_out(cli, fruit):
    table = np.column_stack([fruit["grams"] > 100, fruit["grams"], fruit["price"]])
    np.savetxt("all.txt", table, "%g")
    np.save("inputs.npy", table[:, 1:])
    model = cli.json(f"train all.txt --target 0 {SMALL}")["model"]
    for file in "all.txt", "inputs.npy":
        assert cli.json(f"predict {model} {file}")["predictions"] == table[:, 0].tolist()


def test_a_model_from_python_answers_a_file(cli, fruit):
    X = fruit[["grams", "price"]].to_numpy()
    model = gliaflow.GliaClassifier((4,), epochs=20, random_state=0).fit(X, fruit["kind"])
    gliaflow.save(model, "mine.glia")
    fruit[["grams", "price"]].to_csv("new.csv", index=False)
    assert cli.json("predict mine.glia new.csv")["predictions"] == model.predict(X).tolist()
    assert "needs 2 columns" in cli.refusal("predict mine.glia fruit.csv")


def test_a_window_keeps_answers_beside_their_rows(cli):
    level = np.random.default_rng(0).choice([-1.0, 1.0], 400)
    earlier = np.where(np.roll(level, 2) > 0, "up", "down")
    table = pd.DataFrame({"time": np.arange(400) / 50, "level": level, "was": earlier})
    table.to_csv("series.csv", index=False)
    trained = cli.json(f"train series.csv --target was --window 3 {SMALL}")
    assert gliaflow.load(trained["model"]).n_features_in_ == 3
    result = cli.json(f"predict {trained['model']} series.csv")
    assert result["predictions"] == [None, None, *earlier[2:]]
    assert result["accuracy"] == 1


def test_a_mixture_with_a_clock_is_separated(cli):
    example = separate()
    np.savetxt("mixed.dat", np.column_stack([np.arange(20_000) / 250, *example.inputs]))
    model = cli.json("train mixed.dat --rule separate")["model"]
    sources = answers(cli(f"predict {model} mixed.dat"))
    assert list(sources) == ["source 1", "source 2", "source 3", "source 4"]
    assert separation_db(sources.to_numpy(), example.truth) > 25


def test_a_wav_is_denoised_into_a_wav_of_its_kind_from_one_file_or_two(cli):
    example = denoise()
    a, b = (np.rint(5000 * x).astype(np.int16) for x in example.inputs)
    for name, samples in ("a", a), ("b", b), ("both", np.column_stack([a, b])):
        wavfile.write(f"{name}.wav", 360, samples)
    cleaned = []
    for files in "both.wav", "a.wav b.wav":
        model = cli.json(f"train {files} --rule denoise")["model"]
        cli(f"predict {model} {files} --out clean.wav")
        rate, clean = wavfile.read("clean.wav")
        assert (rate, clean.dtype) == (360, np.int16)
        cleaned.append(clean)
    assert np.array_equal(*cleaned)
    assert snr_db(cleaned[0][30_000:] / 5000, example.truth[30_000:]) > 16


def test_paired_sensors_come_in_two_files_or_in_named_columns(cli):
    rng = np.random.default_rng(0)
    shared, noise = rng.normal(size=600), rng.normal(size=(4, 600))
    table = pd.DataFrame(
        {"a": shared + noise[0] / 9, "b": noise[1], "c": noise[2], "d": noise[3] / 9 - shared}
    ).assign(side=np.where(shared > 0, "high", "low"))
    table.to_csv("all.csv", index=False)
    table[["a", "b", "side"]].to_csv("left.csv", index=False)
    table[["c", "d", "side"]].to_csv("right.csv", index=False)
    line = "--rule agree --components 1 --epochs 40 --target side"
    two = cli.json(f"train left.csv right.csv {line}")
    one = cli.json(f"train all.csv --sensor a,b --sensor c,d {line}")
    assert one["correlation"] == two["correlation"] > 0.97
    assert one["accuracy"] > 0.9
    outputs = answers(cli(f"predict {two['model']} left.csv right.csv"))
    assert outputs.equals(answers(cli(f"predict {one['model']} all.csv")))
    assert abs(np.corrcoef(outputs["B 1"], shared)[0, 1]) > 0.97


def test_a_rule_of_ones_own_answers_after_its_file_has_gone(cli, fruit):
    rule = Path("rule.py")
    rule.write_text(Path(gliaflow.__file__).with_name("examples").joinpath("oja.py").read_text())
    line = "train fruit.csv --ignore colour,kind --rule rule.py:oja --components 1 --epochs 20"
    model = cli.json(line)["model"]
    rule.unlink()
    outputs = cli.json(f"predict {model} fruit.csv")["predictions"]
    assert abs(np.corrcoef(outputs, fruit["grams"])[0, 1]) > 0.95


def test_a_spreadsheet_finds_no_formula_in_the_answers():
    cells = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "\t=1", "-1.5", "+", "plain"]
    text = csv_text(pd.DataFrame({"=name": cells, "n": -1}))
    table = pd.read_csv(io.StringIO(text), dtype=str)
    assert table["'=name"].tolist() == [*(f"'{cell}" for cell in cells[:5]), *cells[5:]]
    assert set(table["n"]) == {"-1"}
