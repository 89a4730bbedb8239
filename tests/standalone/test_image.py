"""The chip's scaling, windows and targets, against the host's."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_wine

import gliaflow
from gliaflow import GliaClassifier, GliaRegressor, InputError
from gliaflow.data.columns import windows
from gliaflow.estimators.custom import CustomRule
from gliaflow.examples.unsupervised import heartbeat
from gliaflow.golden_model.formats import ONE
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.standalone import image_of, standalone_design
from gliaflow.standalone.affine import affine_stages
from gliaflow.standalone.models import NO_TARGET


def counts(values, channels):
    steps = [channel.step for channel in channels[: values.shape[1]]]
    return np.rint(np.asarray(values) / steps).astype(np.int16)


def with_column(rows, column):
    return np.column_stack([rows, np.broadcast_to(column, len(rows))]).astype(np.int16)


def weights_after(image, readings):
    golden = GoldenModel()
    golden.load(image.program, image.state)
    golden.run("sample", [readings], image.rate)
    return golden.state().weights


def same(ours, theirs):
    return all(map(np.array_equal, ours, theirs))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.floats(-9000, 9000), st.floats(-12, 15), st.sampled_from([-1, 1]), st.floats(-9000, 9000))
def test_any_gain_keeps_twelve_bits(before, exponent, sign, after):
    gain = sign * 2.0**exponent
    reach = min(16000 / abs(gain), 16000)
    x = words = np.rint(before + np.linspace(-reach, reach, 9)).astype(np.int64)
    for b, c in affine_stages(before, [gain, 1.0], after):
        assert max(abs(b).max(), abs(c).max()) < 1 << 15
        words = np.clip((words * b[0] + ONE // 2 >> 12) + c[0], -(1 << 15), (1 << 15) - 1)
    exact = (x - before) * gain
    assert np.all(abs(words - exact - after) <= 1.5 + (abs(exact) + abs(gain)) / ONE)


def test_the_denoiser_learns_and_answers_as_the_host_does(denoiser, recordings):
    clean, readings = (part[3000:] for part in recordings)
    # With this scaling neither side rounds, so the two must learn the same bits.
    denoiser = deepcopy(denoiser)
    exact = {"centre": np.array([900.0, 905.0]), "gain": np.array([16.0, 17.0]) / ONE}
    denoiser.scaler_ = replace(denoiser.scaler_, **exact)
    image = image_of(denoiser)
    assert [channel.step for channel in image.readings + image.answers] == [1, 1, 1]
    ours = image.golden_answers(readings)[32:, 0]

    scaler, host = denoiser.scaler_, GoldenModel()
    scaled = np.vstack([np.zeros((32, 2), np.int16), scaler.words(readings, np.arange(3000))])
    offset = 0
    for pair in scaled:  # the image takes the running mean of the sensors' gap off b
        pair[1] -= offset
        offset += (int(pair[1]) - int(pair[0]) + 64) // 128
    host.load(denoiser.program_, denoiser.state_)
    views = np.lib.stride_tricks.sliding_window_view(scaled.T, 33, axis=1)
    theirs = host.run("learn", list(views), denoiser.stream_rate_)[32:, 0]
    assert all(map(np.array_equal, weights_after(image, readings), host.state().weights))
    # Its mean is taken in counts, and corrected once that has been seen to help.
    corrections = (theirs - scaled[48:-16].mean(axis=1)) / 16
    means = readings[16:-16] @ [1 / 2, 17 / 32] + (900 - 905 * 17 / 16) / 2
    assert np.abs(ours - means - corrections)[100:].max() <= 1.25
    assert np.std(ours - clean[32 - image.delay : -image.delay]) < 12  # from 40


@pytest.mark.parametrize("learnt, met", [(0.7, 0.7), (0.7, 40), (40, 4), (80, 0.7)])
def test_an_image_suits_its_trust_to_the_sensors_noise(learnt, met):
    rng = np.random.default_rng(0)
    clean = 900 + 700 * heartbeat(40_000, rng)
    first, later = (np.rint(clean + rng.normal(0, size, (2, len(clean)))) for size in (learnt, met))
    image = image_of(gliaflow.PairedDenoiser(epochs=1, random_state=0).fit(*first[:, :10_000]))
    errors = image.golden_answers(later.T.astype(np.int16))[16:, 0] - clean[:-16]
    of_mean = np.rint(later.mean(axis=0)) - clean
    assert errors[-10_000:].std() < (0.5 if met > learnt else 10 ** (0.5 / 20)) * of_mean.std()


@pytest.mark.parametrize("kind", ["cleaner than a signal's bits", "beyond a signal's range"])
def test_an_image_is_no_noisier_than_the_mean_where_the_sensors_are(kind):
    rng = np.random.default_rng(0)
    clean = rng.normal(0, 6000 if "cleaner" in kind else 200, 8000)
    clean[4000::500] = 30_000
    a, b = readings = np.rint(clean + rng.normal(0, 1, (2, len(clean))))
    image = image_of(gliaflow.PairedDenoiser(epochs=1, random_state=0).fit(a[:4000], b[:4000]), 1)
    errors = image.golden_answers(readings.T.astype(np.int16))[16:, 0] - clean[:-16]
    assert np.mean(errors**2) < 10**0.05 * np.mean((np.rint((a + b) / 2) - clean) ** 2)


def test_an_image_is_not_misled_by_an_offset_that_comes_between_its_sensors(denoiser, recordings):
    clean, readings = (part[3000:] for part in recordings)
    answers = image_of(denoiser).golden_answers(readings + np.int16([-150, 150]))
    assert np.std((answers[16:, 0] - clean[:-16])[1000:]) < 20  # the mean has 28


def test_an_image_goes_on_learning(denoiser):
    time = np.arange(8000)
    clean = 900 + 150 * np.sin(time * 1.3)  # far faster than anything that it has seen
    noisy = clean[:, None] + np.random.default_rng(1).normal(0, 40, (len(time), 2))
    errors = image_of(denoiser).golden_answers(noisy.astype(np.int16))[16:, 0] - clean[:-16]
    frozen = np.std(denoiser.transform(*noisy.T) - clean)  # it can only fall back on the mean
    assert errors[-1000:].std() < 20 < frozen == pytest.approx(40 / 2**0.5, rel=0.1)


@pytest.mark.parametrize("unit, offset, step", [(1e-3, 0, None), (1e-3, 0, 1e-3), (500, 1e5, None)])
def test_a_model_in_other_units_gets_counts_that_serve_it(recordings, unit, offset, step):
    clean, readings = (part * float(unit) + offset for part in recordings)
    model = gliaflow.PairedDenoiser(epochs=1, random_state=0).fit(*readings.T)
    image = image_of(model, step)
    assert step in (None, image.readings[0].step)
    answers = image.golden_answers(counts(readings, image.readings)) * image.answers[0].step
    assert np.std(answers[116:, 0] - clean[100:-16]) < 12 * unit


@pytest.mark.parametrize(
    "step, cause",
    [(1e-3, "beyond 16 bits"), (1e5, "too coarse"), (0, "above 0"), (np.nan, "above")],
)
def test_a_step_that_cannot_serve_is_refused(denoiser, step, cause):
    with pytest.raises(InputError, match=cause):
        image_of(denoiser, step)


def test_pixels_give_the_very_bits_of_the_host():
    X, y = load_digits(return_X_y=True)
    model = GliaClassifier((16,), epochs=1, random_state=0).fit(X[:1000], y[:1000])
    X, y, image, host = X[1000:], y[1000:], image_of(model), GoldenModel()
    host.load(model.program_, model.state_)
    targets = model._targets(y)(np.arange(len(y)))
    expected = host.run("learn", [model.inputs(X), targets], model.stream_rate_)
    assert np.array_equal(image.golden_answers(with_column(X, y)), expected)
    assert same(weights_after(image, with_column(X, y)), host.state().weights)


@pytest.mark.parametrize("no_class", [-32768, -1, 3, 32767])
def test_a_sample_with_no_class_is_answered_and_not_learnt(no_class):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = GliaClassifier((8,), epochs=3, random_state=0).fit(X, y)
    image = image_of(model)
    readings = with_column(counts(X, image.readings), no_class)
    assert image.readings[0].name == "alcohol"
    assert abs(image.golden_answers(readings) / ONE - model.outputs(X)).max() < 0.02
    assert same(weights_after(image, readings), model.weights_)


def test_a_regressor_gets_its_windows_formed_and_its_units_back():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"volts": rng.normal(3, 0.2, 600), "rpm": rng.integers(500, 900, 600)})
    y = (40 * table.volts.shift(2) + table.rpm / 50)[2:]
    model = GliaRegressor((8,), epochs=20, random_state=0).fit(windows(table, 3), y)
    image = image_of(model)
    assert [channel.name for channel in image.readings] == ["volts", "rpm", "target"]
    rows, step = counts(table, image.readings), image.answers[0].step
    answers = image.golden_answers(with_column(rows, NO_TARGET))[2:, 0] * step
    assert abs(answers - model.predict(windows(table, 3))).max() < 0.02 * y.std()

    moved = np.r_[NO_TARGET, NO_TARGET, (y + 5) / step]
    answers = image.golden_answers(with_column(rows, moved))[2:, 0] * step
    assert np.mean((answers - y)[-100:]) == pytest.approx(5, abs=0.5)


def test_a_rule_of_the_users_own_keeps_its_lasting_vectors():
    def trace(program, sizes):
        matrix, past = program.matrix("w", 2, sizes.inputs), program.vector(sizes.inputs)
        learn = program.entry("learn")
        learn.multiply_add(past, 0.5, learn.input(sizes.inputs), out=past)
        learn.send(y := learn.forward(matrix, past, gain=0.25))
        learn.update(matrix, learn.multiply_add(y, -0.01), past)
        answer = program.entry("answer")
        answer.send(answer.forward(matrix, answer.input(sizes.inputs)))

    X = load_digits().data[:200]
    model = CustomRule(trace, epochs=1, random_state=0).fit(X)
    host = GoldenModel()
    host.load(model.program_, model.state_)
    expected = host.run("learn", model.inputs(X), model.stream_rate_)
    assert np.array_equal(image_of(model).golden_answers(X.astype(np.int16)), expected)


@pytest.mark.parametrize("name", ["SourceSeparator", "PairedSensors", "SpikingClassifier"])
def test_models_that_need_a_host_are_refused_by_name(name):
    with pytest.raises(InputError, match=f"a {name} cannot run stand-alone: the host"):
        image_of(getattr(gliaflow, name)())


@pytest.mark.parametrize("hidden, cause", [(128, "need a ROM"), (80, "block RAMs, of 30")])
def test_an_image_that_is_too_big_is_refused(hidden, cause):
    model = GliaClassifier((hidden,), epochs=1).fit(*load_digits(return_X_y=True))
    with pytest.raises(InputError, match=f"does not fit icebreaker: .*{cause}"):
        standalone_design(model, "icebreaker")
    assert standalone_design(model, "ulx3s-85f")[0].weights >= model.program_.weight_count


def test_imported_logits_are_not_taught_as_sigmoids():
    model = GliaClassifier((4,), epochs=3, random_state=0).fit(*load_wine(return_X_y=True))
    model.logit_unit_ = 2.0
    with pytest.raises(InputError, match="train it for an epoch first"):
        image_of(model)


def test_float_weights_are_rounded(denoiser):
    model = deepcopy(denoiser)
    model.state_ = replace(model.state_, weights=[w / ONE for w in denoiser.weights_])
    assert same(image_of(model).state.weights, denoiser.weights_)
