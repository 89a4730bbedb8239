"""The one interface of everything that runs a program: models, simulators and boards."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gliaflow.errors import InputError

from .formats import Words
from .program import Entry, Matrix, Program


@dataclass
class State:
    """All that a backend remembers. Only the float reference's weights are real numbers."""

    weights: list[NDArray[Any]]
    memory: NDArray[Any]
    random: int  # the xorshift32 state, never 0
    clips: int = 0  # weights, glia and linear outputs that saturated
    clips_by_op: dict[str, int] = field(default_factory=dict)  # the core keeps only the total

    @classmethod
    def start(cls, program: Program, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        weights = [program.weight_format.quantise(_start(m, rng)) for m in program.matrices]
        return cls(weights, np.zeros(program.memory, np.int16), int(rng.integers(1, 1 << 32)))

    def check(self, program: Program) -> None:
        """Refuse a state that the program's memories cannot hold exactly."""
        shapes = [matrix.shape for matrix in program.matrices]
        if [w.shape for w in self.weights] != shapes or self.memory.shape != (program.memory,):
            raise InputError(f"the state does not have the program's shapes, {shapes}")
        form = program.weight_format
        for w in self.weights:
            if w.dtype.kind != "i" or w.min() < form.lowest or w.max() > form.highest:
                raise InputError(f"the weights are not {form.bits}-bit integers")
        if not 0 < self.random < 1 << 32:
            raise InputError("the random state must be a 32-bit number other than 0")


def _start(matrix: Matrix, rng: np.random.Generator) -> NDArray[np.float64]:
    weights = np.zeros(matrix.shape)
    if matrix.start == "random":
        bound = np.sqrt(6 / (matrix.rows + matrix.columns))
        weights[:, :-1] = rng.uniform(-bound, bound, (matrix.rows, matrix.columns))
    elif matrix.start == "identity":
        np.fill_diagonal(weights[:, :-1], 1)
    elif matrix.start == "ones":
        weights[:, :-1] = 1
    return matrix.gain * weights


class Backend(ABC):
    cycles: int | None = None  # clock cycles spent on samples, where they can be counted

    @abstractmethod
    def load(self, program: Program, state: State) -> None:
        """Take a program and a copy of its state."""

    @abstractmethod
    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> NDArray[Any]:
        """Run an entry once for each row of the inputs, with Δt = `rate`.

        Returns one row of sent words for each sample. The float reference returns them in the
        same units, 4096 to 1, but unrounded.
        """

    @abstractmethod
    def state(self) -> State:
        """Read a copy of the state back."""

    def close(self) -> None:  # noqa: B027 (most backends hold nothing to release)
        """Release a simulator or a port."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def count_samples(entry: Entry, inputs: Sequence[Words]) -> int:
    """How many samples the inputs hold. An entry with no inputs takes one array of width 0."""
    count = len(inputs[0]) if len(inputs) else 0
    wanted = [(count, width) for width in entry.inputs or (0,)]
    if [x.shape for x in inputs] != wanted or any(x.dtype != np.int16 for x in inputs):
        got = ", ".join(f"{x.dtype}{list(x.shape)}" for x in inputs)
        raise InputError(f"entry {entry.name!r} takes int16 arrays of shapes {wanted}, not {got}")
    return count
