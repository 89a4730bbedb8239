"""Tests of whether a labelled stream has changed."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import Reals
from .schedule import Rows

LEAST_ERRORS, MOST_ERRORS = 32, 256  # that a new error is compared with
HARMLESS = 0.1  # a smaller squared error is never a surprise
# Page's CUSUM test: the log-odds that six rows in ten are surprises, and not one in ten.
FOR, AGAINST = np.log(6 / 1), np.log(4 / 9)
ALARM = 14.0  # eight surprises in a row
SIGNIFICANT = 3.5  # standard errors


@dataclass(frozen=True)
class ChangeDetector:
    """Looks for a run of surprises: errors over nine in ten of the latest, and twice their mean."""

    changed: int  # the time before which rows are stale
    started: int  # the time of the latest alarm
    errors: Reals = field(default_factory=lambda: np.empty(0))
    evidence: float = 0.0
    onset: int = 0  # the time of the change that the evidence points to

    @property
    def alarm(self) -> bool:
        return self.evidence >= ALARM

    def after(self, times: Rows, errors: Reals, saturated: NDArray[np.bool_]) -> Self:
        steps = np.where(saturated, FOR, self._log_odds(errors))
        sums = np.cumsum(np.append(self.evidence, steps))
        lowest = int(sums.argmin())
        onset = self.onset if sums[lowest] > 0 else np.append(times, times[-1] + 1)[lowest]
        evidence = sums[-1] - min(sums[lowest], 0)
        latest = np.append(self.errors, errors)[-MOST_ERRORS:]
        return replace(self, errors=latest, evidence=float(evidence), onset=int(onset))

    def surprises(self, errors: Reals) -> int:
        """The length of the run of surprises that these errors start with, if it is alarming."""
        sums = np.cumsum(self._log_odds(errors))
        return int(sums.argmax()) + 1 if sums.max() >= ALARM else 0

    def _log_odds(self, errors: Reals) -> Reals:
        if len(self.errors) < LEAST_ERRORS:
            return np.full(len(errors), AGAINST)
        usual = np.sort(self.errors)[len(self.errors) * 9 // 10]
        return np.where(errors > max(usual, 2 * self.errors.mean(), HARMLESS), FOR, AGAINST)


def alike(these: Reals, those: Reals) -> bool:
    """Whether two sets of rows have about the same centre and spread."""
    ours, theirs = these.var(axis=0).sum(), those.var(axis=0).sum()
    apart = np.sum((these.mean(axis=0) - those.mean(axis=0)) ** 2)
    return bool(apart <= ours and ours / 9 <= theirs <= ours * 9)


def trends(times: Rows, X: NDArray[Any]) -> Reals:
    """Each column's least-squares slope over time, or 0 where that may be chance."""
    t, X = times - times.mean(), X - X.mean(axis=0)
    slopes = t @ X / max(t @ t, 1)
    return np.where(slopes**2 * (t @ t) > SIGNIFICANT**2 * X.var(axis=0), slopes, 0)


def linear_error(X: NDArray[Any], y: Reals) -> float:
    """The mean squared error, on every other row, of a least-squares fit to the rest."""
    X, y = X - X.mean(axis=0), y - y.mean(axis=0)
    slopes = np.linalg.lstsq(X[::2], y[::2])[0]
    return float(np.sum((X[1::2] @ slopes - y[1::2]) ** 2, axis=1).mean())


def clearly_less(these: Reals, those: Reals) -> bool:
    """A paired test of two errors for each row."""
    gains = those - these
    return bool(gains.mean() * np.sqrt(len(gains)) > SIGNIFICANT * gains.std())
