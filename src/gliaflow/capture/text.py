"""Reading the words in a log, as a terminal, a simulator or a logic analyser saved it.

A log does not say whether 0123 is hex, or whether its first column is a counter. Each way to read
it is tried on an excerpt, and the one most like the expected words is kept. That cannot hide a
fault: the whole log is then read in that one way, and has to match word for word. A log that is
like them in no reading is a wrong design's only if it has the plain shape of their answers.
"""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise, takewhile

import numpy as np

from ..errors import InputError
from ..golden_model.formats import ONE
from .fields import SPLITTERS, Line, split, text_lines
from .log import EXCERPT, Judge, Log
from .numerals import NUMERALS, REAL, UNKNOWN, Numeral

Doubts = dict[int, str]  # by its line, a field that looks like a number and is no word

_LIKE_A_NUMBER = re.compile(r"[\W_]{0,3}\d")
_NUMBERED = re.compile(r"\b([a-z_]{1,32})[ \[]?(\d{1,5})\b")
_NO_ROWS = "it holds no rows of decimal or hex numbers"
_UNDECODED = re.compile(r"\ufffd\d")


@dataclass(frozen=True)
class _Reading:
    splitter: re.Pattern[str]
    numeral: Numeral
    first: int = 0  # columns before this one, and from `stop` on, hold something else
    stop: int | None = None
    columns: int | None = None

    def whole_rows(self, lines: Iterable[Line]) -> Iterator[Line]:
        for number, fields in lines:
            # Beside a counter or a time, a line that starts with a word is only a remark.
            if self.columns is None or (len(fields) == self.columns and not _is_word(fields[0])):
                yield number, fields

    def rows(self, lines: Iterable[Line]) -> Iterator[Line]:
        return ((n, fields[self.first : self.stop]) for n, fields in self.whole_rows(lines))

    def read(self, lines: Iterable[Line]) -> tuple[Log, Doubts]:
        units, numbers, doubts = array("i"), array("i"), {}
        parse, usual = cache(self.numeral.parse), 0
        for number, fields in self.rows(lines):
            parsed = list(map(parse, fields))
            if spoilt := parsed.count(None):
                odd = [f for f, value in zip(fields, parsed, strict=True) if value is None]
                if usual in (0, len(fields)) and all(map(_LIKE_A_NUMBER.match, odd)):
                    doubts[number] = odd[0]
            # One spoilt field in a line like the last is a wrong value. Other lines are not data.
            if spoilt <= (len(parsed) == usual > 1):
                usual = len(parsed)
                row = [unit for field in parsed for unit in field or (UNKNOWN,)]
                units.extend(row)
                numbers.extend([number] * len(row))
        form = self.numeral.name
        if self.stop:
            span = f"s {self.first + 1} to" if self.stop > self.first + 1 else ""
            form += f", column{span} {self.stop}"
        byte_order = self.numeral.byte_order
        return Log(np.array(units, np.int32), form, np.array(numbers), byte_order), doubts

    def keeps_the_data(self, lines: list[Line]) -> bool:
        """Whether the columns that it leaves out are just the counters, times and flags."""
        rows = [fields for _, fields in self.whole_rows(lines)][-32:]
        if len(set(map(len, rows))) != 1:
            return self.columns is None
        kept = range(len(rows[0]))[self.first : self.stop]
        return all(
            _steps(column) != {1}
            if at in kept
            else len(set(column)) < 3 or -1 not in _steps(column)
            for at, column in enumerate(zip(*rows, strict=True))
            if at not in kept or len(rows) > 8
        )


def _steps(column: Sequence[str]) -> set[int]:
    """The signs of a column's changes, if it holds numbers."""
    for parse in float, float.fromhex:
        with suppress(ValueError, OverflowError):
            return {(b > a) - (b < a) for a, b in pairwise(map(parse, column))}
    return set()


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


def _excerpt(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """From the start and again from the middle. One long line does not crowd out the others."""

    def some(start: int) -> list[tuple[int, str]]:
        cut = [(n, line[: 8 * EXCERPT]) for n, line in lines[start : start + EXCERPT]]
        sizes = accumulate((min(len(line), EXCERPT // 2) for _, line in cut), initial=0)
        return cut[: len(list(takewhile(lambda size: size < EXCERPT, sizes)))]

    first = some(0)
    return first + some(max(len(first), len(lines) // 2))


def _words_a_line(log: Log) -> float:
    assert log.places is not None
    counts = np.unique(log.places, return_counts=True)[1]
    return float(np.median(counts)) / log.units_a_word if len(counts) else 0


def read_text(text: str, judge: Judge) -> Log:
    lines, width = text_lines(text), judge.width
    if not (excerpt := _excerpt(lines)):
        raise InputError(_NO_ROWS)
    excerpts = {splitter: list(split(excerpt, splitter)) for splitter in SPLITTERS}
    readings = [r for splitter, part in excerpts.items() for r in _readings(splitter, part, width)]
    tried = {reading: reading.read(excerpts[reading.splitter]) for reading in readings}
    likeness = {reading: judge(log) for reading, (log, _) in tried.items()}
    most = max(merit for merit, _ in likeness.values())
    expected = len(judge.expected) * len(excerpt) / len(lines)  # in the excerpt

    def plainness(reading: _Reading) -> tuple[float, ...]:
        (log, doubts), known = tried[reading], likeness[reading].known
        size = len(log.units) // log.units_a_word - len(doubts)
        return (
            len(log.units) > 0 and reading.keeps_the_data(excerpts[reading.splitter]),
            len(doubts) <= 3,
            abs(size / expected - 1) < 0.1,
            reading.columns is None or len(np.unique(log.units)) > 2,  # it is no flag
            _words_a_line(log) == width,
            known * (known > size / 8),
            size,
        )

    best = max((r for r in readings if likeness[r].merit == most), key=plainness)
    _refuse_few_decimals(best, excerpts[best.splitter])
    log, doubts = best.read(split(lines, best.splitter))
    if not len(log.units):
        raise InputError(_NO_ROWS)
    _refuse_doubts(log, doubts, lines, judge)
    _refuse_shuffled_columns(log, lines)
    is_plain = plainness(best)[0] and _has_the_shape(log, len(lines), judge)
    if not (most or is_plain) or _are_pins(best, log, judge):
        raise InputError(
            f"its numbers are like the {len(judge.expected):,} expected words in no reading, nor "
            f"do they stand as answers do, {width} to a line or all in one column. It must hold "
            "the core's output words; a file in another encoding needs --encoding"
        )
    return log


def _are_pins(reading: _Reading, log: Log, judge: Judge) -> bool:
    """Too many or too few 0s and 1s. A dead design's zeros are not taken for them."""
    only_levels = log.units.min() >= 0 and log.units.max() <= 1 < np.abs(judge.expected).max()
    miscounted = len(log.units) != len(judge.expected) * log.units_a_word
    return bool(only_levels and miscounted and (log.units.any() or reading.columns))


def _has_the_shape(log: Log, lines: int, judge: Judge) -> bool:
    """As many words as were expected, or mostly lines of a row or of a word, but not labels."""
    words, expected = len(log.units) / log.units_a_word, len(judge.expected)
    if abs(words - expected) <= expected / 20:
        return True
    a_line = _words_a_line(log)
    fits = a_line == judge.width or (a_line <= 1 and words != expected / judge.width)
    return fits and words / a_line >= lines / 2


def _refuse_doubts(log: Log, doubts: Doubts, lines: list[tuple[int, str]], judge: Judge) -> None:
    """The first difference is no fault of the design where the log could not be read."""
    assert log.places is not None
    same = log.agreeing(judge.expected)
    if same == len(log.units) == len(judge.expected) * log.units_a_word:
        return
    after = int(log.places[same - 1]) if same else 0
    at = int(log.places[same]) if same < len(log.units) else lines[-1][0] + 1
    for number, line in lines:
        if number == at and _UNDECODED.search(line):
            raise InputError(f"line {at} has bytes that are not text: name the log's --encoding")
    is_spoilt = UNKNOWN in log.units[same : same + 1]
    for number, field in doubts.items():
        # A title or a date may look like a number, but those do not recur.
        if (after < number < at and (same or len(doubts) > 3)) or (number == at and is_spoilt):
            raise InputError(
                f"line {number}: {field[:40]!r} is no 16-bit word among {log.form}, "
                "which the other lines hold"
            )


def _refuse_shuffled_columns(log: Log, lines: list[tuple[int, str]]) -> None:
    """A header such as y2,y1,y0 shows that the order is the logger's, and not the design's."""
    assert log.places is not None
    first = log.places[0]
    for number, header in list(takewhile(lambda line: line[0] < first, lines))[-1:]:
        names = _NUMBERED.findall(header[:EXCERPT])
        order = [int(at) for _, at in names]
        is_table = len({stem for stem, _ in names}) == 1 and len(order) == _words_a_line(log)
        if is_table and order != sorted(order):
            raise InputError(f"line {number} names its columns out of order: put the lowest first")


def _refuse_few_decimals(best: _Reading, excerpt: list[Line]) -> None:
    """0.123 may be any of four words, so that a difference would prove nothing."""
    if best.numeral not in (REAL, NUMERALS[0]):
        return
    fields = [(number, field) for number, row in best.rows(excerpt) for field in row]
    reals = [(n, f.replace(",", ".")) for n, f in fields if re.fullmatch(r"-?\d[.,]\d+", f)]
    if reals and all(len(field.partition(".")[2]) < 4 for _, field in reals):
        for number, field in reals:
            if float(field) * ONE % 1:
                raise InputError(
                    f"line {number}: {field} has too few decimals to tell which word it "
                    "was; log the words as integers, or with at least 4 decimals"
                )
