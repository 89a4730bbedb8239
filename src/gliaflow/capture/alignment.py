"""Lining a log up with the golden model's answers, to tell lost rows from wrong values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from .log import Log, Units, agreement
from .trace import Trace

# These keep the time linear. Past the first, what is left is compared place by place; past the
# second, only short shifts are looked for.
MOST_DIFFERENCES = 5000
_MOST_SEARCHES = 200
_NEAR = 4  # rows: a shift this short needs less evidence than a long one
_LOOK_AHEAD = 256  # rows


@dataclass(frozen=True)
class Difference:
    # "wrong value"; "lost row", "lost input" (the hardware never took the sample),
    # "incomplete row" or "extra row"
    kind: str
    sample: int
    rows: int = 1
    line: int | None = None  # or the time, in a waveform
    element: int | None = None
    expected: int | None = None
    actual: int | None = None


@dataclass(frozen=True)
class _Guess:
    """That the two agree again after `rows` expected rows and `units` of the log."""

    kind: str
    rows: int
    units: int
    evidence: int  # how many units must then agree


def _find(needle: Units, haystack: Units) -> int | None:
    if not len(needle):
        return None
    places = np.flatnonzero(haystack[: max(len(haystack) - len(needle) + 1, 0)] == needle[0])
    for at in range(1, len(needle)):
        places = places[haystack[places + at] == needle[at]]
    return int(places[0]) if len(places) else None


class Alignment:
    def __init__(self, trace: Trace, expected: Units, log: Log) -> None:
        entries, counts = zip(*trace.entries(), strict=True)
        widths = np.repeat([entry.sent for entry in entries], counts) * log.units_a_word
        self._starts = np.concatenate([[0], np.cumsum(widths)])
        self._expected, self._log, self._got = expected, log, log.units
        self._trace, self._trace_row = trace, 0  # what is left to replay, and its first row
        self._searches = 0
        self.samples = len(widths)

    def differences(self) -> Iterator[Difference]:
        row = at = 0  # the next expected row, and its place in the log
        for _ in range(MOST_DIFFERENCES):
            start, floor = self._starts[row], row
            same = agreement(self._expected[start:], self._got[at:])
            row = int(np.searchsorted(self._starts, start + same, "right")) - 1
            within = int(start + same - self._starts[row])
            at += same - within
            if row == self.samples:
                break
            run, guess = self._best(self._short_shifts(row, at), row, at)
            if run < _LOOK_AHEAD * self._width(row) and self._searches < _MOST_SEARCHES:
                run, guess = self._best([guess, *self._long_shifts(row, at)], row, at)
                if lost := self._lost_inputs(row, at, floor, run):
                    at -= int(self._starts[row] - self._starts[lost[0]])
                    row, guess = lost[0], _Guess("lost input", lost[1], 0, 0)
                # Hardware that has diverged never comes back, so give up on that sooner.
                self._searches += 1 if lost or run >= self._width(row) else 8
            yield self._describe(guess, row, at, within)
            row, at = row + guess.rows, at + guess.units
        yield from self._rest(row, at)

    def _width(self, row: int) -> int:
        return int(self._starts[row + 1] - self._starts[row])

    def _short_shifts(self, row: int, at: int) -> Iterator[_Guess]:
        width, unit = self._width(row), self._log.units_a_word
        near, theirs, left = max(width, 3 * unit), self._got[at:], self.samples - row
        if len(theirs) >= width:
            yield _Guess("wrong value", 1, width, 0)
        else:  # the log ends here
            yield _Guess("incomplete row" if len(theirs) else "lost row", left, len(theirs), 0)
        for rows in range(1, _NEAR + 1):
            if rows <= left:
                yield _Guess("lost row", rows, 0, near)
            yield _Guess("extra row", 0, rows * width, near)
        for missing in range(1, min(width, _NEAR * unit + 1)):
            yield _Guess("incomplete row", 1, width - missing, near)

    def _long_shifts(self, row: int, at: int) -> Iterator[_Guess]:
        width, ours, theirs = self._width(row), self._expected[self._starts[row] :], self._got[at:]
        far = max(width, 16 * self._log.units_a_word)
        if (found := _find(ours[:far], theirs)) is not None:
            yield _Guess("extra row", 0, found, far)
        if (found := _find(ours[width:][:far], theirs)) is not None:
            yield _Guess("incomplete row" if found < width else "extra row", 1, found, far)
        # A gap may begin and end within rows, so look for what follows the damaged one.
        for skipped in 0, width:
            if (found := _find(theirs[skipped:][:far], ours)) is not None:
                rows = int(np.searchsorted(self._starts[row:], self._starts[row] + found - skipped))
                units = int(self._starts[row + rows] - self._starts[row]) - found + skipped
                yield _Guess("incomplete row" if units else "lost row", rows, units, far)

    def _best(self, guesses: Iterable[_Guess], row: int, at: int) -> tuple[float, _Guess]:
        """The guess after which the two agree the longest, and for how many units they do."""
        judged = []
        for guess in guesses:
            if at + guess.units <= len(self._got) and (guess.rows or guess.units):
                ours = self._expected[self._starts[row + guess.rows] :]
                run = self._run(ours, at + guess.units, whole=True)
                if run >= guess.evidence:
                    judged.append((run, guess))
        return max(judged, key=itemgetter(0))

    def _run(self, ours: Units, at: int, whole: bool) -> float:
        """Agreement to the end of both is the best evidence there is."""
        same = agreement(ours, self._got[at:])
        return np.inf if whole and same == len(ours) == len(self._got) - at else same

    def _lost_inputs(self, row: int, at: int, floor: int, beat: float) -> tuple[int, int] | None:
        """The first of the samples that the hardware never took, and their number.

        Hardware that learns does not answer as expected after such a gap, so it is replayed.
        """
        width = self._width(row)
        if beat >= _LOOK_AHEAD * width:
            return None
        short = (len(self._expected) - self._starts[row] - (len(self._got) - at)) // width
        earliest = max(floor, row - 2)  # an answer or two may have been right by chance
        self._trace, self._trace_row = self._trace.resumed(earliest - self._trace_row), earliest
        best, found = max(beat, width - 1, 4 * self._log.units_a_word - 1), None
        for first in range(row, earliest - 1, -1):
            trace = self._trace.resumed(first - earliest)
            back = int(self._starts[row] - self._starts[first])
            for rows in sorted({*range(1, 2 * _NEAR + 1), max(int(short), 1)}):
                if first + rows < self.samples:
                    trial = trace.samples(rows, rows + _LOOK_AHEAD + row - first).replay()[0]
                    whole = row + rows + _LOOK_AHEAD >= self.samples
                    if (
                        run := self._run(self._log.as_units(trial), at - back, whole) - back
                    ) > best:
                        best, found = run, (first, rows, trace.samples(rows))
        if found is None:
            return None
        first, rows, self._trace = found
        self._trace_row = first + rows
        self._expected[self._starts[first + rows] :] = self._log.as_units(self._trace.replay()[0])
        return first, rows

    def _describe(self, guess: _Guess, row: int, at: int, within: int = 0) -> Difference:
        log = self._log
        if guess.kind == "extra row":
            width = max(self._width(min(row, self.samples - 1)), 1)
            return Difference(guess.kind, row, -(-guess.units // width), self._line(at))
        if guess.kind != "wrong value":
            return Difference(guess.kind, row, guess.rows, self._line(at))
        element = within // log.units_a_word
        skip = element * log.units_a_word
        ours, theirs = self._expected[self._starts[row] + skip :], self._got[at + skip :]
        line = self._line(at + skip)
        return Difference(
            guess.kind, row, guess.rows, line, element, *map(log.word, (ours, theirs))
        )

    def _line(self, at: int) -> int | None:
        lines = self._log.places
        return None if lines is None or at >= len(lines) else int(lines[at])

    def _rest(self, row: int, at: int) -> Iterator[Difference]:
        """What is left, place by place."""
        start = self._starts[row]
        size = min(len(self._expected) - start, len(self._got) - at)
        differ = np.flatnonzero(self._expected[start:][:size] != self._got[at:][:size])
        if len(rows := np.unique(np.searchsorted(self._starts, start + differ, "right") - 1)):
            yield Difference("wrong value", int(rows[0]), len(rows), self._line(at + differ[0]))
        row = int(np.searchsorted(self._starts, start + size, "right")) - 1
        if row < self.samples:
            yield Difference("lost row", row, self.samples - row)
        elif extra := len(self._got) - at - size:
            yield self._describe(_Guess("extra row", 0, int(extra), 0), row, at + size)
