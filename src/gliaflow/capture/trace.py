"""What a backend was asked to do, kept so that the golden model can do it again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..golden_model.backend import State
from ..golden_model.formats import Words
from ..golden_model.integer import GoldenModel
from ..golden_model.program import Entry, Program


@dataclass(frozen=True)
class Load:
    program: Program
    state: State


@dataclass(frozen=True)
class Run:
    entry: str
    inputs: Sequence[Words]
    rate: float = 0.0

    def __len__(self) -> int:
        return len(self.inputs[0])

    def __getitem__(self, rows: slice) -> "Run":
        return replace(self, inputs=[x[rows] for x in self.inputs])


@dataclass(frozen=True)
class ReadBack:
    """The host read the state."""


Step = Load | Run | ReadBack


class Listener(GoldenModel):
    """The golden model, which adds what it is asked to `steps`."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps

    def load(self, program: Program, state: State) -> None:
        self.steps.append(Load(program, state))
        super().load(program, state)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        self.steps.append(Run(entry, [x.copy() for x in inputs], rate))
        return super().run(entry, inputs, rate)


@dataclass(frozen=True)
class Trace:
    """Steps that begin with a load. Its samples are numbered from 0, across all of its runs."""

    steps: Sequence[Step]

    def entries(self) -> Iterator[tuple[Entry, int]]:
        """The entry of each run, and its number of samples."""
        for step in self.steps:
            if isinstance(step, Load):
                program = step.program
            elif isinstance(step, Run):
                yield program.entry(step.entry), len(step)

    def entry_of(self, sample: int) -> Entry:
        return list(self.samples(0, sample + 1).entries())[-1][0]

    def samples(self, start: int, stop: int | None = None) -> "Trace":
        """The trace of a core that was given only these samples."""
        kept: list[Step] = []
        seen = 0
        for step in self.steps:
            if stop is not None and seen >= stop and kept:
                break
            if not isinstance(step, Run):
                kept.append(step)
                continue
            if len(part := step[max(start - seen, 0) : None if stop is None else stop - seen]):
                kept.append(part)
            seen += len(step)
        return Trace(kept)

    def resumed(self, sample: int) -> "Trace":
        """The rest of the trace, from the state that the samples before this one leave."""
        done = self.samples(0, sample).steps
        loads = [step for step in done if isinstance(step, Load)]
        _, states = Trace([*done, ReadBack()]).replay()
        skipped = sum(not isinstance(step, Run) for step in done)
        return Trace([Load(loads[-1].program, states[-1]), *self.samples(sample).steps[skipped:]])

    def replay(self) -> tuple[Words, list[State]]:
        """Every word that the golden model sends, and the state at each read-back."""
        golden, sent, states = GoldenModel(), [np.empty(0, np.int16)], []
        for step in self.steps:
            if isinstance(step, Load):
                golden.load(step.program, step.state)
            elif isinstance(step, Run):
                sent.append(golden.run(step.entry, step.inputs, step.rate).ravel())
            else:
                states.append(golden.state())
        return np.concatenate(sent), states
