"""What scaling needs to know about each column, with wild values left out."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..errors import InputError
from ..golden_model.formats import Reals

SAMPLE_CELLS = 1 << 19
SAMPLE_ROWS = 1024  # at least
WILD = 0.02
FENCE = 3  # a wild value lies this many widths of its column's bulk outside the bulk
LARGEST = 1e150  # squares must stay finite


@dataclass(frozen=True)
class ColumnStats:
    low: Reals
    high: Reals
    mean: Reals
    variance: Reals
    filled: Reals  # the share of values that are not 0
    whole: NDArray[np.bool_]
    extremes: Reals  # the range, with wild values

    @classmethod
    def of(cls, data: NDArray[Any], wild: float = WILD) -> Self:
        """The range comes from one pass over every row, and the rest from a sample of them.

        At each end of a column, one value and the share `wild` of the others may be wild.
        """
        low, high, fractions = _bounds(read_only(data))
        usable = np.isfinite(fractions) & (np.maximum(-low, high) < LARGEST)
        if not usable.all():
            raise InputError(
                f"column {usable.argmin()} of X holds NaN, infinity or a value over {LARGEST:g}"
            )
        size = max(SAMPLE_ROWS, SAMPLE_CELLS // data.shape[1])
        if len(data) > size:
            data_rows = np.sort(np.random.default_rng(0).choice(len(data), size, replace=False))
            sample = data[data_rows]
        else:
            sample = data
        columns = sample.T.astype(np.float64, order="C")
        columns.sort()
        ends = np.array([low, high])
        low, high = _tame_range(columns, low, high, wild)
        columns = np.clip(columns, low[:, None], high[:, None], out=columns)
        moments = columns.mean(axis=1), columns.var(axis=1), np.mean(columns != 0, axis=1)
        return cls(low, high, *moments, fractions == 0, ends)


def _tame_range(columns: Reals, low: Reals, high: Reals, wild: float) -> tuple[Reals, Reals]:
    """Each sorted column's range without its wild values.

    The bulk leaves out a share, at each end, of the values that differ from the median, so
    that the few values of a sparse column are not all taken to be wild.
    """
    each, count = np.arange(len(columns)), columns.shape[1]
    if count < 8:
        return low, high
    ends = 1 + (wild * np.sum(columns != columns[:, count // 2, None], axis=1)).astype(int)
    bottom, top = columns[each, ends], columns[each, -1 - ends]
    reach = np.where(top > bottom, FENCE * (top - bottom), np.inf)
    below = np.sum(columns < (bottom - reach)[:, None], axis=1)
    above = np.sum(columns > (top + reach)[:, None], axis=1)
    return (
        np.where(low < bottom - reach, columns[each, below], low),
        np.where(high > top + reach, columns[each, -1 - above], high),
    )


def read_only(data: NDArray[Any]) -> NDArray[Any]:
    """Numba compiles once for arrays that can be written and again for those that cannot."""
    view = data.view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _bounds(data: NDArray[Any]) -> tuple[Reals, Reals, Reals]:
    """Each column's least and greatest value, and its summed fractions: NaN unless finite."""
    low, high = data[0].copy(), data[0].copy()
    fractions = np.zeros_like(low)
    for n in range(len(data)):
        for j in range(len(low)):
            value = data[n, j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
            if isinstance(value, (np.float32, np.float64)):
                fractions[j] += value - np.floor(value)
    return low.astype(np.float64), high.astype(np.float64), fractions.astype(np.float64)
