"""Figures that a person can judge, for the rules with no teacher on data with no truth."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..golden_model.formats import Reals

MOST_ROWS = 100_000


def some_rows(rows: Any) -> Any:
    """Spread evenly, and few enough to be held as real numbers."""
    chosen = slice(None, None, 1 + rows.size // (16 * MOST_ROWS))
    return rows.iloc[chosen] if isinstance(rows, pd.DataFrame) else rows[chosen]


def _standard(rows: Any) -> Reals:
    x = np.asarray(rows, np.float64).reshape(len(rows), -1)
    return (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)


def dependence(signals: Any) -> float:
    """The mean over channels of the strongest link with another, in value or in size: 0 to 1.

    Independent sources have 0. Whitening alone leaves their sizes linked.
    """
    values = _standard(signals)
    sizes = np.abs(values) - np.abs(values).mean(axis=0)
    sizes /= np.sqrt(np.maximum(sizes.var(axis=0), 1 - 2 / np.pi))  # a square wave's hardly varies
    links = np.maximum(np.abs(values.T @ values), np.abs(sizes.T @ sizes)) / len(values)
    np.fill_diagonal(links, 0)
    return float(links.max(axis=1).mean())


def variance_kept(inputs: Any, outputs: Any) -> float:
    """The share of the standardised inputs' variance that a linear map of the outputs restores."""
    x, y = _standard(inputs), _standard(outputs)
    return float(np.sum((y @ np.linalg.lstsq(y, x)[0]) ** 2) / (np.sum(x**2) or 1))


def estimated_snrs(
    clean: Callable[[Reals, Reals], Reals], a: Reals, b: Reals, fitted: int
) -> tuple[float, float]:
    """In dB, of a denoiser's output and of the mean of two sensors, which have the same units.

    Half the sensors' difference is noise like their mean's. A shifted copy of it, added to each
    in proportion to its own noise, shows how much gets through: Stein's estimate of risk.
    `fitted` is how many coefficients were learnt from these very readings.
    """
    mean, noise = (a + b) / 2, (a - b) / 2
    probe, output = np.roll(noise - noise.mean(), len(noise) // 2), clean(a, b)
    a_share = np.clip(np.cov(a, noise)[0, 1] / (2 * noise.var() or 1), 0, 1)  # of the two noises
    probed = clean(a + a_share * probe, b + (1 - a_share) * probe)
    through = 2 * np.mean(probe * (probed - output))
    error = np.mean((output - mean) ** 2) - noise.var() + 2 * through
    error += 2 * fitted * noise.var() / len(noise)
    doubt = 2 * noise.var() / np.sqrt(len(noise))  # the estimate's own error counts against it
    signal = max(mean.var() - noise.var(), doubt)
    with np.errstate(divide="ignore"):
        ratios = 10 * np.log10(signal / np.array([max(error, doubt) + doubt, noise.var()]))
    return float(ratios[0]), float(ratios[1])
