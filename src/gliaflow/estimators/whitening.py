"""Whitening: the host's fixed map from a sensor's channels to uncorrelated signals of one size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..golden_model.formats import SIGNAL, Reals, Words
from .scaling import Scaler
from .schedule import Rows

Scaling = TypeVar("Scaling", bound="Scaler | Whitening")

SPREAD = 0.5  # the standard deviation of each whitened signal
LONGEST = 3  # a row longer than this many times the usual length is shortened to that
WILD = 4  # a row this many times longer again is an outlier
FAINTEST = 1e-10  # a direction with less than this share of the largest variance is dropped
ROUNDS = 6
WIDEST = 2048  # its time grows with the cube of the channels


def sample_rows(count: int, width: int) -> Rows:
    """Enough rows to take statistics from, whatever the length of the data."""
    enough = max(20_000, 20 * width)
    if count <= enough:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, enough, replace=False))


@dataclass(frozen=True)
class Whitening:
    """x = matrix · ((value − centre) · gain)."""

    centre: Reals
    gain: Reals  # puts channels of different units on one scale; 0 for a constant one
    matrix: Reals  # one row for each direction that is kept

    @classmethod
    def fit(cls, data: NDArray[Any], most: int | None = None, reach: float = 1) -> Self:
        """Whiten, leave out the wildest rows, shorten the other long ones, and repeat.

        It starts from medians, so no outlier ever sets the scale. `most` keeps only that many
        of the strongest directions. Rows count in full up to `reach` times the longest length.
        """
        if data.shape[1] > WIDEST:
            raise InputError(f"there are {data.shape[1]:,} channels; whitening takes {WIDEST:,}")
        data = data[sample_rows(*data.shape)].astype(np.float64)
        centre, gain = _median_scale(data)
        found = cls(centre, gain, SPREAD * np.eye(len(gain)))
        standard, shift = found._standard(data), np.zeros(len(gain))
        for attempt in range(ROUNDS):
            white = (standard - shift) @ found.matrix.T
            factors = shortening(white, reach * found.longest)
            if attempt and factors.min() > 0.1 and _is_white(white * factors, 1.5):
                break
            wildest = np.argsort(factors[:, 0])[: 1 + len(factors) // 4000]
            wildest = wildest[factors[wildest, 0] < 0.5]
            standard, factors = np.delete(standard, wildest, 0), np.delete(factors, wildest, 0)
            shift = np.average(standard, axis=0, weights=factors[:, 0])
            found = replace(found, matrix=_inverse_root((standard - shift) * factors, most))
        return replace(found, centre=centre + shift / np.where(gain > 0, gain, 1))

    @property
    def rank(self) -> int:
        return len(self.matrix)

    @property
    def power(self) -> float:
        """The mean of ‖x‖², which sets how large a step is safe."""
        return self.rank * SPREAD**2

    @property
    def longest(self) -> float:
        return LONGEST * self.power**0.5

    def white(self, data: NDArray[Any]) -> Reals:
        return self._standard(data) @ self.matrix.T

    def words(self, data: NDArray[Any], rows: Rows) -> Words:
        """Rows to learn from. Shortening keeps a row's direction, so it favours no source."""
        return SIGNAL.quantise(self._shortened(data[rows]))

    def wild(self, data: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows are too long to take statistics from."""
        return shortening(self.white(data), WILD * self.longest)[:, 0] < 1

    def suits(self, data: NDArray[Any]) -> bool:
        """Tried about the rows' own mean too, since an offset can pass for variance."""
        rows = self._shortened(data)
        return _is_white(rows, 2.5) and _is_white(rows - rows.mean(axis=0), 2.5)

    def in_new_units(self, data: NDArray[Any]) -> Self | None:
        """If the rows are far off this scale, but only by an offset or a gain, one that suits."""
        if 1 / 16 < np.sum(self._shortened(data) ** 2) / len(data) / self.power < 4:
            return None
        centre, gain = data.mean(axis=0, dtype=np.float64), _median_scale(data.astype(float))[1]
        return next((each for each in other_units(self, centre, gain) if each.suits(data)), None)

    def aligned(self, old: "Whitening", data: NDArray[Any]) -> Self:
        """Turned to give outputs as near to `old`'s as it can, so that learnt weights carry on."""
        crossed = old._shortened(data).T @ self._shortened(data)
        left, _, right = np.linalg.svd(crossed, full_matrices=False)
        return replace(self, matrix=left @ right @ self.matrix)

    def idle_channels(self, data: NDArray[Any], names: Sequence[str]) -> str:
        """Says which channels add nothing to those before them."""
        if len(data) <= data.shape[1]:
            return f"there are only {len(data)} samples"
        directions = np.linalg.svd(self.matrix, full_matrices=False)[2]
        kept, faults = np.empty((self.rank, 0)), []
        for name, column in zip(names, directions.T, strict=True):
            new = column - kept @ (kept.T @ column)
            if np.linalg.norm(new) > 1e-3:
                kept = np.column_stack([kept, new / np.linalg.norm(new)])
            else:
                dead = np.linalg.norm(column) <= 1e-3
                faults.append(f"{name} {'is constant' if dead else 'repeats other channels'}")
        more = f", and {len(faults) - 8} more add nothing" if len(faults) > 8 else ""
        return ", ".join(faults[:8]) + more

    def _standard(self, data: NDArray[Any]) -> Reals:
        return standardised(data, self.centre, self.gain)

    def _shortened(self, data: NDArray[Any]) -> Reals:
        white = self.white(data)
        return white * shortening(white, self.longest)


def standardised(data: NDArray[Any], centre: Reals, gain: Reals) -> Reals:
    with np.errstate(over="ignore"):
        return np.clip((data - centre) * gain, -1e100, 1e100)


def other_units(old: Scaling, centre: Reals, gain: Reals) -> list[Scaling]:
    """What may have become of a sensor: a new offset; with one new gain; with one for each channel.

    `centre` and `gain` are those of its latest rows. A scaling that undoes the change leaves the
    weights right as they are.
    """
    live = (old.gain > 0) & (gain > 0)
    if not live.any():
        return []
    gains = (
        old.gain,
        old.gain * np.median(gain[live] / old.gain[live]),
        np.where(live, gain, old.gain),
    )
    return [replace(old, centre=centre, gain=each) for each in gains]


def shortening(rows: Reals, longest: float) -> Reals:
    """A column of the factors that bring each row's length down to `longest`, or else 1."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    return np.divide(longest, lengths, out=np.ones_like(lengths), where=lengths > longest)


def _median_scale(data: Reals) -> tuple[Reals, Reals]:
    """Each channel's median, and a gain from the median of its other values' distances to it."""
    centre = np.median(data, axis=0)
    distances = np.sort(np.abs(data - centre), axis=0)
    middle = len(data) - 1 - np.count_nonzero(distances, axis=0) // 2
    spread = 1.48 * distances[middle, np.arange(len(centre))]  # σ, for a Gaussian
    return centre, 1 / np.where(spread > 0, spread, np.inf)


def _inverse_root(rows: Reals, most: int | None) -> Reals:
    variances, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    kept = np.flatnonzero(variances > FAINTEST * max(variances[-1], FAINTEST))[::-1][:most]
    matrix = SPREAD * (directions[:, kept] / np.sqrt(variances[kept])).T
    # With nothing dropped, turn back, so that each signal stays as near its channel as it can.
    return directions[:, kept] @ matrix if len(kept) == len(variances) else matrix


def _is_white(rows: Reals, slack: float) -> bool:
    variances = np.linalg.eigvalsh(rows.T @ rows / len(rows)) / SPREAD**2
    return bool(np.all((1 / slack < variances) & (variances < slack)))
