"""Scaling each column of the user's data into the signal format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..golden_model.formats import HIGHEST, LOWEST, ONE, Reals, Words
from .column_stats import ColumnStats, read_only
from .schedule import Rows

SPARSE = 0.75  # a column with no more than this share filled keeps its zeros
BYTE = 256
_BYTE_GAINS = (0, 16, 32, 64, 128)  # with these no byte is rounded, and none saturates


@dataclass(frozen=True)
class Scaler:
    """x = (value − centre) · gain."""

    centre: Reals
    gain: Reals
    power: float  # the mean of ‖x‖², which sets how large a step is safe
    whole: NDArray[np.bool_] | None = None  # which columns held only whole numbers

    @classmethod
    def fit(cls, data: NDArray[Any]) -> Self:
        return cls.of(ColumnStats.of(data))

    @classmethod
    def of(cls, stats: ColumnStats) -> Self:
        """Pixels and sparse columns keep their zeros, which the core skips; others are z-scored.

        Small whole numbers that keep their zeros are divided by a power of two: that is exact,
        and lets the link send them as bytes.
        """
        low, high, mean = stats.low, stats.high, stats.mean
        pixels = _pixels(stats)
        keeps_zeros = pixels | ((low <= 0) & (high >= 0) & (stats.filled <= SPARSE))
        peak = np.maximum(high, -low)
        # A long tail may pass 1, so that the usual values are not lost beneath it.
        usual = np.sqrt((stats.variance + mean**2) / np.maximum(stats.filled, 1e-9))
        unit = np.where(usual > 0, np.clip(2 * usual, peak / 4, peak), peak)
        unit[pixels] = peak[pixels].max(initial=0)
        small = stats.whole & (peak <= BYTE) & (unit > 0)
        unit[small] = power_of_two(unit[small])

        # A rare value is many deviations out, and must still fit.
        spread = np.maximum(np.sqrt(stats.variance), np.maximum(high - mean, mean - low) / 6)
        centre, unit = np.where(keeps_zeros, 0, mean), np.where(keeps_zeros, unit, spread)
        varies = high - low > 1e-15 * peak + 1e-300  # nothing can be learnt from a constant
        gain = np.divide(1, unit, out=np.zeros_like(unit), where=varies)
        return cls(centre, gain, power(stats, centre, gain), stats.whole)

    def scaled(self, data: NDArray[Any]) -> Reals:
        """In floating point, where nothing saturates."""
        return (data - self.centre) * self.gain

    def words(self, data: NDArray[Any], rows: Rows) -> Words:
        gain = self.gain * ONE
        if data.dtype == np.uint8 and not self.centre.any() and np.isin(gain, _BYTE_GAINS).all():
            return _scale_bytes(read_only(data), rows, gain.astype(np.int16))
        return _scale(read_only(data), rows, self.centre, gain)

    def source(self, data: NDArray[Any], passes: int) -> Callable[[Rows], Words]:
        """`words` of the data. They are kept between passes if that takes at most half its room."""
        if passes == 1 or data.itemsize < 4:
            return lambda rows: self.words(data, rows)
        words = self.words(data, np.arange(len(data)))
        return lambda rows: words.take(rows, axis=0)


def power(stats: ColumnStats, centre: Reals, gain: Reals) -> float:
    return float(np.sum((stats.variance + (stats.mean - centre) ** 2) * gain**2))


def power_of_two(values: Any) -> Any:
    """The least that is not below each value."""
    return np.exp2(np.ceil(np.log2(values)))


def _pixels(stats: ColumnStats) -> NDArray[np.bool_]:
    """Many columns with one range, and often 0, share a scale: even those seldom lit."""
    low, high = stats.low, stats.high
    lit = high[high > 0]
    if len(lit) < 16 or low.min() < 0 or np.median(stats.filled) > SPARSE:
        return np.zeros(len(low), np.bool_)
    top = np.quantile(lit, 0.9, method="lower")
    alike = np.median(lit) >= 0.75 * top
    in_other_units = (high > 1.25 * top) | ((high < top / 4) & (stats.filled > 0.1))
    return alike & ~in_other_units


@njit(cache=True, nogil=True)
def _scale_bytes(data: NDArray[np.uint8], rows: Rows, gain: Words) -> Words:
    words = np.empty((len(rows), len(gain)), np.int16)
    for n in range(len(rows)):
        row = data[rows[n]]
        for j in range(len(gain)):
            words[n, j] = row[j] * gain[j]
    return words


@njit(cache=True, nogil=True)
def _scale(data: NDArray[Any], rows: Rows, centre: Reals, gain: Reals) -> Words:
    words = np.empty((len(rows), len(gain)), np.int16)
    for n in range(len(rows)):
        row = data[rows[n]]
        for j in range(len(gain)):
            x = np.rint((row[j] - centre[j]) * gain[j])
            x = x if x > LOWEST else LOWEST
            words[n, j] = np.int32(x if x < HIGHEST else HIGHEST)
    return words
