"""Runs the golden model beside another backend, and traces a difference back to its source."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .backend import Backend, State
from .formats import Words
from .integer import GoldenModel
from .program import Entry, Kind, Program

# Reading the state back is slow on a UART. Unasked, it is read once this many words of samples
# have piled up, which also bounds what is kept for a replay.
JOURNAL_WORDS = 1 << 24


@dataclass(frozen=True)
class Mismatch:
    place: str  # "output", "weights", "vector memory", "random state" or "clip count"
    element: tuple[int, ...]
    expected: int  # the golden model's word
    actual: int
    sample: int | None = None  # counted from 0 over all runs; None if no sample had run
    operation: str | None = None
    layer: str | None = None
    isolated: bool = False  # it repeats when this one sample runs alone, from an agreed state
    instruction: int | None = None  # the operation's number, counted through all the entries

    @property
    def evidence(self) -> str:
        where = ["after loading" if self.sample is None else f"sample {self.sample}"]
        if self.operation:
            where.append(f"operation {self.operation!r}")
        elif self.layer:
            where.append(self.layer)
        where.append(f"{self.place}{list(self.element) or ''}")
        return f"{', '.join(where)}: the golden model has {self.expected}, not {self.actual}"

    def __str__(self) -> str:
        if self.isolated or self.sample is None:
            return self.evidence
        return f"{self.evidence} (first seen there; it was not repeated with that sample alone)"


def _first_difference(place: str, expected: Any, actual: Any) -> Mismatch | None:
    expected, actual = np.asarray(expected), np.asarray(actual)
    for element in map(tuple, np.argwhere(expected != actual)[:1].tolist()):
        return Mismatch(place, element, int(expected[element]), int(actual[element]))
    return None


def _blame(found: Mismatch, program: Program, entry: Entry, index: int) -> Mismatch:
    op, earlier = entry.ops[index], program.entries[: program.entries.index(entry)]
    layer = None if op.kind == Kind.MULTIPLY_ADD else program.matrices[op.matrix].name
    number = sum(len(each.ops) for each in earlier) + index
    return replace(found, operation=op.name, layer=found.layer or layer, instruction=number)


def compare_outputs(
    program: Program, entry: str, expected: Words, actual: Words, start: int = 0
) -> Mismatch | None:
    """The first sent word that differs, in a run whose first sample has the number `start`."""
    if not (found := _first_difference("output", expected, actual)):
        return None
    row, word = found.element
    chosen, index = program.entry(entry), 0
    while word >= (sent := chosen.ops[index].out.size * chosen.ops[index].send):
        word, index = word - sent, index + 1
    return _blame(replace(found, sample=start + row, element=(word,)), program, chosen, index)


def compare_states(program: Program, expected: State, actual: State) -> Mismatch | None:
    for matrix, ours, theirs in zip(
        program.matrices, expected.weights, actual.weights, strict=True
    ):
        if found := _first_difference("weights", ours, theirs):
            return replace(found, layer=matrix.name)
    return (
        _first_difference("vector memory", expected.memory, actual.memory)
        or _first_difference("random state", expected.random, actual.random)
        or _first_difference("clip count", expected.clips, actual.clips)
    )


@dataclass(frozen=True)
class _Run:
    start: int  # the number of its first sample
    entry: str
    inputs: list[Words]
    rate: float


@dataclass(frozen=True)
class Replay:
    """The least that shows an isolated mismatch: one sample, and its entry up to the operation."""

    program: Program
    state: State
    run: _Run


class _Search:
    """Replays a journal of runs from the last agreed state. It overwrites the backend's state."""

    def __init__(self, other: Backend, program: Program, journal: list[_Run]) -> None:
        self._golden, self._other = GoldenModel(), other
        self._program, self._journal = program, journal
        self.replay: Replay | None = None

    def narrow(self, found: Mismatch, agreed: State) -> Mismatch:
        """Halve the samples under suspicion: about log2(samples) loads and read-backs."""
        self._load(self._program, agreed)
        if at_once := self._check(self._program, []):
            return at_once
        start = self._journal[0].start
        while found.sample is not None and start < found.sample:
            middle = (start + found.sample + 1) // 2
            if earlier := self._check(self._program, list(self._runs(start, middle))):
                found = earlier
                self._load(self._program, agreed)
            else:
                start, agreed = middle, self._golden.state()
        return self._find_operation(next(self._runs(start, start + 1)), agreed) or found

    def _find_operation(self, run: _Run, agreed: State) -> Mismatch | None:
        """Run one sample through ever more of its entry."""
        entry = self._program.entry(run.entry)
        for count, op in enumerate(entry.ops, 1):
            cut = Entry(entry.name, entry.inputs, entry.ops[:count])
            entries = tuple(cut if e is entry else e for e in self._program.entries)
            program = replace(self._program, entries=entries)
            self._load(program, agreed)
            if found := self._check(program, [run]):
                if (
                    found.place == "vector memory"
                    and 0 <= found.element[0] - op.out.at < op.out.size
                ):
                    found = replace(found, place="output", element=(found.element[0] - op.out.at,))
                self.replay = Replay(program, agreed, run)
                return _blame(replace(found, isolated=True), program, cut, count - 1)
        return None

    def _runs(self, start: int, stop: int) -> Iterator[_Run]:
        for run in self._journal:
            first, end = max(start - run.start, 0), max(stop - run.start, 0)
            if len((inputs := [x[first:end] for x in run.inputs])[0]):
                yield replace(run, start=run.start + first, inputs=inputs)

    def _load(self, program: Program, state: State) -> None:
        self._golden.load(program, state)
        self._other.load(program, state)

    def _check(self, program: Program, runs: list[_Run]) -> Mismatch | None:
        last = None
        for run in runs:
            expected = self._golden.run(run.entry, run.inputs, run.rate)
            actual = self._other.run(run.entry, run.inputs, run.rate)
            if found := compare_outputs(program, run.entry, expected, actual, run.start):
                return found
            last = run.start + len(expected) - 1
        found = compare_states(program, self._golden.state(), self._other.state())
        return found and replace(found, sample=last)


class Lockstep(Backend):
    """Stands in for `other` and returns its results, having checked them bit for bit.

    Every output is checked at once. The weights, the vector memory, the random state and the clip
    count are checked at `state()`, before the next `load()` and at `close()`.
    `mismatches` counts the samples and the read-backs that differed, and `first` is the earliest.
    With `search`, `first` is traced back to one sample and one operation, by replaying.
    """

    def __init__(self, other: Backend, search: bool = True) -> None:
        self.other = other
        self.samples = 0
        self.mismatches = 0
        self.first: Mismatch | None = None
        self.replay: Replay | None = None  # of `first`, if it was isolated
        self._search = search
        self._golden = GoldenModel()
        self._journal: list[_Run] = []  # the runs since the state `_agreed`
        self._unchecked_words = 0

    def load(self, program: Program, state: State) -> None:
        self._finish()
        self.other.load(program, state)
        self._golden.load(program, state)
        self._program, self._agreed = program, deepcopy(state)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> NDArray[Any]:
        expected = self._golden.run(entry, inputs, rate)
        before = self.other.cycles or 0
        actual = self.other.run(entry, inputs, rate)
        if self.other.cycles is not None:  # a search's cycles are left out
            self.cycles = (self.cycles or 0) + self.other.cycles - before
        start, self.samples = self.samples, self.samples + len(expected)
        if len(expected):
            self._journal.append(_Run(start, entry, [x.copy() for x in inputs], rate))
            self._unchecked_words += sum(x.size for x in inputs) + 256  # and the arrays' headers
        if not np.array_equal(expected, actual):
            self.mismatches += int(np.any(expected != actual, axis=1).sum())
            self._note(compare_outputs(self._program, entry, expected, actual, start))
        if self._unchecked_words > JOURNAL_WORDS:
            self.state()
        return actual

    def state(self) -> State:
        expected, actual = self._golden.state(), self.other.state()
        if found := compare_states(self._program, expected, actual):
            self.mismatches += 1
            self._note(replace(found, sample=self.samples - 1 if self.samples else None))
        else:
            actual.clips_by_op = dict(expected.clips_by_op)  # the core keeps only the total
        self._agreed, self._journal, self._unchecked_words = expected, [], 0
        return actual

    def close(self) -> None:
        try:
            self._finish()
        finally:
            self.other.close()

    def __exit__(self, *failure: object) -> None:
        if any(failure):  # the backend may be in no state to answer
            self._journal = []
        self.close()

    def _finish(self) -> None:
        if self._journal:
            self.state()

    def _note(self, found: Mismatch | None) -> None:
        if self.first or not found:
            return
        self.first = found
        if self._search and self._journal:
            reached = self.other.state()
            search = _Search(self.other, self._program, self._journal)
            self.first = search.narrow(found, self._agreed)
            self.replay = search.replay
            try:
                reached.check(self._program)
            except ValueError:  # so wrong that it cannot be loaded
                reached = self._golden.state()
            self.other.load(self._program, reached)
