"""The words that were read from a capture, and how like the expected words they are."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import Words
from .numerals import UNKNOWN

Units = NDArray[np.int32]

EXCERPT = 3000  # characters or units: so much of a capture is enough to tell how it is written
BYTE_ORDERS = {"<": "low byte first", ">": "high byte first"}


@dataclass(frozen=True)
class Log:
    units: Units  # words, or bytes if there is a `byte_order`
    form: str
    places: NDArray[np.integer] | None = None  # where each unit stands in the file
    byte_order: str = ""  # "<" or ">"
    place: str = "line"  # or "time"

    @property
    def units_a_word(self) -> int:
        return 2 if self.byte_order else 1

    def as_units(self, words: Words) -> Units:
        """Words as this log would hold them."""
        if self.byte_order:
            return words.astype(f"{self.byte_order}i2").view(np.uint8).astype(np.int32)
        return words.astype(np.int32)

    def agreeing(self, expected: Words) -> int:
        """How many of its units come before the first difference."""
        return agreement(self.as_units(expected), self.units)

    def word(self, units: Units) -> int | None:
        """The word that begins these units, if it can be read."""
        units = units[: self.units_a_word]
        if len(units) < self.units_a_word or UNKNOWN in units:
            return None
        if self.byte_order:
            return int(units.astype(np.uint8).view(f"{self.byte_order}i2")[0])
        return int(units[0])


def agreement(ours: Units, theirs: Units) -> int:
    """How many units at the start of both are equal. The time taken goes with the answer."""
    size, at, step = min(len(ours), len(theirs)), 0, 64
    while at < size:
        stop = min(at + step, size)
        if len(differ := np.flatnonzero(ours[at:stop] != theirs[at:stop])):
            return at + int(differ[0])
        at, step = stop, 2 * step
    return size


class Likeness(NamedTuple):
    merit: float  # above 0 if the reading is surely the right one
    known: int  # pairs of neighbouring words that the expected words have too


class Judge:
    """Scores a reading by its pairs of neighbouring words, which lost rows hardly disturb."""

    def __init__(self, expected: Words, width: int) -> None:
        self.expected, self.width = expected, width
        self._pairs = np.sort(np.append(self._paired(expected, 1), -1))

    @staticmethod
    def _paired(words: NDArray[np.integer], apart: int) -> NDArray[np.int64]:
        unsigned = words.astype(np.int64) & 0xFFFF
        return unsigned[:-apart] << 16 | unsigned[apart:]

    def __call__(self, log: Log) -> Likeness:
        words, size = log.units, len(log.units) // log.units_a_word
        if log.byte_order:  # at every offset, as a byte may be missing
            low, high = (words[:-1], words[1:])[:: 1 if log.byte_order == "<" else -1]
            words = high << 8 | low
        pairs = self._paired(words, log.units_a_word)
        nearest = self._pairs.take(np.searchsorted(self._pairs, pairs), mode="clip")
        known = min(int(np.sum(nearest == pairs)), size)
        start = log.agreeing(self.expected[:EXCERPT]) // log.units_a_word
        merit = 4 * start * (start >= min(3, len(self.expected))) + max(2 * known - size, 0)
        # Hex words are also pairs of bytes; the plainer reading wins a near tie.
        return Likeness(merit * (0.9 if log.byte_order else 1), known)

    def as_bytes(self, units: Units, form: str, places: Any = None, place: str = "line") -> Log:
        """Bytes, in the order that is more like the expected words."""
        logs = [Log(units, f"{form}, {name}", places, o, place) for o, name in BYTE_ORDERS.items()]
        return max(logs, key=lambda log: self(replace(log, units=units[:EXCERPT])))
