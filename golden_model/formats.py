"""Number formats: one for signals, and a choice for weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gliaflow.errors import InputError

Words = NDArray[np.int16]
Reals = NDArray[np.float64]

# Inputs, rates, dendrites and glia are signed 16-bit words with 12 fraction bits: [-8, 8).
BITS = 16
FRACTION = 12
ONE = 1 << FRACTION
HALF = ONE // 2
LOWEST = -(1 << (BITS - 1))
HIGHEST = -LOWEST - 1

# Δt, and Δt·x on its way to the lanes, are small, so they keep two more fraction bits.
STEP_FRACTION = 14

# The sigmoid is a table over the whole signal range, taken at the middle of each bin.
SIGMOID_BITS = 9
_BIN = 1 << (BITS - SIGMOID_BITS)
_MIDDLES = (np.arange(LOWEST, HIGHEST, _BIN) + (_BIN - 1) / 2) / ONE
SIGMOID_TABLE: Words = np.rint(ONE / (1 + np.exp(-_MIDDLES))).astype(np.int16)


@dataclass(frozen=True)
class Format:
    """Signed fixed point. Every weight format fits inside the signal format."""

    bits: int = BITS
    fraction: int = FRACTION

    def __post_init__(self) -> None:
        if not 8 <= self.bits <= BITS:
            raise InputError(f"weight_bits is {self.bits}; it must be from 8 to {BITS}")
        least, most = self.bits - (BITS - FRACTION), min(self.bits - 2, FRACTION)
        if not least <= self.fraction <= most:
            raise InputError(
                f"weight_fraction is {self.fraction}; "
                f"{self.bits}-bit weights take from {least} to {most}"
            )

    @classmethod
    def of(cls, bits: int, fraction: int | None = None) -> "Format":
        """By default narrow weights give up half of the range, ±4, for one more fraction bit."""
        return cls(int(bits), int(min(bits - 3, FRACTION) if fraction is None else fraction))

    @property
    def highest(self) -> int:
        return (1 << (self.bits - 1)) - 1

    @property
    def lowest(self) -> int:
        return -self.highest - 1

    @property
    def update_shift(self) -> int:
        """How many fraction bits g·(Δt·x) has beyond a weight's."""
        return FRACTION + STEP_FRACTION - self.fraction

    def quantise(self, values: ArrayLike) -> Words:
        """Round to nearest and saturate."""
        scaled = np.rint(np.asarray(values, np.float64) * (1 << self.fraction))
        return np.clip(scaled, self.lowest, self.highest).astype(np.int16)

    def real(self, words: ArrayLike) -> Reals:
        return np.asarray(words, np.float64) / (1 << self.fraction)

    def as_words(self, weights: NDArray[Any]) -> Words:
        """Weights from any backend: the float reference's are real, and all others' are words."""
        return self.quantise(weights) if weights.dtype.kind == "f" else weights

    def as_reals(self, weights: NDArray[Any]) -> Reals:
        return weights if weights.dtype.kind == "f" else self.real(weights)


SIGNAL = Format()


def step_word(rate: float) -> int:
    """Δt as the word that an update multiplies its inputs by. It never rounds to zero."""
    word = round(rate * (1 << STEP_FRACTION)) or int(np.sign(rate))
    if not LOWEST <= word <= HIGHEST:
        raise InputError(f"a learning rate of {rate:g} is out of range; it must be below 2")
    return word
