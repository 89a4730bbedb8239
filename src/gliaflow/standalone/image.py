"""A model's program with the host's work around it, so that it takes and gives raw readings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..golden_model.backend import State
from ..golden_model.builder import EntryBuilder
from ..golden_model.formats import ONE, Words
from ..golden_model.integer import GoldenModel
from ..golden_model.program import Entry, Function, Kind, Program, Space, Vector
from .affine import affine_stages

ENTRY = "sample"


@dataclass(frozen=True)
class Channel:
    """One word of a sample or of an answer."""

    name: str
    step: float  # the value of one count, in the model's units


@dataclass(frozen=True)
class Image:
    """What a stand-alone design holds at power-on. Its one entry learns and answers."""

    program: Program
    state: State
    rate: float
    readings: tuple[Channel, ...]
    answers: tuple[Channel, ...]
    delay: int = 0  # an answer is for the sample that came this many before

    def golden_answers(self, readings: Words) -> Words:
        """What the design sends, from power-on, for these rows of counts."""
        golden = GoldenModel()
        golden.load(self.program, self.state)
        return golden.run(ENTRY, [readings], self.rate)


class ImageBuilder(EntryBuilder):
    """Its vectors lie after the model's own, so the model's operations keep their addresses."""

    def __init__(self, program: Program, state: State, rate: float) -> None:
        super().__init__(ENTRY, list(program.matrices), program.memory)
        self._program, self._state, self._rate = program, state, float(rate)
        self._readings: list[Channel] = []
        self._contents: list[tuple[Vector, ArrayLike]] = []

    def take(self, channels: Sequence[Channel]) -> Vector:
        """The next words of each sample, which is one input."""
        self._readings += channels
        return Vector(Space.INPUT_0, len(self._readings) - len(channels), len(channels))

    def lasting(self, words: ArrayLike) -> Vector:
        """A vector that holds these words at power-on."""
        vector = Vector(Space.MEMORY, self.memory, np.size(words))
        self.memory += vector.size
        self._contents.append((vector, words))
        return vector

    def table(self, words: ArrayLike) -> Vector:
        """The same for an operand that never changes. Equal words need no memory."""
        distinct = np.unique(words)
        return (
            Vector(Space.CONSTANT, int(distinct[0])) if len(distinct) == 1 else self.lasting(words)
        )

    def affine(self, x: Vector, before: ArrayLike, gain: ArrayLike, after: ArrayLike) -> Vector:
        """(x − before)·gain + after, all counted in words."""
        out = None
        for b, c in affine_stages(before, gain, after):
            x = out = self.multiply_add(x, self.table(b), self.table(c), out=out, name="scaling")
        return x

    def window(self, newest: Vector, start: ArrayLike) -> Vector:
        """The latest values of `newest`, oldest first. At power-on they are `start`."""
        held = self.lasting(start)
        if held.size > newest.size:
            self.multiply_add(held[newest.size :], out=held[: -newest.size], name="window")
        self.multiply_add(newest, out=held[-newest.size :], name="window")
        return held

    def above(self, x: Vector, limits: ArrayLike) -> Vector:
        """1 where the word x is greater than a limit, and otherwise 0."""
        return self.multiply_add(x, 1, self.table(np.negative(limits)), function=Function.STEP)

    def one_hot(self, number: Vector, classes: int) -> tuple[Vector, Vector]:
        """The class with this number, and whether there is such a class."""
        reached = self.above(number, np.arange(-1, classes))
        one_hot = self.multiply_add(reached[1:], -1, reached[:-1], name="target")
        return one_hot, self.multiply_add(reached[-1], -1, reached[0], name="taught")

    def run(
        self,
        entry: str,
        inputs: Sequence[Vector],
        answer: Callable[[Vector], Vector] | None = None,
        taught: Vector | None = None,
    ) -> None:
        """Emit an entry of the model, on these vectors.

        With `answer`, only the entry's first sent vector is sent, through that function.
        Where `taught` is 0 the weights stay as they are.
        """

        def placed(vector: Vector) -> Vector:
            if vector.space >= Space.MEMORY:
                return vector
            return inputs[vector.space][vector.at : vector.at + vector.size]

        answered = False
        for op in self._program.entry(entry).ops:
            op = replace(op, a=placed(op.a), b=placed(op.b), c=placed(op.c))
            if taught and op.kind == Kind.UPDATE:
                op = replace(op, a=self.multiply_add(op.a, taught, name="taught glia"))
            self.ops.append(replace(op, send=op.send and answer is None))
            if answer and op.send and not answered:
                self.send(answer(op.out))
                answered = True

    def build(self, answers: Sequence[Channel], delay: int = 0) -> Image:
        entry = Entry(ENTRY, (len(self._readings),), tuple(self.ops))
        program = replace(self._program, entries=(entry,), memory=self.memory)
        memory = np.pad(self._state.memory, (0, self.memory - self._program.memory))
        for vector, words in self._contents:
            memory[vector.at : vector.at + vector.size] = np.ravel(words)
        state = State(self._state.weights, memory, self._state.random)
        return Image(program, state, self._rate, tuple(self._readings), tuple(answers), delay)


def signals(names: Sequence[str]) -> list[Channel]:
    """Channels that carry the core's own signals."""
    return [Channel(name, 1 / ONE) for name in names]
