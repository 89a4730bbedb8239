"""Saved models."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gliaflow
from gliaflow import GliaClassifier, InputError
from gliaflow.saved.migrations import VERSION

TABLE = pd.DataFrame({"kind": list("abba") * 5, "size": [1.5, 2.5, np.nan, 9] * 5})
LABELS = ["=low", "mid", "mid", "高"] * 5


@pytest.fixture
def model():
    return GliaClassifier((3,), epochs=200, random_state=0).fit(TABLE, LABELS)


@pytest.fixture
def path(model, tmp_path):
    gliaflow.save(model, tmp_path / "m.glia")
    return tmp_path / "m.glia"


def test_a_loaded_model_answers_and_learns_as_the_saved_one(model, path):
    loaded = gliaflow.load(path)
    assert loaded.get_params() == model.get_params()
    assert loaded.predict(TABLE).tolist() == LABELS
    for each in model, loaded:
        each.partial_fit(TABLE, LABELS)
    assert all(map(np.array_equal, model.weights_, loaded.weights_))


def test_the_same_model_gives_the_same_bytes(path, tmp_path):
    gliaflow.save(gliaflow.load(path), tmp_path / "again.glia")
    assert (tmp_path / "again.glia").read_bytes() == path.read_bytes()


def test_a_file_of_version_1_opens():
    """Never write this file again: it stands for every model that users have saved."""
    model = gliaflow.load(Path(__file__).parent / "version-1/first.glia")
    assert model.predict(TABLE).tolist() == LABELS
    assert model.partial_fit(TABLE, LABELS).predict(TABLE).tolist() == LABELS


def test_damage_is_reported_or_harmless(model, path):
    whole, rng = path.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(whole), size=150):
        path.write_bytes(whole[:at])
        with pytest.raises(InputError, match="damaged"):
            gliaflow.load(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            loaded = gliaflow.load(path)  # a zip has fields that nothing reads
        except InputError:
            continue
        assert np.array_equal(loaded.outputs(TABLE), model.outputs(TABLE))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"gliaflow": VERSION + 1}, "newer gliaflow"),
        ({"estimator": "pathlib:Path"}, "not one of"),
        ({"estimator": "Scaler"}, "not an estimator"),
        ({"parameters": {"backend": "/dev/ttyUSB0"}}, "names a backend"),
        ({"fitted": {"x_": {"class": "GliaClassifier", "fields": {}}}}, "kind"),
    ],
)
def test_a_file_can_only_hold_values(path, change, message):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["model.json"] = json.dumps(json.loads(members["model.json"]) | change)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match=message):
        gliaflow.load(path)


def test_a_full_disk_leaves_the_old_file(model, path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space"):
        gliaflow.save(model.partial_fit(TABLE, LABELS), path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]
