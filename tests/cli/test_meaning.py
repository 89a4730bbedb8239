"""Nothing in a file is merged, dropped or converted on a guess."""

import os
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

import gliaflow
from gliaflow.data.recipe import Recipe

SMALL = "--hidden 8 --epochs 40"
X, Z = np.random.default_rng(0).normal(size=(2, 300)).round(3)
SIDE = np.where(X > 0, "up", "down")


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def as_version_1(path):
    """Its recipe and its encoder knew nothing of units, depths, rates or gaps."""
    model = gliaflow.load(path)
    model.recipe_ = Recipe(model.recipe_.columns, model.recipe_.target, model.recipe_.window)
    if model.encoder_:
        bare = tuple(replace(column, unit="") for column in model.encoder_.columns)
        model.encoder_ = replace(model.encoder_, columns=bare)
    gliaflow.save(model, "old.glia")
    return model


@pytest.fixture
def sound(cli):
    noise = np.random.default_rng(0).normal(size=(3000, 2))
    words = (6000 * (np.sin(np.arange(3000) / 9)[:, None] + 0.3 * noise)).astype(np.int16)
    wavfile.write("16.wav", 8000, words)
    wavfile.write("float.wav", 8000, np.float32(words / 2**15))
    wavfile.write("32.wav", 8000, words.astype(np.int32) << 16)
    wavfile.write("fast.wav", 16000, words)
    return words


def test_a_sound_is_the_same_at_any_bit_depth_and_keeps_its_rate(cli, sound):
    model = cli.json("train 16.wav --rule denoise --epochs 2")["model"]
    clean = np.array(cli.json(f"predict {model} 16.wav")["predictions"])
    for name, scale in ("float", 2**-15), ("32", 2**16):
        cli(f"predict {model} {name}.wav --out clean.wav")
        assert wavfile.read("clean.wav")[1] / scale == pytest.approx(clean, abs=0.01)
    assert "the model has 8,000 Hz, fast.wav has 16,000" in cli.refusal(f"predict {model} fast.wav")
    assert cli.json(f"predict {model} 16.wav float.wav")["rows"] == 6000

    wavfile.write("a.wav", 8000, sound[:, 0])
    wavfile.write("b.wav", 16000, sound[:, 1])
    assert "one sample rate" in cli.refusal("train a.wav b.wav --rule denoise")
    as_version_1(model)
    assert cli.json("predict old.glia fast.wav")["predictions"] == clean.tolist()


def test_another_unit_is_refused(cli):
    write("mm.csv", length=[f"{x + 9:.2f} mm" for x in X], z=Z, y=2 * X)
    write("cm.csv", length=["9.0 cm", "8.5 cm"], z=[0, 1])
    model = cli.json(f"train mm.csv --target y {SMALL}")["model"]
    assert "is in cm, but the model learnt mm" in cli.refusal(f"predict {model} cm.csv")
    write("more.csv", length=[f"{x + 9:.2f} cm" for x in X], z=Z, y=2 * X)
    for line in f"{model} more.csv", "mm.csv --target y --test more.csv":
        assert "learnt mm" in cli.refusal(f"train {line} --out other")
    expected = as_version_1(model).predict(pd.DataFrame({"length": [9, 8.5], "z": [0, 1]}))
    assert cli.json("predict old.glia cm.csv")["predictions"] == expected.tolist()


def test_two_spellings_are_asked_about_only_where_they_are_used(cli):
    write("t.csv", x=X, side=SIDE, kind=np.repeat(["AA", "Aa", "BB"], [146, 4, 150]))
    assert "'Aa' in 4 rows and 'AA' in 146" in cli.refusal("train t.csv --target kind")
    cli("train t.csv --target side --ignore kind --epochs 1 --out side")
    for choice, classes in ("keep", ["AA", "Aa", "BB"]), ("join", ["AA", "BB"]):
        done = cli.json(f"train t.csv --target kind --epochs 1 --spellings {choice} --out {choice}")
        assert gliaflow.load(done["model"]).classes_.tolist() == classes


@pytest.mark.parametrize("labels", [("1.10", "1.1"), ("07", "7"), ("1e3", "1000"), ("1.10", "1.2")])
def test_labels_that_look_like_numbers_stay_as_they_are_written(cli, labels):
    write("t.csv", x=np.sign(X), version=(written := np.where(X > 0, *labels)))
    model = cli.json(f"train t.csv --target version --task classify {SMALL}")["model"]
    result = cli.json(f"predict {model} t.csv")
    assert (result["predictions"], result["accuracy"]) == (written.tolist(), 1)


def test_two_spellings_of_one_number_need_the_task(cli):
    write("t.csv", x=X, version=np.where(X > 0, "1.10", "1.1"))
    assert "--task classify" in cli.refusal("train t.csv --target version")


def test_na_among_labels_of_two_letters_is_asked_about(cli):
    write("t.csv", x=X, region=np.where(X > 0.5, "NA", np.where(X > -0.5, "EU", "AS")))
    line = "train t.csv --target region --epochs 1"
    assert "--missing NA" in cli.refusal(line)
    assert cli.json(f"{line} --missing NA")["rows"] == np.sum(X <= 0.5)
    model = cli.json(f"{line} --missing none")["model"]
    assert gliaflow.load(model).classes_.tolist() == ["AS", "EU", "NA"]


def test_a_current_named_id_is_an_input(cli):
    write("t.csv", Vg=Z, Id=X + 3, state=SIDE)
    assert cli.json(f"train t.csv --target state {SMALL}")["accuracy"] > 0.94


def test_a_swept_column_is_kept_or_asked_about(cli):
    write("t.csv", volts=(volts := np.linspace(0, 5, 300)), other=Z, amps=2 * volts)
    line = f"train t.csv --target amps {SMALL}"
    assert cli.json(line)["r2"] > 0.99
    assert "--keep 'volts'" in cli.refusal(f"{line} --window 2")
    kept = cli.json(f"{line} --window 2 --keep volts --out kept")["model"]
    assert gliaflow.load(kept).recipe_.columns == (("volts", "other"),)


def test_a_code_for_a_gap_is_declared_once_for_the_model(cli):
    write("t.csv", t=np.where(Z > 1.7, -9999, 18 + X), state=SIDE)
    line = f"train t.csv --target state {SMALL}"
    assert "--missing -9999" in cli.refusal(line)
    assert "no such column" in cli.refusal(f"{line} --missing none --missing u=-9999")
    trained = cli.json(f"{line} --missing -9999")
    assert trained["accuracy"] > 0.9
    again = cli.json(f"predict {trained['model']} t.csv")
    assert trained["missing_cells"] == again["missing_cells"] == np.sum(Z > 1.7)
    write("new.csv", t=np.where(Z > 1.7, -200, 18 + X))
    assert "--missing -200" in cli.refusal(f"predict {trained['model']} new.csv")


def test_a_code_in_the_target_is_no_reading(cli):
    write("t.csv", x=X, y=np.where(Z > 1, -200, 2 + X))
    line = f"train t.csv --target y {SMALL}"
    assert "'y' has -200" in cli.refusal(line)
    result = cli.json(f"{line} --missing -200")
    assert result["r2"] > 0.98 and result["rows"] == np.sum(Z <= 1)
    assert cli.json(f"{line} --missing none --out all")["rows"] == 300


def test_every_row_of_every_file_has_its_answer(cli):
    write("1.csv", a=X[:150], b=Z[:150], state=SIDE[:150])
    write("2.csv", b=Z[150:], a=X[150:], state=SIDE[150:])
    trained = cli.json(f"train 1.csv 2.csv --target state {SMALL}")
    predict = f"predict {trained['model']}"
    both = cli.json(f"{predict} 1.csv 2.csv")
    assert trained["rows"] == both["rows"] == 300 and both["accuracy"] > 0.95

    Path("gaps.csv").write_text("a,b\n,\n1,0\n,\n-1,0\n,\n")
    assert cli.json(f"{predict} gaps.csv")["predictions"] == [None, "up", None, "down", None]
    assert cli.json(f"{predict} gaps.csv 1.csv")["rows"] == 155
    np.save("bare.npy", np.column_stack([X, Z]))
    assert cli.json(f"{predict} bare.npy bare.npy")["rows"] == 600
    write("short.csv", a=X[150:])
    assert "share only some columns" in cli.refusal(f"{predict} 1.csv short.csv")
    write("other.csv", c=X[150:], d=Z[150:])
    assert "other.csv would be ignored" in cli.refusal(f"{predict} 1.csv other.csv")
    assert "the same header" in cli.refusal(f"{predict} 1.csv bare.npy")
    Path("gaps.csv").write_text("a,b\nNA,NA\n")
    assert cli.json(f"{predict} gaps.csv")["predictions"] == [None]


def test_a_name_that_no_spec_can_hold_gets_one_message(cli, fruit):
    name = os.fsdecode(b"caf\xe9.csv")
    Path("fruit.csv").rename(name)
    assert "is not UTF-8" in cli.refusal(["train", name, "--target", "kind"])
    for key in 'data.files = "a\\u0000.csv"', 'data.example = "digits"\nboard = "\\u0000.py"':
        Path("nul.toml").write_text(key)
        assert "holds a NUL" in cli.refusal("train nul.toml")


def test_windows_are_not_held_whole(cli):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30_000, 3)).round(2), columns=["a", "b", "y"])
    table.loc[::50, "b"] = None
    table.to_csv("long.csv", index=False)
    line = "train long.csv --target y --hidden 2 --epochs 1"
    cli(f"{line} --window 2 --out warm")
    tracemalloc.start()
    cli(f"{line} --window 256")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30_000 * 256 * 2 * 8 / 2


def test_each_note_is_printed_once(cli, fruit):
    fruit.loc[:9, "grams"] = None
    fruit.assign(name=[f"fruit {n}" for n in range(200)]).to_csv("fruit.csv")
    skip = "--skip-step hardware --skip-step regression --skip-step brian2 --skip-step bitstream"
    told = cli(f"run fruit.csv --target kind {SMALL} {skip}").stderr
    for part in "first column is left out", "'name' is left out", "cells are missing":
        assert told.count(part) == 1
