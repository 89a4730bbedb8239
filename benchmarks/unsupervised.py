"""Learning with no teacher, in fixed point with default settings, against the usual methods."""

import time

import numpy as np
from common import main, mnist
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal
from scipy.io import wavfile
from scipy.linalg import orth
from sklearn.datasets import load_digits, load_sample_images
from sklearn.decomposition import FastICA
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gliaflow import PairedDenoiser, PairedSensors, SourceSeparator
from gliaflow.examples.unsupervised import partners, separation_db, snr_db

SEEDS = range(5)


def paired_mnist(data):
    images, labels, *test = mnist(data)
    return images, images[partners(labels, np.random.default_rng(0))], labels, test


def mfeat(data):
    """Two views of the same digits (Duin)."""
    files = data / "mfeat-fou.csv", data / "mfeat-kar.csv"
    return [np.loadtxt(file, delimiter=",", skiprows=1)[:, :-1] for file in files]


def ecg(data):
    """Two leads of MIT-BIH record 100 (Moody, Mark)."""
    return wavfile.read(data / "ecg-100.wav")[1].astype(float).T


def foetal(data):
    """Eight electrodes on a pregnant woman, at 250 Hz (De Lathauwer)."""
    return np.loadtxt((data / "foetal_ecg.dat").read_text().splitlines())[:, 1:]


def noisy(clean, seed=0, level=0.5):
    return clean + np.random.default_rng(seed).normal(0, level * clean.std(), (2, len(clean)))


def mixture(kind, count, seed, length=50_000):
    rng, steps = np.random.default_rng([seed, count]), np.arange(length)
    flat = [
        lambda: rng.uniform(-1, 1, length),
        lambda: np.sin(rng.uniform(0.01, 0.3) * steps),
        lambda: signal.square(rng.uniform(0.01, 0.3) * steps),
    ]
    peaked = [lambda: rng.laplace(size=length)]
    both = [make for each in flat for make in (*peaked, each)]
    makers = {"peaked": peaked, "flat": flat, "both": both}[kind]
    sources = np.column_stack([makers[i % len(makers)]() for i in range(count)])
    return sources, sources / sources.std(axis=0) @ rng.normal(size=(count, count))


def canonical(a, b):
    return np.linalg.svd(orth(a - a.mean(axis=0)).T @ orth(b - b.mean(axis=0)))[1]


def feed(model, *data, size=500):
    for start in range(0, len(data[0]), size):
        model.partial_fit(*(part[start : start + size] for part in data))
    return model


def agree(data):
    a, b, labels, (images, answers) = paired_mnist(data)

    def accuracy(transform):
        reader = LogisticRegression(max_iter=1000).fit(transform(a[:5000]), labels[:5000])
        return reader.score(transform(images), answers)

    joint = np.cov(np.hstack([a, b]).T / np.float32(256), dtype=np.float32).astype(float)
    variances, axes = np.linalg.eigh(joint[:784, :784])  # B's images are A's, in another order
    whiten = axes / np.sqrt(variances + 1e-3)
    linear = whiten @ np.linalg.svd(whiten.T @ joint[:784, 784:] @ whiten)[0][:, :10]
    deep = (PairedSensors(10, (40,), random_state=seed).fit(a, b) for seed in SEEDS)
    found = {
        "mnist_accuracy": [accuracy(model.transform) for model in deep],
        "mnist_linear_cca": accuracy(lambda x: x / 256 @ linear),
    }
    views = mfeat(data)
    for count in 4, 16:
        scores = [PairedSensors(count, random_state=s).fit(*views).score(*views) for s in SEEDS]
        found[f"mfeat_least_share_{count}"] = min(scores) / canonical(*views)[:count].mean()
    return found


def halves(images, side):
    left, right = np.split(images.reshape(len(images), side, -1), 2, axis=2)
    return left.reshape(len(images), -1), right.reshape(len(images), -1)


def image_pairs(data):
    """Sensor A's rows, B's or else None for another image of A's class, and A's labels."""
    rng, (digits, numerals) = np.random.default_rng(0), load_digits(return_X_y=True)
    images, labels = (part[:12_000] for part in mnist(data)[:2])
    letters = np.loadtxt(data / "letters.csv", str, delimiter=",", skiprows=1)
    photos = load_sample_images().images
    patches = [extract_patches_2d(x, (8, 8), max_patches=6000, random_state=0) for x in photos]
    return {
        "digits": (digits, None, numerals),
        "digits_halves": (*halves(digits, 8), numerals),
        "mfeat": (*mfeat(data), np.arange(2000) // 200),
        "letters": (letters[:, 1:].astype(float), None, letters[:, 0]),
        "inverted_mnist": (255 - images, None, labels),
        "noisy_mnist": (images + rng.normal(0, 60, images.shape), None, labels),
        "photo_halves": (*halves(np.vstack(patches), 8), None),
    }


def ridge_cca(a, b, ridge, count=10):
    """A function like `PairedSensors.transform`."""
    centres, whiten = (a.mean(axis=0), b.mean(axis=0)), []
    for x in a, b:
        variances, axes = np.linalg.eigh(np.cov(x.T))
        whiten.append(axes / np.sqrt(variances + ridge * variances.mean()))
    crossed = whiten[0].T @ ((a - centres[0]).T @ (b - centres[1])) @ whiten[1]
    left, _, right = np.linalg.svd(crossed)
    maps = whiten[0] @ left[:, :count], whiten[1] @ right.T[:, :count]
    return lambda *pair: [(x - c) @ m for x, c, m in zip(pair, centres, maps, strict=True)]


def held_out(a, b, labels):
    """Mean correlation and accuracy on a quarter of the rows. CCA gets its best ridge for each."""
    rng = np.random.default_rng(0)
    seen, unseen = np.split(rng.permutation(len(a)), [3 * len(a) // 4])
    train, test = (
        (a[rows], a[rows][partners(labels[rows], rng)] if b is None else b[rows])
        for rows in (seen, unseen)
    )

    def scores(transform):
        u, v = transform(*test)
        correlation = np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(u.T, v.T, strict=True)])
        if labels is None:
            return [correlation]
        reader = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        return correlation, reader.fit(transform(*train)[0], labels[seen]).score(u, labels[unseen])

    deep = [scores(PairedSensors(10, (64,), random_state=s).fit(*train).transform) for s in SEEDS]
    linear = [scores(ridge_cca(*train, ridge)) for ridge in (1e-6, 1e-2, 1e-1)]
    found = {"mean": np.mean(deep, 0), "least": np.min(deep, 0), "cca": np.max(linear, 0)}
    return {name: values.tolist() for name, values in found.items()}


def images(data):
    return {name: held_out(*pair) for name, pair in image_pairs(data).items()}


def separate(data):
    found = {}
    for kind in "peaked", "flat", "both":
        found[f"least_db_{kind}"] = least = {}
        for count in range(2, 9):
            mixtures = {seed: mixture(kind, count, seed) for seed in SEEDS}
            least[count] = min(
                separation_db(SourceSeparator(random_state=seed).fit_transform(mixed), sources)
                for seed, (sources, mixed) in mixtures.items()
            )
    x = foetal(data)
    theirs = FastICA(random_state=0, max_iter=2000).fit_transform(x).T

    def foetal_rhythm(source):
        """How well its power repeats after one beat, at 120 to 160 beats a minute."""
        return max(
            np.corrcoef(source[lag:] ** 2, source[:-lag] ** 2)[0, 1] for lag in range(94, 126)
        )

    clearest = max(theirs, key=foetal_rhythm)
    ours = (SourceSeparator(random_state=seed).fit_transform(x).T for seed in SEEDS)
    found["foetal_least"] = min(np.abs(np.corrcoef(clearest, each)[0, 1:]).max() for each in ours)
    return found


@njit
def nlms(windows, targets, step, floor):
    weights = np.zeros(windows.shape[1])
    for n in range(len(targets)):
        x = windows[n]
        weights += step * (targets[n] - (weights * x).sum()) * x / (floor + (x * x).sum())
    return weights


def denoising(clean, seed=0, level=0.5):
    """Each method makes one pass, and is then held still. The peers get their best settings."""
    late, clean = slice(len(clean) // 2, None), clean - clean.mean()
    a, b = noisy(clean, seed, level)
    wa, wb = (sliding_window_view(np.pad(x, 16, "reflect"), 33) for x in (a, b))
    filters = [signal.butter(n, cut) for n in (1, 2, 4, 6) for cut in np.geomspace(0.02, 0.9, 40)]
    outputs = {
        "mean": [(a + b) / 2],
        "low_pass": (signal.filtfilt(*each, (a + b) / 2) for each in filters),
        "nlms": (
            (wa @ nlms(wa, b, step, floor) + wb @ nlms(wb, a, step, floor)) / 2
            for step in np.geomspace(1e-4, 0.1, 7)
            for floor in 33 * a.var() * np.array([1e-3, 1, 30])
        ),
        "gliaflow": [PairedDenoiser(random_state=seed).fit_transform(a, b)],
    }
    return {name: max(snr_db(y[late], clean[late]) for y in ys) for name, ys in outputs.items()}


def denoise(data):
    (first, second), steps = ecg(data), np.arange(100_000)
    runs = [denoising(first, seed) for seed in SEEDS]
    gaussian = signal.lfilter([1], [1, -0.95], np.random.default_rng(9).normal(size=len(steps)))
    return {
        "first_lead": {name: np.mean([run[name] for run in runs]) for name in runs[0]},
        "first_lead_least_gain": min(run["gliaflow"] - run["low_pass"] for run in runs),
        "second_lead": denoising(second),
        "little_noise": denoising(first, level=0.02),
        "least_gain_on_mean": min(
            snr_db(PairedDenoiser(random_state=0).fit_transform(a, b), clean)
            - snr_db((a + b) / 2, clean)
            for clean in (first[:60_000], gaussian[:60_000])
            for a, b in (noisy(clean, 0, 10 ** (-db / 20)) for db in range(0, 101, 10))
        ),
        "two_tones": denoising(np.sin(0.9 * steps) + np.sin(0.23 * steps)),
        "gaussian": denoising(gaussian),
    }


def streams(data):
    """One pass by `partial_fit`, in time order and shuffled; then a change of mixing."""
    rng, found = np.random.default_rng(0), {}
    a, b = (
        sliding_window_view(noisy(x[:60_000], i, 1 / 8)[0], 16) for i, x in enumerate(ecg(data))
    )
    orders = {"in_order": np.arange(len(a)), "shuffled": rng.permutation(len(a))}
    for hidden in (), (16,):
        found[f"ecg_windows_{hidden}"] = {
            name: feed(PairedSensors(4, hidden, random_state=0), a[rows], b[rows]).score(a, b)
            for name, rows in orders.items()
        }
    for memory in 10, 100, 1000, 10_000:
        slow = signal.lfilter([1], [1, 1 / memory - 1], rng.normal(size=(len(a), 4)), axis=0)
        sources = slow * np.abs(slow)
        x = sources @ rng.normal(size=(4, 4))
        found[f"slow_sources_{memory}"] = {
            name: separation_db(
                feed(SourceSeparator(random_state=0), x[rows]).transform(x), sources
            )
            for name, rows in orders.items()
        }
    for count in 2, 4, 8:
        found[f"samples_to_20_db_{count}"] = [recovery(count, seed) for seed in SEEDS]
    return found


def recovery(count, seed):
    sources, before = mixture("both", count, seed)
    after = sources / sources.std(axis=0) @ np.random.default_rng(seed).normal(size=(count, count))
    model = feed(SourceSeparator(random_state=seed), before, size=2000)
    for end in range(1000, len(after) + 1, 1000):
        model.partial_fit(after[end - 1000 : end])
        if separation_db(model.transform(after[:4000]), sources[:4000]) >= 20:
            return end
    return None


def speed(data):
    """Updates for each CPU-second, through `fit`."""
    found = {}
    for name, model, inputs in [
        ("agree_mnist", PairedSensors(10, (40,), epochs=2), paired_mnist(data)[:2]),
        ("agree_mfeat", PairedSensors(4), mfeat(data)),
        ("separate_8", SourceSeparator(), mixture("both", 8, 0)[1:]),
        ("denoise", PairedDenoiser(), noisy(ecg(data)[0])),
    ]:
        start = time.process_time()
        found[name] = model.fit(*inputs).updates_ / (time.process_time() - start)
    return found


def measure(data):
    return {
        part.__name__: part(data) for part in (agree, images, separate, denoise, streams, speed)
    }


if __name__ == "__main__":
    main(measure)
