"""The data of the examples `paired`, `separate` and `denoise`, and how each is scored."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from ..golden_model.formats import Reals

if TYPE_CHECKING:
    from gliaflow import PairedDenoiser, PairedSensors


@dataclass(frozen=True)
class Example:
    inputs: tuple[NDArray[Any], ...]  # for `fit` and `transform`
    truth: NDArray[Any]  # the labels, sources or clean signal, which no learner sees
    score: Callable[[Any], dict[str, float]]  # of a fitted estimator
    tested: int  # how many rows the score is taken from
    constant: dict[str, float] = field(default_factory=dict)  # the commonest label's accuracy


def paired(seed: int = 0) -> Example:
    """Sensor A sees a handwritten digit, and sensor B another image of the same digit."""
    from sklearn.datasets import load_digits
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split

    images, labels = load_digits(return_X_y=True)
    seen, unseen, known, unknown = train_test_split(images, labels, random_state=seed)
    rng = np.random.default_rng(seed)
    # Each image has several partners, so that no pair can be learnt by heart.
    a, truth = np.tile(seen, (8, 1)), np.tile(known, 8)

    def score(model: "PairedSensors") -> dict[str, float]:
        reader = LogisticRegression(max_iter=1000).fit(model.transform(seen), known)
        others = unseen[partners(unknown, np.random.default_rng(seed))]
        return {
            "accuracy": float(reader.score(model.transform(unseen), unknown)),
            "correlation": model.score(unseen, others),
        }

    constant = {"accuracy": float(np.bincount(unknown).max() / len(unknown))}
    return Example((a, a[partners(truth, rng)]), truth, score, len(unseen), constant)


def separate(seed: int = 0) -> Example:
    """Four channels hear mains hum, a square wave, a pulse and crackle, all mixed."""
    rng, time = np.random.default_rng(seed), np.arange(20_000)
    sources = np.column_stack(
        [
            np.sin(2 * np.pi * time / 50.3),
            np.sign(np.sin(2 * np.pi * time / 173.1)),
            heartbeat(len(time), rng),
            rng.laplace(size=len(time)),
        ]
    )
    mixed = sources / sources.std(axis=0) @ rng.normal(size=(4, 4))
    return Example(
        (mixed,),
        sources,
        lambda model: {
            "separation_db": separation_db(model.transform(mixed), sources),
            "input_separation_db": separation_db(mixed, sources),
        },
        len(mixed),
    )


def denoise(seed: int = 0) -> Example:
    """Two sensors record one pulse, each with white noise of half its size."""
    rng = np.random.default_rng(seed)
    clean = heartbeat(60_000, rng)
    a, b = clean + rng.normal(0, clean.std() / 2, (2, len(clean)))
    late = slice(len(clean) // 2, None)

    def score(model: "PairedDenoiser") -> dict[str, float]:
        return {
            "snr_db": snr_db(model.transform(a, b)[late], clean[late]),
            "input_snr_db": snr_db(a[late], clean[late]),
        }

    return Example((a, b), clean, score, len(clean[late]))


def partners(labels: NDArray[Any], rng: np.random.Generator) -> NDArray[np.intp]:
    """For each row, another row with the same label."""
    chosen = np.empty(len(labels), np.intp)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        chosen[rows] = np.roll(rows, 1)
    return chosen


def heartbeat(length: int, rng: np.random.Generator) -> Reals:
    """Sharp spikes at uneven times, each between two slow waves."""
    beats = np.cumsum(rng.integers(180, 260, length // 180))
    pulses = np.bincount(beats[beats < length], minlength=length)
    time = np.arange(-100, 101)
    waves = (0.15, -40, 7), (1.0, 0, 3), (-0.25, 7, 3), (0.3, 55, 12)
    shape = sum(size * np.exp(-0.5 * ((time - at) / width) ** 2) for size, at, width in waves)
    return np.convolve(pulses, shape, "same")


def snr_db(estimate: Reals, clean: Reals) -> float:
    return float(10 * np.log10(clean.var() / np.mean((estimate - clean) ** 2)))


def separation_db(outputs: Reals, sources: Reals) -> float:
    """Signal to interference, as the mean over sources, each matched to an output of its own."""
    standard = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    power = np.linalg.lstsq(standard, outputs - outputs.mean(axis=0))[0] ** 2
    ratios = 10 * np.log10((power + 1e-30) / (power.sum(axis=0) - power + 1e-30))
    return float(ratios[linear_sum_assignment(ratios, maximize=True)].mean())
