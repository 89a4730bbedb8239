"""Reading the words in a log, as a terminal, a simulator or a logic analyser saved it.

A log does not say whether 0123 is hex, or whether its first column is a counter. Each way to read
it is tried on an excerpt, and the one most like the expected words is kept. That cannot hide a
fault: the whole log is then read in that one way, and has to match word for word.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..data.source import open_bytes
from ..errors import InputError
from ..golden_model.formats import ONE, Words
from .fields import SPLITTERS, Line, split, text_lines
from .numerals import NUMERALS, REAL, UNKNOWN, Numeral

Units = NDArray[np.int32]

_EXCERPT = 3000  # characters, from the start of a log and again from its middle
_PUTTY_BANNER = re.compile(rb"\A=~=~=.*\n")


@dataclass(frozen=True)
class Log:
    units: Units  # words, or bytes if there is a `byte_order`
    form: str
    lines: Units | None = None  # where each unit stands, in a text file
    byte_order: str = ""  # "<" or ">"

    @property
    def units_a_word(self) -> int:
        return 2 if self.byte_order else 1

    def as_units(self, words: Words) -> Units:
        """Words as this log would hold them."""
        if self.byte_order:
            return words.astype(f"{self.byte_order}i2").view(np.uint8).astype(np.int32)
        return words.astype(np.int32)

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


@dataclass(frozen=True)
class _Reading:
    splitter: re.Pattern[str]
    numeral: Numeral
    first: int = 0  # columns before this one, and from `stop` on, hold something else
    stop: int | None = None
    columns: int | None = None

    def rows(self, lines: Iterable[Line]) -> Iterator[Line]:
        for number, fields in lines:
            # Beside a counter or a time, a line that starts with a word is only a remark.
            if self.columns is None or (len(fields) == self.columns and not _is_word(fields[0])):
                yield number, fields[self.first : self.stop]

    def read(self, lines: Iterable[Line]) -> Log:
        units, numbers = array("i"), array("i")
        parse, usual = cache(self.numeral.parse), 0
        for number, fields in self.rows(lines):
            parsed = list(map(parse, fields))
            # One spoilt field in a line like the last is a wrong value. Other lines are not data.
            if parsed.count(None) <= (len(parsed) == usual > 1):
                usual = len(parsed)
                row = [unit for field in parsed for unit in field or (UNKNOWN,)]
                units.extend(row)
                numbers.extend([number] * len(row))
        form = self.numeral.name
        if self.stop:
            span = f"s {self.first + 1} to" if self.stop > self.first + 1 else ""
            form += f", column{span} {self.stop}"
        byte_order = self.numeral.byte_order
        return Log(np.array(units, np.int32), form, np.array(numbers, np.int32), byte_order)


def _is_word(field: str) -> bool:
    return field.isalpha() and bool(field.strip("abcdefxz"))


def _readings(splitter: re.Pattern[str], excerpt: list[Line], width: int) -> Iterator[_Reading]:
    usual = Counter(len(fields) for _, fields in excerpt).most_common(1)
    for numeral in NUMERALS:
        yield _Reading(splitter, numeral)
        for columns, _ in usual:
            for size in {1, width * (2 if numeral.byte_order else 1)}:
                if 0 < columns - size <= 16:
                    for first in range(columns - size + 1):
                        yield _Reading(splitter, numeral, first, first + size, columns)


class _Judge:
    """Scores a reading by its pairs of neighbouring words, which lost rows hardly disturb."""

    def __init__(self, expected: Words, width: int) -> None:
        self._start, self._width = expected[:_EXCERPT], width
        self._pairs = np.sort(np.append(self._paired(expected, 1), -1))

    @staticmethod
    def _paired(words: NDArray[np.integer], apart: int) -> NDArray[np.int64]:
        unsigned = words.astype(np.int64) & 0xFFFF
        return unsigned[:-apart] << 16 | unsigned[apart:]

    def __call__(self, log: Log) -> tuple[float, bool, int]:
        words, size = log.units, len(log.units) // log.units_a_word
        if log.byte_order:  # at every offset, as a byte may be missing
            low, high = (words[:-1], words[1:])[:: 1 if log.byte_order == "<" else -1]
            words = high << 8 | low
        pairs = self._paired(words, log.units_a_word)
        nearest = self._pairs.take(np.searchsorted(self._pairs, pairs), mode="clip")
        known = min(int(np.sum(nearest == pairs)), size)
        start = agreement(log.as_units(self._start), log.units) // log.units_a_word
        merit: float = 4 * start * (start >= min(3, len(self._start))) + max(2 * known - size, 0)
        # Hex words are also pairs of bytes; the plainer reading wins a near tie.
        merit *= 0.9 if log.byte_order else 1
        valid = size - int(np.sum(log.units == UNKNOWN))
        lines = 0 if log.lines is None else len(np.unique(log.lines))
        return merit, valid == lines * self._width > 0, valid


def _excerpt(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    def some(start: int) -> list[tuple[int, str]]:
        cut = [(n, line[: 8 * _EXCERPT]) for n, line in lines[start : start + _EXCERPT]]
        sizes = accumulate((len(line) for _, line in cut), initial=0)
        return cut[: len(list(takewhile(lambda size: size < _EXCERPT, sizes)))]

    first = some(0)
    return first + some(max(len(first), len(lines) // 2))


def read_log(path: Path, expected: Words, width: int) -> Log:
    """The values in a log that ought to hold the `expected` words, `width` of them a sample."""
    with open_bytes(path) as file:
        data, judge = file.read(), _Judge(expected, width)
    raw = np.frombuffer(_PUTTY_BANNER.sub(b"", data), np.uint8)
    for order, name in ("<", "low"), (">", "high"):
        start = Log(raw[:_EXCERPT].astype(np.int32), "", None, order)
        if judge(start)[0] > len(start.units) // 8:
            return Log(raw.astype(np.int32), f"binary, {name} byte first", None, order)

    lines = text_lines(data)
    excerpts = {splitter: list(split(_excerpt(lines), splitter)) for splitter in SPLITTERS}
    readings = [r for splitter, part in excerpts.items() for r in _readings(splitter, part, width)]
    best = max(readings, key=lambda reading: judge(reading.read(excerpts[reading.splitter])))
    _refuse_few_decimals(path, best, excerpts[best.splitter])
    log = best.read(split(lines, best.splitter))
    if not len(log.units):
        raise InputError(f"{path} holds no rows of decimal or hex numbers")
    return log


def _refuse_few_decimals(path: Path, best: _Reading, excerpt: list[Line]) -> None:
    """0.123 may be any of four words, so that a difference would prove nothing."""
    if best.numeral not in (REAL, NUMERALS[0]):
        return
    fields = [(number, field) for number, row in best.rows(excerpt) for field in row]
    reals = [(n, f.replace(",", ".")) for n, f in fields if re.fullmatch(r"-?\d[.,]\d+", f)]
    if reals and all(len(field.partition(".")[2]) < 4 for _, field in reals):
        for number, field in reals:
            if float(field) * ONE % 1:
                raise InputError(
                    f"{path}, line {number}: {field} has too few decimals to tell which word it "
                    "was; log the words as integers, or with at least 4 decimals"
                )
