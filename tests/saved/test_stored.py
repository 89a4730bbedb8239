"""Files that earlier versions wrote, by write.py. They stand for all that users have saved."""

import json
import runpy
import shutil
from dataclasses import fields, is_dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import gliaflow
from gliaflow.capture import check_capture
from gliaflow.cli import main
from gliaflow.estimators.base import fitted_attributes
from gliaflow.examples import EXAMPLES
from gliaflow.jobs.spec import load_spec
from gliaflow.saved.names import class_named, stored_classes

HERE = Path(__file__).parent
WRITER = runpy.run_path(str(HERE / "write.py"))
VERSIONS = sorted(HERE.glob("version-*"))
KINDS = list(WRITER["estimators"]())


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return WRITER["arguments"](pd.read_csv("table.csv"))


def command(line):
    done = CliRunner().invoke(main, line, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


def assert_same_weights(one, other):
    for ours, theirs in zip(one.weights_, other.weights_, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9)  # exact, unless they are real numbers


def test_every_model_opens_whole_answers_as_before_and_learns_on(stored):
    for name, expected in np.load("answers.npz").items():
        learnt, asked = stored[name.partition(".")[0]]
        model = gliaflow.load(f"{name}.glia")
        written = json.loads(ZipFile(f"{name}.glia").read("model.json"))
        unused = {"survey_", "target_survey_"}  # a stream's statistics, which it now takes afresh
        assert len(fitted_attributes(model)) >= len(written["fitted"].keys() - unused), name
        gliaflow.save(model, "again.glia")
        for each in model, gliaflow.load("again.glia"):
            answers = WRITER["answer"](each, asked)
            if name.startswith("spiking") and written["gliaflow"] == 1:  # it drew spikes afresh
                assert np.abs(answers - expected).mean() < np.sqrt(1 / 4 / 24), name
            else:
                np.testing.assert_allclose(answers, expected, atol=1e-9, err_msg=name)
        before = model.updates_
        assert model.partial_fit(*(part[:40] for part in learnt)).updates_ != before, name


@pytest.mark.parametrize("kind", KINDS)
def test_a_checkpoint_ends_with_the_bits_of_its_unbroken_run(stored, kind):
    resumed = gliaflow.load(f"{kind}.checkpoint").resume(*stored[kind][0])
    assert_same_weights(resumed, gliaflow.load(f"{kind}.glia"))


@pytest.mark.parametrize("stored", VERSIONS[1:], indirect=True, ids=lambda folder: folder.name)
def test_a_streams_checkpoint_goes_on_with_its_rows(stored):
    for kind, attribute in ("regressor", "buffer_"), ("separator", "recent_"):
        model = gliaflow.load(f"{kind}.stream.checkpoint")
        kept = getattr(model.partial_fit(*(part[200:] for part in stored[kind][0])), attribute)
        assert np.array_equal(kept.X if kind == "regressor" else kept.data[0], stored[kind][0][0])


def test_a_trained_model_predicts_as_before(stored):
    printed = command("predict trained/table.glia table.csv --probabilities").stdout
    assert printed == Path("trained/answers.csv").read_text()


@pytest.mark.parametrize("spec", ["table.toml", "trained/table.used.toml"])
def test_a_spec_takes_up_the_checkpoint_of_its_job(stored, spec):
    assert "Resuming" in command(f"train {spec} --out interrupted").stderr
    assert_same_weights(*map(gliaflow.load, ("interrupted/table.glia", "trained/table.glia")))


def test_a_recording_still_matches(stored):
    found = check_capture(gliaflow.load("recorded.glia"), "recording.npz")
    assert (found["samples"], found["mismatches"]) == (300, 0)


def test_a_spec_finds_a_bundled_rule_that_has_moved(tmp_path):
    spec = tmp_path / "oja.used.toml"
    spec.write_text('data.example = "digits"\nmodel.rule = "/gone/flow/examples/oja.py:oja"')
    assert load_spec(spec).model.rule_file == str(EXAMPLES / "oja.py")


def test_the_stored_files_hold_every_class_of_the_format():
    def classes(value):
        if is_dataclass(value):
            return {type(value)}.union(*(classes(getattr(value, f.name)) for f in fields(value)))
        return {type(value)}.union(*map(classes, value if isinstance(value, list | tuple) else ()))

    paths = [*HERE.glob("version-*/**/*.glia"), *HERE.glob("version-*/*.checkpoint")]
    models = [gliaflow.load(path) for path in paths]
    held = classes([[model, *fitted_attributes(model).values()] for model in models])
    assert set(map(class_named, stored_classes())) <= held
