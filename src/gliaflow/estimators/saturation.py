"""Telling the caller when values outside the learnt range have changed an answer."""

import warnings
from inspect import currentframe
from itertools import takewhile
from traceback import walk_stack

import numpy as np
from numpy.typing import NDArray

from ..errors import SaturationWarning
from ..golden_model.formats import HIGHEST, LOWEST, ONE, Reals, Words
from .column_stats import ColumnStats
from .scaling import Scaler

RANGE = -LOWEST / ONE  # of a signal
MARGIN = 2  # a column that saturated in learning may go this many times as far again


def saturated(words: Words) -> NDArray[np.bool_]:
    """Which rows have a word at an end of its range."""
    if words.min() > LOWEST and words.max() < HIGHEST:  # far quicker than a search by rows
        return np.zeros(len(words), np.bool_)
    return ((words == LOWEST) | (words == HIGHEST)).any(axis=1)


def reach(stats: ColumnStats, scaler: Scaler, earlier: Reals | float = 0.0) -> Reals:
    """How far below 0, and how far above, each column goes once it is scaled."""
    ends = np.sort(scaler.scaled(stats.extremes), axis=0)
    return np.maximum(ends * [[-1], [1]], earlier)


def overshoot(x: Reals, learnt: Reals | float) -> Reals:
    """Scaled values over the most that the model is ready for, on their side of 0."""
    limits = np.where(np.greater(learnt, RANGE), MARGIN * learnt, RANGE) * np.ones((2, 1))
    return np.maximum(-x / limits[0], x / limits[1])


def warn_of(rows: int, what: str) -> None:
    count = "1 row" if rows == 1 else f"{rows:,} rows"
    # Python shows a warning once for each line that it is blamed on, so blame the caller's.
    callers = (frame.f_globals.get("__package__") for frame, _ in walk_stack(currentframe()))
    level = 1 + len(list(takewhile(lambda package: package == __package__, callers)))
    warnings.warn(f"{count} saturated: {what}", SaturationWarning, stacklevel=level)
