"""The order in which samples are learnt, and the learning rate that each gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.intp]

BATCH = 2048  # samples handed to a backend at once; each is still learnt on its own
LEAST_UPDATES = 60_000


def default_epochs(rows: int, updates: int = LEAST_UPDATES, least: int = 10) -> int:
    """Short data is repeated until it has given enough updates."""
    return max(least, -(-updates // rows))


def rate_schedule(learning_rate: ArrayLike | None, default: Sequence[float]) -> tuple[float, ...]:
    """A list gives equal shares of the updates; a number starts the default decay."""
    if learning_rate is None:
        return tuple(default)
    rates = np.asarray(learning_rate, np.float64)
    return tuple((rates if rates.ndim else rates * np.divide(default, default[0])).tolist())


def in_batches(count: int) -> Iterator[Rows]:
    return (np.arange(start, min(start + BATCH, count)) for start in range(0, count, BATCH))


def drawn(weights: NDArray[np.float64], count: int, rng: np.random.Generator) -> Rows:
    """Stratified draws, in rising order: each row comes about as often as its weight asks."""
    ends = np.cumsum(weights)
    places = (np.arange(count) + rng.random(count)) * (ends[-1] / max(count, 1))
    return np.searchsorted(ends[:-1], places, "right")


@dataclass(frozen=True)
class Schedule:
    """A pure function of its fields, so a run can be taken up again at any update."""

    rows: int
    epochs: int
    rates: tuple[float, ...]  # Δt for each equal share of the updates
    seed: int | None  # None keeps the rows in order
    weights: NDArray[np.float64] | None = None  # an epoch draws each row in proportion to these

    @property
    def updates(self) -> int:
        return self.rows * self.epochs

    def batches(self, done: int = 0) -> Iterator[tuple[Rows, float]]:
        """The rows of each batch after the first `done` updates, and their Δt."""
        epochs_a_round = -(-BATCH // self.rows)
        round_size = epochs_a_round * self.rows
        order, ordered = np.empty(0, np.intp), -1
        while done < self.updates:
            number, at = divmod(done, round_size)
            if number != ordered:
                order, ordered = self._round(number, epochs_a_round), number
            share = done * len(self.rates) // self.updates
            share_end = -(-(share + 1) * self.updates // len(self.rates))
            left = min(round_size - at, share_end - done)
            rows = order[at : at + left // -(-left // BATCH)]  # equal batches leave no stub
            yield rows, self.rates[share]
            done += len(rows)

    def _round(self, number: int, epochs: int) -> Rows:
        order = np.tile(np.arange(self.rows), (epochs, 1))
        if self.seed is None:
            return order.ravel()
        rng = np.random.default_rng([self.seed, number])
        if self.weights is not None:
            order = np.array([drawn(self.weights, self.rows, rng) for _ in range(epochs)])
        return rng.permuted(order, axis=1).ravel()
