"""No command replaces other work unasked."""

from pathlib import Path

import pytest

import gliaflow
from gliaflow.capture.recording import read_recording
from gliaflow.capture.trace import Run
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.jobs.job import Job

QUICK = "--target kind --hidden 8 --epochs 30"
ONLY_FLOAT = " ".join(f"--skip-step {s}" for s in ("hardware", "regression", "brian2", "bitstream"))
OUT = Path("gliaflow-out")


def files():
    return {path.name: path.read_bytes() for path in OUT.iterdir()}


@pytest.fixture
def sites(fruit):
    for site, rows in ("a", fruit[:100]), ("b", fruit[100:]):
        Path(site).mkdir()
        rows.to_csv(f"{site}/data.csv", index=False)


@pytest.mark.parametrize("command", ["train", f"run {ONLY_FLOAT}"])
def test_a_model_from_other_files_is_replaced_only_by_force(cli, sites, command):
    cli(f"{command} a/data.csv {QUICK}")
    before = files()
    told = cli.refusal(f"{command} b/data.csv {QUICK}")
    assert str(Path("a/data.csv")) in told and "--force" in told
    assert files() == before
    cli(f"{command} b/data.csv {QUICK} --force")
    assert files().keys() == before.keys() and files()["data.glia"] != before["data.glia"]


def test_the_same_data_with_other_settings_replaces_its_model(cli, sites):
    cli(f"train a/data.csv {QUICK}")
    Path("a").rename("moved")
    cli(f"train moved/data.csv {QUICK} --seed 1")
    assert sorted(files()) == ["data.glia", "data.used.toml"]


@pytest.mark.parametrize("change", ["--target colour", "--rule lms", "rows"])
def test_a_model_of_another_lesson_is_set_aside_with_its_spec_and_report(cli, fruit, change):
    line = f"run fruit.csv {QUICK} {ONLY_FLOAT}"
    cli(line)
    if change == "rows":
        fruit[:150].to_csv("fruit.csv", index=False)
    before = files()
    assert "is now" in cli(f"{line} {change * change.startswith('--')}").stderr
    kept = [files()[name] for name in ("fruit.1.glia", "fruit.used.1.toml", "fruit.1.html")]
    assert kept == [before[name] for name in ("fruit.glia", "fruit.used.toml", "fruit.html")]


def test_a_model_that_python_saved_there_is_not_lost(cli, fruit):
    gliaflow.save(gliaflow.GliaRegressor(epochs=1).fit(fruit[["grams"]], fruit.price), "fruit.glia")
    assert "--force" in cli.refusal(f"train fruit.csv {QUICK} --out .")
    cli(f"train fruit.csv {QUICK}")
    Path("fruit.glia").replace(OUT / "fruit.glia")
    cli(f"train fruit.csv {QUICK}")
    assert isinstance(gliaflow.load(OUT / "fruit.1.glia"), gliaflow.GliaRegressor)


def test_of_two_commands_at_once_neither_model_is_lost(cli, sites, monkeypatch):
    learn = Job.learn

    def overtaken(job, *arguments, **options):
        monkeypatch.setattr(Job, "learn", learn)
        cli(f"train b/data.csv {QUICK}")
        return learn(job, *arguments, **options)

    monkeypatch.setattr(Job, "learn", overtaken)
    cli(f"train a/data.csv {QUICK}")
    assert b"a/data.csv" in files()["data.used.toml"]
    assert b"b/data.csv" in files()["data.used.1.toml"]
    assert files()["data.glia"] != files()["data.1.glia"]


def test_bad_input_leaves_the_report(cli, fruit):
    cli(line := f"run fruit.csv {QUICK} {ONLY_FLOAT}")
    before = files()
    cli.refusal(f"{line} --class-weight plum=2")
    assert files() == before


def test_other_answers_are_set_aside_unless_their_file_is_named(cli, sites):
    model = cli.json(f"train a/data.csv {QUICK} --out models")["model"]
    for site in "aab":
        cli(f"predict {model} {site}/data.csv --out {OUT}")
        cli(f"predict {model} {site}/data.csv --out {OUT / 'named.csv'}")
    assert sorted(files()) == ["named.csv", "predictions.1.csv", "predictions.csv"]


def test_an_onnx_file_from_elsewhere_is_set_aside(cli, fruit):
    model = cli.json(f"train fruit.csv {QUICK} --out models")["model"]
    OUT.mkdir()
    (OUT / "fruit.onnx").write_bytes(b"\x12\x07pytorch")
    for seed in 1, 2:
        cli(f"train fruit.csv {QUICK} --out models --seed {seed}")
        cli(f"export {model} --onnx")
    assert sorted(files()) == ["fruit.1.onnx", "fruit.onnx"]
    assert files()["fruit.1.onnx"].endswith(b"pytorch")


@pytest.fixture
def interrupted(cli, fruit, monkeypatch):
    """A command that was stopped in its fifth batch."""
    line, run, batches = f"train fruit.csv {QUICK} --record run.npz", GoldenModel.run, []

    def stopping(self, *arguments):
        batches.append(None)
        if len(batches) == 5:
            raise KeyboardInterrupt
        return run(self, *arguments)

    monkeypatch.setattr(GoldenModel, "run", stopping)
    monkeypatch.setattr("gliaflow.runs.train.CHECKPOINT_SECONDS", 0)
    cli(line, code=1)
    return line


def test_a_resumed_run_adds_to_its_recording(cli, interrupted):
    result = cli.json(interrupted)
    runs = [step for step in read_recording(Path("run.npz")).trace.steps if isinstance(step, Run)]
    assert sum(len(run) for run in runs if run.entry == "learn") == result["updates"]
    assert cli.json(f"compare {result['model']} --inputs run.npz")["mismatches"] == 0


def test_a_damaged_checkpoint_is_named_with_its_cure(cli, interrupted):
    [checkpoint] = OUT.iterdir()
    checkpoint.write_bytes(checkpoint.read_bytes()[:-50])
    told = cli.refusal(interrupted)
    assert checkpoint.name in told and "Delete" in told
