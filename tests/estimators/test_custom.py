from pathlib import Path

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

import gliaflow
from gliaflow import InputError, LearningError, SaturationWarning
from gliaflow.estimators.custom import CustomRule
from gliaflow.examples import oja, reward

X, Y = load_digits(return_X_y=True)


def test_ojas_rule_finds_the_principal_subspace():
    model = CustomRule(f"{oja.__file__}:oja", 4, scale="shared", random_state=0).fit(X)
    pca = PCA(4).fit(X)
    angles = subspace_angles(model.weights_[0][:, :-1].T.astype(float), pca.components_.T)
    assert np.degrees(angles.max()) < 10
    # H is half the variance that is left over, and "shared" scales the whole of it to 2.
    left_over = 1 - pca.explained_variance_ratio_.sum()
    assert model.history_[-2]["H"] == pytest.approx(left_over, rel=0.03)


def test_a_late_reward_teaches_the_digits():
    names = np.array(list("abcdefghij"))[Y]
    model = CustomRule(reward.reward_hebbian, scale="shared", random_state=0)
    assert np.mean(model.fit(X[::2], names[::2]).predict(X[1::2]) == names[1::2]) > 0.9


def test_the_reward_reaches_a_synapse_one_sample_late_through_its_trace():
    cue, blank = np.array([[1.0, 0]]), np.zeros((1, 2))
    model = CustomRule(reward.reward_hebbian, scale="none", random_state=0)
    assert not model.partial_fit(cue, [0], classes=[0, 1]).weights_[0].any()
    weights = model.partial_fit(blank, [0]).weights_[0]
    assert weights[:, 0].all() and not weights[:, 1].any()


def leaky_sum(program, sizes):
    total = program.vector(sizes.inputs)
    learn = program.entry("learn")
    learn.send(learn.forward(program.matrix("unused", 1, sizes.inputs), learn.input(sizes.inputs)))
    answer = program.entry("answer")
    answer.send(answer.multiply_add(total, 0.5, answer.input(sizes.inputs), out=total))


def test_a_lasting_vector_is_carried_from_row_to_row_and_into_a_file(tmp_path):
    rows = np.ones((4, 1))
    model = CustomRule(leaky_sum, scale="none", epochs=1).fit(rows)
    whole = model.transform(rows)
    assert whole[:, 0].tolist() == [1, 1.5, 1.75, 1.875]
    first = [model.partial_transform([row]) for row in rows[:3]]
    gliaflow.save(model, tmp_path / "model.glia")
    last = gliaflow.load(tmp_path / "model.glia").partial_transform(rows[3:])
    assert np.array_equal(np.vstack([*first, last]), whole)


def test_only_a_checkpoint_holds_a_trace_of_the_last_rows(tmp_path):
    model = CustomRule(reward.reward_hebbian, scale="shared", epochs=1).partial_fit(X, Y)
    for checkpoint in False, True:
        gliaflow.save(model, tmp_path / "model.glia", checkpoint=checkpoint)
        loaded = gliaflow.load(tmp_path / "model.glia")
        pre, post = loaded.state_.memory[:64], loaded.state_.memory[64:74]
        assert pre.any() == checkpoint and post.any()
        assert np.array_equal(loaded.transform(X), model.transform(X))


@pytest.mark.filterwarnings("ignore::gliaflow.SaturationWarning")
@pytest.mark.parametrize(("gain", "offset", "size"), [(1, 40, 1), (1000, 0, 1), (30, 500, 300)])
def test_a_stream_that_leaves_its_scale_keeps_learning(gain, offset, size):
    before, after = np.random.default_rng(0).normal(size=(2, 2400, 3)) * [[[3, 1, 1]], [[1, 3, 1]]]
    model = CustomRule(oja.oja, scale="shared", random_state=0).partial_fit(before)
    after = after * gain + offset
    for rows in *np.split(after[:300], 300 // size), *np.split(after[300:], 7):
        model.partial_fit(rows)
    assert abs(np.corrcoef(model.transform(after)[:, 0], after[:, 1])[0, 1]) > 0.95


@pytest.mark.parametrize("way", ["transform", "partial_transform", "partial_fit"])
def test_rows_that_are_clipped_are_reported(way):
    model, rows = CustomRule(oja.oja, scale="shared", epochs=1).fit(X), X[:100].copy()
    rows[:2] *= 1000
    with pytest.warns(SaturationWarning, match="2 of 100 rows"):
        getattr(model, way)(rows)


def test_a_saved_model_answers_and_learns_without_its_rule_file(tmp_path):
    rule, witness = tmp_path / "rule.py", tmp_path / "ran"
    rule.write_text(f"{Path(oja.__file__).read_text()}\nopen({str(witness)!r}, 'w').close()")
    model = CustomRule(f"{rule}:oja", 2, scale="shared", epochs=1, random_state=0).fit(X)
    gliaflow.save(model, tmp_path / "model.glia")
    witness.unlink()
    loaded = gliaflow.load(tmp_path / "model.glia")
    assert np.array_equal(loaded.partial_fit(X).transform(X), model.partial_fit(X).transform(X))
    assert not witness.exists()


def test_a_rule_that_grows_without_bound_is_reported():
    def hebb(program, sizes):
        weights = program.matrix("synapses", 1, sizes.inputs)
        for name in "learn", "answer":
            entry = program.entry(name)
            y = entry.forward(weights, x := entry.input(sizes.inputs))
            entry.send(y)
            if name == "learn":
                entry.update(weights, y, x)

    with pytest.raises(LearningError, match=r"saturation.*synapses.*learning_rate"):
        CustomRule(hebb, random_state=0).fit(X)


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("def other(program, sizes): ...", "no function named 'rule'"),
        ("def rule(program, sizes:", "SyntaxError"),
        ("def rule(program, sizes):\n    sizes.width", "line 2: AttributeError"),
        ("def rule(program, sizes): ...", "no entry named 'learn'"),
        (
            "def rule(program, sizes):\n    e = program.entry('learn'); e.send(e.input(3))",
            r"widths \[3\], but the data gives \[64\]",
        ),
    ],
)
def test_a_faulty_rule_gets_one_message(tmp_path, source, told):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=told):
        CustomRule(f"{tmp_path / 'mine.py'}:rule").fit(X)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"rule": "nowhere.py:oja"}, "no file nowhere.py"),
        ({"rule": "oja"}, "file.py:function"),
        ({"backend": "float"}, "no float reference"),
        ({"scale": "none"}, "column 2 of X leaves"),
        ({"settings": {"speed": 1}}, "speed"),
    ],
)
def test_bad_settings_are_refused(settings, told):
    with pytest.raises(InputError, match=told):
        CustomRule(**{"rule": oja.oja} | settings).fit(X)
