"""A sensor's rows as the inputs of hidden layers, and how those follow a stream."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd

from ..errors import SaturationWarning
from ..golden_model.formats import HIGHEST, LOWEST, SIGNAL, Reals, Words
from .saturation import RANGE
from .scaling import Scaler
from .schedule import Rows, in_batches
from .whitening import Whitening, other_units, sample_rows, standardised

Scaling = Scaler | Whitening

SPARSE = 1 / 4  # a wide sensor with no more than this share filled keeps its zeros
DIRECTIONS = 128  # any other gives at most this many of its principal directions
LEVELLED = 32  # so many of them are half whitened; in the fainter ones that would raise noise
POWER = 16  # the mean of ‖x‖². More learns a small data set by heart
FIRST = 32
RARE = 0.01  # so small a share of the rows is no reason to change a scaling


def fit_scaling(table: NDArray[Any]) -> Scaling:
    sample = table[sample_rows(*table.shape)]
    sparse = table.shape[1] > DIRECTIONS and np.count_nonzero(sample) <= SPARSE * sample.size
    return Scaler.fit(table) if sparse else _half_whitening(sample)


def refitted(old: Scaling, table: NDArray[Any]) -> Scaling:
    """Of the same kind, so that the first layer keeps its width."""
    return Scaler.fit(table) if isinstance(old, Scaler) else _half_whitening(table)


def width(scaling: Scaling) -> int:
    return scaling.rank if isinstance(scaling, Whitening) else len(scaling.gain)


def scaled(scaling: Scaling, table: NDArray[Any]) -> Reals:
    """The inputs, before they are clipped to the signals' range."""
    if isinstance(scaling, Whitening):
        return scaling.white(table)
    return standardised(table, scaling.centre, scaling.gain)


def saturated(inputs: Reals) -> NDArray[np.bool_]:
    return np.abs(inputs).max(axis=1) > RANGE


def count_clipped(words: Words) -> int:
    return int(np.count_nonzero((words.max(axis=1) == HIGHEST) | (words.min(axis=1) == LOWEST)))


def warn_of_clipping(rows: str) -> None:
    told = f"{rows} lie outside the range that was learnt, and are clipped"
    warnings.warn(told, SaturationWarning, stacklevel=4)


def source(scaling: Scaling, table: NDArray[Any], passes: int) -> Callable[[Rows], Words]:
    """The words of any rows. Directions are few and slow to work out, so they are kept."""
    if isinstance(scaling, Scaler):
        return lambda rows: scaling.words(table, rows)
    if passes == 1:
        return lambda rows: SIGNAL.quantise(scaling.white(table[rows]))
    words = np.vstack([source(scaling, table, 1)(rows) for rows in in_batches(len(table))])
    return lambda rows: words[rows]


def suits(scaling: Scaling, table: NDArray[Any]) -> bool:
    """Whether the rows fit the signals' range, make fair use of it, and wake no idle channel."""
    inputs, idle = scaled(scaling, table), table[:, scaling.gain == 0]
    beyond = saturated(inputs)
    if beyond.mean() > RARE or np.any(np.mean(idle != np.median(idle, axis=0), axis=0) > RARE):
        return False
    inputs = inputs[~beyond]
    swings = inputs - inputs.mean(axis=0)
    usual = len(inputs) * (scaling.power if isinstance(scaling, Scaler) else POWER)
    faint = np.sum(swings**2) < usual / 16 and np.abs(swings).max() < RANGE / 4
    return bool(np.sum(inputs**2) < 4 * usual and not faint)


def in_other_units(scaling: Scaling, table: NDArray[Any]) -> list[Scaling]:
    """Scalings to try, if the rows are off the scale from the first: not only part of the way."""
    if suits(scaling, table[:FIRST]) or suits(scaling, table := table[FIRST:]):
        return []
    columns = Scaler.fit(table) if isinstance(scaling, Scaler) else _centred_columns(table)
    return other_units(scaling, columns.centre, columns.gain)


def carried(layer: Reals, old: Scaling, new: Scaling, table: NDArray[Any]) -> tuple[Reals, bool]:
    """The first layer that gives the same dendrites from the new inputs, and whether it is exact.

    A neuron that would leave the range keeps its threshold, and gets a gentler slope.
    """
    inputs = scaled(new, table)
    kept = ~saturated(inputs)
    dendrites = scaled(old, table[kept]) @ layer[:, :-1].T + layer[:, -1]
    inputs = np.column_stack([inputs[kept], np.ones(len(dendrites))])
    weights = np.linalg.lstsq(inputs, dendrites, rcond=1e-6)[0].T
    excess = np.abs(weights).max(axis=1) / RANGE
    return weights / np.maximum(excess, 1)[:, None], bool(excess.max() <= 1)


def _centred_columns(table: NDArray[Any]) -> Scaler:
    columns = Scaler.fit(table)
    shift = scaled(columns, table).clip(-RANGE, RANGE).mean(axis=0)
    return replace(columns, centre=columns.centre + shift / np.where(columns.gain, columns.gain, 1))


def _half_whitening(table: NDArray[Any]) -> Whitening:
    """Centred principal directions, each with the square root of its variance for a variance.

    In a dense image a few directions, such as its brightness, would drown all the others.
    """
    columns, count = _centred_columns(table), min(table.shape[1], DIRECTIONS)
    standard = scaled(columns, table)
    if not (wild := saturated(standard)).all():
        standard = standard[~wild]
    # With fewer rows than directions, the rest are any that those leave free.
    padded = np.pad(standard, ((0, max(0, count - len(standard))), (0, 0)))
    _, sizes, directions = randomized_svd(padded, count, n_iter=2, random_state=0)
    faintest = max(sizes[:LEVELLED][-1], 1e-3 * sizes[0]) or 1
    matrix = directions / np.sqrt(np.maximum(sizes, faintest))[:, None]
    inputs = standard @ matrix.T
    size = max(np.sqrt(np.sum(inputs**2) / len(inputs) / POWER), np.abs(inputs).max() / (RANGE - 1))
    return Whitening(columns.centre, columns.gain, matrix / (size or 1))
