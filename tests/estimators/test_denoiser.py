from copy import deepcopy

import numpy as np
import pytest
from scipy.signal import lfilter

from gliaflow import InputError, PairedDenoiser
from gliaflow.errors import SaturationWarning
from gliaflow.examples.unsupervised import denoise, snr_db

EXAMPLE = denoise()
(A, B), CLEAN = EXAMPLE.inputs, EXAMPLE.truth
MEAN_DB = snr_db((A + B) / 2, CLEAN)


def denoiser(**settings):
    return PairedDenoiser(random_state=0, **settings)


def feed(model, a, b, size=500):
    for start in range(0, len(a), size):
        model.partial_fit(a[start : start + size], b[start : start + size])
    return model


@pytest.fixture(scope="module")
def fitted():
    return denoiser().fit(A, B)


def test_one_pass_beats_the_mean_of_the_sensors_by_far(fitted):
    assert fitted.updates_ == len(A)
    assert EXAMPLE.score(fitted)["snr_db"] > MEAN_DB + 8


@pytest.mark.parametrize("window", [8, 33])
def test_the_output_is_aligned(window):
    clean = denoiser(window=window).fit_transform(A, B)
    assert max(range(-2, 3), key=lambda lag: snr_db(np.roll(clean, lag), CLEAN)) == 0


@pytest.mark.parametrize(("gain_a", "gain_b"), [(1e-9, 1e-9), (1e3, 1e-3), (1, -1), (1, 4)])
def test_the_output_is_in_the_first_sensors_units(gain_a, gain_b):
    clean = denoiser().fit_transform(gain_a * (A + 50), gain_b * (B - 7))
    assert snr_db(clean / gain_a - 50, CLEAN) > MEAN_DB + 8


def test_a_noisier_sensor_is_not_taken_for_one_of_more_gain():
    noisy = B + np.random.default_rng(1).normal(0, 2 * CLEAN.std(), len(B))
    model = denoiser().fit(A, noisy)
    assert model.scaler_.gain[0] == model.scaler_.gain[1]
    assert snr_db(model.transform(A, noisy), CLEAN) > snr_db(A, CLEAN) + 2


def test_a_baseline_that_was_never_learnt_is_followed(fitted):
    wander = 4 * CLEAN.std() * np.sin(np.arange(len(A)) / 3000)
    assert snr_db(fitted.transform(A + wander, B + wander) - wander, CLEAN) > MEAN_DB + 4


@pytest.mark.parametrize("length", [1, 2, 5, 40])
def test_any_length_is_answered(fitted, length):
    assert fitted.transform(A[:length], B[:length, None]).shape == (length,)


def test_a_short_recording_is_repeated():
    assert snr_db(denoiser().fit_transform(A[:1500], B[:1500]), CLEAN[:1500]) > MEAN_DB + 4


def test_one_huge_outlier_spoils_only_its_own_windows_and_is_mentioned():
    spoilt = B.copy()
    spoilt[-1000] = 1e12
    with pytest.warns(SaturationWarning, match="1 of sensor b's readings"):
        clean = denoiser().fit_transform(A, spoilt)
    assert snr_db(clean[:-1020], CLEAN[:-1020]) > MEAN_DB + 8


@pytest.mark.parametrize(
    ("b", "told"),
    [
        (np.zeros(len(A)), "sensor b is constant"),
        (3 * A + 1, "sensor b is a copy of sensor a"),
        (B[1:], "b has 59,999"),
        (np.c_[A, B], "b has 2 channels"),
    ],
)
def test_an_unusable_sensor_is_named(b, told):
    with pytest.raises(InputError, match=told):
        denoiser().fit(A, b)


def gain_on_mean(output, a, b, clean):
    return snr_db(output, clean) - snr_db((a + b) / 2, clean)


def sensors(clean, db):
    return clean + np.random.default_rng(db).normal(
        0, clean.std() / 10 ** (db / 20), (2, len(clean))
    )


@pytest.mark.filterwarnings("ignore::gliaflow.SaturationWarning")
@pytest.mark.parametrize("db", [20, 43, 100])
@pytest.mark.parametrize("clean", [CLEAN[:6000], np.random.default_rng(0).laplace(size=6000) ** 3])
def test_it_is_never_noisier_than_the_sensors_mean(clean, db):
    a, b = sensors(clean, db)
    for model in denoiser(epochs=2).fit(a, b), feed(denoiser(), a, b):
        assert gain_on_mean(model.transform(a, b), a, b, clean) > -0.5


@pytest.mark.parametrize("length", [100, 700, 2000])
def test_nor_where_a_short_recording_could_be_learnt_by_heart(length):
    clean = np.random.default_rng(length).normal(size=length)
    a, b = sensors(clean, 20)
    assert gain_on_mean(denoiser().fit_transform(a, b), a, b, clean) > -0.5


def test_nor_where_each_sensors_noise_wanders_like_an_offset():
    clean = CLEAN[:12_000]
    noise = lfilter([1], [1, -0.999], np.random.default_rng(0).normal(size=(2, len(clean))))
    a, b = clean + noise * clean.std() / noise.std() / 100
    for model in denoiser(epochs=1).fit(a, b), feed(denoiser(), a, b):
        assert gain_on_mean(model.transform(a, b), a, b, clean) > -0.5


@pytest.mark.parametrize("db", [30, 60])
def test_nor_where_the_sensors_have_become_cleaner_than_those_learnt(fitted, db):
    a, b = np.hstack([[A[:10_000], B[:10_000]], sensors(CLEAN[10_000:20_480], db)])
    output, late = fitted.transform(a, b), slice(10_240, 20_480)
    assert snr_db(output[:8000], CLEAN[:8000]) > MEAN_DB + 8
    assert gain_on_mean(output[late], a[late], b[late], CLEAN[late]) > -0.5


def test_a_spike_that_both_sensors_record_is_not_clipped(fitted):
    spike = 500 * (np.arange(5000) == 2500)
    with pytest.warns(SaturationWarning):
        output = fitted.transform(A[:5000] + spike, B[:5000] + spike)
    assert output[2500] == pytest.approx(500, abs=1)


def test_readings_in_other_units_are_refused_rather_than_clipped(fitted):
    with pytest.raises(InputError, match="sensor a's readings lie far outside"):
        fitted.transform(1000 * A, B)


def test_a_stream_learns_every_window_once_wherever_it_is_cut():
    whole, cut = (denoiser().partial_fit(A[:2048], B[:2048]) for _ in range(2))
    whole.partial_fit(A[2048:2400], B[2048:2400])
    feed(cut, A[2048:2400], B[2048:2400], size=7)
    assert whole.updates_ == cut.updates_ == 2400 - 32
    assert all(map(np.array_equal, whole.weights_, cut.weights_))


@pytest.mark.parametrize("level", [1e-3, 1, 1e3])
def test_a_stream_follows_a_change_of_level(level):
    model = feed(feed(denoiser(), A[:20_000], B[:20_000]), level * A, level * B)
    assert snr_db(model.transform(level * A, level * B), level * CLEAN) > MEAN_DB + 7


@pytest.mark.parametrize(("offset_a", "offset_b"), [(10, 0), (0, -10), (0, 1000)])
def test_a_stream_follows_a_step_in_one_sensor(fitted, offset_a, offset_b):
    a, b = A[:20_000] + offset_a * CLEAN.std(), B[:20_000] + offset_b * CLEAN.std()
    model = feed(feed(deepcopy(fitted), A[:700], B[:700]), a, b)
    assert snr_db(model.transform(a, b) - offset_a * CLEAN.std(), CLEAN[:20_000]) > MEAN_DB + 7
