"""The rows that a labelled stream keeps, and which of them to learn again."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..golden_model.formats import Reals
from .scaling import Scaler
from .schedule import Rows, drawn

KEPT_ROWS = 4096
KEPT_CELLS = 1 << 20  # wide rows are fewer, since each call copies them
LEAST_KEPT = 16  # of each class
IMAGINED = 1024  # rows
RECENCY = 1.5  # the power of its age by which a row's chance of a draw falls
GAPS = 32  # a class's mean gap covers about so many of its rows
LONGEST_GAP = 8  # times the mean: an absence does not make a class rare


@dataclass(frozen=True)
class ReplayBuffer:
    """The oldest row is first. A regressor's rows are all of one class."""

    X: NDArray[Any]
    y: NDArray[Any]
    classes: Rows
    times: Rows  # each row's place in the stream

    def __len__(self) -> int:
        return len(self.X)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.X[rows], self.y[rows], self.classes[rows], self.times[rows])

    def plus(self, later: Self) -> Self:
        names = "X", "y", "classes", "times"
        return type(self)(*(np.concatenate([getattr(self, n), getattr(later, n)]) for n in names))

    def sample(self, most: int) -> Self:
        return self[:: 1 + len(self) // (most + 1)]

    def thinned(self, classes: int) -> Self:
        """Each class has its own room, so one that is absent for hours is not forgotten.

        A row of age t is kept with a chance that goes as 1/t: all of the latest, and some of all.
        """
        room = max(LEAST_KEPT, min(KEPT_ROWS, KEPT_CELLS // self.X.shape[1]) // classes)
        counts, kept = np.bincount(self.classes), np.ones(len(self), np.bool_)
        for full in np.flatnonzero(counts > room):
            rows = np.flatnonzero(self.classes == full)
            times = self.times[rows]
            luck = times * np.sqrt(2) % 1  # evenly spread, and the same each time
            kept[rows[np.argsort((times[-1] - times) * luck)[room * 7 // 8 :]]] = False
        return self if kept.all() else self[kept]

    def draw(self, count: int, shares: Reals, horizon: float, rng: np.random.Generator) -> Rows:
        """Each class gets its share. A row's chance falls once `horizon` of its class follow it."""
        chances = (horizon + self._later_rows()) ** -RECENCY
        chances *= shares[self.classes] / np.bincount(self.classes, chances)[self.classes]
        return rng.permutation(drawn(chances, count, rng))

    def _later_rows(self) -> Rows:
        """How many rows of its own class follow each row."""
        order = np.argsort(self.classes.astype(np.uint16), kind="stable")
        ends = np.cumsum(np.bincount(self.classes))[self.classes[order]]
        later = np.empty_like(order)
        later[order] = ends - 1 - np.arange(len(order))
        return later


def imagined(X: NDArray[Any], scaler: Scaler, first: Reals, rng: np.random.Generator) -> Reals:
    """Random inputs: half of one of these rows, and noise of a kind that the first layer heeds."""
    real = np.clip(scaler.scaled(rng.choice(X, IMAGINED)), -2, 2)
    noise = rng.normal(size=(IMAGINED, len(first))) @ first * (scaler.gain != 0)
    x = real / 2 + noise * np.sqrt(scaler.power * IMAGINED / max(np.sum(noise**2), 1e-9))
    x = np.where(scaler.centre == 0, np.clip(x, 0, 1), x)  # as a column that keeps its zeros
    X = scaler.centre + x / np.where(scaler.gain == 0, 1, scaler.gain)
    return X if scaler.whole is None else np.where(scaler.whole, np.rint(X), X)


@dataclass(frozen=True)
class ClassMix:
    """How often each class came, while it last came. In long runs all come equally often."""

    latest: Rows  # the time of each class's latest row
    counts: Rows
    gaps: Reals  # the running mean of the time between its rows

    @classmethod
    def even(cls, classes: int) -> Self:
        return cls(np.full(classes, -1), np.ones(classes, np.intp), np.full(classes, classes + 0.0))

    def after(self, classes: Rows, times: Rows) -> Self:
        parts = self.latest.copy(), self.counts.copy(), self.gaps.copy()
        _count(classes, times, *parts)
        return type(self)(*parts)

    @property
    def present(self) -> NDArray[np.bool_]:
        return self.latest.max() - self.latest < LONGEST_GAP * self.gaps

    @property
    def shares(self) -> Reals:
        """While a class that came is absent, half goes by the whole stream, as in a shuffle."""
        lately = 1 / self.gaps / np.sum(1 / self.gaps)
        if self.present[self.latest >= 0].all():
            return lately
        return (lately + self.counts / self.counts.sum()) / 2


@njit(cache=True)
def _count(classes: Rows, times: Rows, latest: Rows, counts: Rows, gaps: Reals) -> None:
    for row, kind in enumerate(classes):
        gap = min(times[row] - latest[kind], LONGEST_GAP * gaps[kind])
        latest[kind] = times[row]
        counts[kind] += 1
        gaps[kind] += (gap - gaps[kind]) / min(counts[kind], GAPS)
