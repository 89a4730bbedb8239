from functools import partial
from pathlib import Path

import numpy as np

import gliaflow

FRUIT = "fruit.csv --target kind --hidden 5 --epochs 4"


def test_the_rtl_learns_and_answers_as_the_golden_model_does(cli, fruit):
    result = cli.json(f"compare {FRUIT}")
    assert (result["samples"], result["mismatches"], result["unchecked"]) == (4 * 150 + 50, 0, 0)
    assert result["cycles_per_sample"] > 20


def test_a_limit_checks_the_start_of_learning_and_of_answering(cli, fruit):
    result = cli.json(f"compare {FRUIT} --samples 20")
    assert (result["samples"], result["mismatches"], result["unchecked"]) == (40, 0, 610)


def test_a_mismatch_is_named_and_fails_the_command(cli, fruit, faulty_rtl):
    result = cli.json(f"compare {FRUIT}", code=1)
    first = result["first"]
    assert (result["mismatches"], first["sample"], first["element"]) == (1, 37, [1])
    assert first["layer"] == "layer 2"
    assert first["expected"] ^ first["actual"] == 1


def test_a_saved_model_answers_on_the_rtl(cli, fruit):
    model = cli.json(f"train {FRUIT}")["model"]
    result = cli.json(f"compare {model} --inputs fruit.csv")
    assert (result["samples"], result["learnt"], result["mismatches"]) == (200, 0, 0)
    assert "--inputs" in cli.refusal(f"compare {model}")
    assert "epochs has no use" in cli.refusal(f"compare {model} --inputs fruit.csv --epochs 2")


def test_a_recording_and_a_log_are_checked(cli, fruit):
    model = cli.json(f"train {FRUIT} --backend rtl --record run.npz")["model"]
    assert cli.json(f"compare {model} --inputs run.npz")["samples"] == 650

    words = np.rint(gliaflow.load(model).outputs(fruit) * 4096).astype(int)
    line = f"compare {model} --inputs fruit.csv --capture log.csv"
    np.savetxt("log.csv", words, "%d", ",")
    assert cli.json(line)["mismatches"] == 0
    words[7, 2] += 1
    np.savetxt("log.csv", words, "%d", ",")
    assert cli.json(line, code=1)["first"]["sample"] == 7


def test_brian2_is_compared_with_the_backend_that_is_named(cli, fruit, monkeypatch):
    from gliaflow import brian

    monkeypatch.setattr(brian, "compare_brian2", partial(brian.compare_brian2, short=True))
    result = cli.json(f"compare {FRUIT} --backend brian2 --against golden")
    assert (result["against"], result["spike_mismatches"]) == ("golden", 0)
    assert result["spikes"] > 1000
    assert result["rate_rms"] < 0.02
    assert result["weight_change_correlation"] > 0.95
    assert all(Path(figure).is_file() for figure in result["figures"])


def test_options_that_would_have_no_effect_are_refused(cli):
    assert "--backend brian2" in cli.refusal("compare digits --against golden")
    assert "no bits" in cli.refusal("compare digits --backend float")
    assert "--inputs" in cli.refusal("compare digits --capture log.csv")
    assert "no form in Brian2" in cli.refusal("compare denoise --backend brian2")


def test_a_capture_that_cannot_be_read_is_refused_and_the_encoding_is_honoured(cli, fruit):
    fruit["colour"] = fruit["colour"].replace("green", "grün")
    fruit.to_csv("fruit.csv", index=False, encoding="cp1252")
    model = cli.json(f"train {FRUIT} --encoding cp1252")["model"]
    words = np.rint(gliaflow.load(model).outputs(fruit) * 4096).astype(int)
    np.savetxt("log.csv", words, "%d", ",")
    line = f"compare {model} --inputs fruit.csv --encoding cp1252 --capture"
    assert cli.json(f"{line} log.csv")["mismatches"] == 0
    assert "cannot read fruit.csv" in cli.refusal(f"{line} fruit.csv")
    assert "it is neither" in cli.refusal(f"{line} log.csv --signal clock=D0")
    assert "epochs has no use" in cli.refusal(f"{line} log.csv --epochs 2")
