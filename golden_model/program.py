"""Programs: the plain data that the integer model and the core both run."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from gliaflow.errors import InputError

from .formats import HIGHEST, LOWEST, ONE, SIGNAL, STEP_FRACTION, Format, step_word
from .listing import bracketed, printable, product, table

MAX_INPUTS = 3
MAX_WIDTH = 1 << 16  # the dither tells this many columns apart
MAX_WEIGHTS = 1 << 28
MAX_MEMORY = 1 << 22

Start = Literal["random", "identity", "zero", "ones"]  # a row of ones sums a vector


class Kind(IntEnum):
    MULTIPLY_ADD = 0  # out = f(a·b + c), element by element
    FORWARD = 1  # out = f(a · W (b·c))
    BACKWARD = 2  # out = f(a · Wᵀ(b·c))
    UPDATE = 3  # W += a (b·c)ᵀ, which is g (Δt·x)ᵀ


class Function(IntEnum):
    IDENTITY = 0
    SIGMOID = 1
    STEP = 2  # 1 above zero, otherwise 0


class Space(IntEnum):
    INPUT_0 = 0
    INPUT_1 = 1
    INPUT_2 = 2
    MEMORY = 3
    CONSTANT = 4


@dataclass(frozen=True)
class Vector:
    """A run of signals. One of size 1 stands for every element; a constant's `at` is its word."""

    space: Space
    at: int
    size: int = 1

    def __getitem__(self, index: int | slice) -> "Vector":
        picked = range(self.size)[index]
        if isinstance(picked, int):
            picked = range(picked, picked + 1)
        if picked.step != 1:
            raise InputError("a slice of a vector cannot have a step")
        return Vector(self.space, self.at + picked.start, len(picked))

    def overlaps(self, other: "Vector") -> bool:
        ends = min(self.at + self.size, other.at + other.size)
        return self.space == other.space and max(self.at, other.at) < ends

    def __str__(self) -> str:
        if self.space == Space.CONSTANT:
            return f"{self.at / ONE:.5g}"
        name = "m" if self.space == Space.MEMORY else f"x{self.space:d}"
        return (
            f"{name}[{self.at}]" if self.size == 1 else f"{name}[{self.at}:{self.at + self.size}]"
        )


ZERO = Vector(Space.CONSTANT, 0)
UNIT = Vector(Space.CONSTANT, ONE)
NOWHERE = Vector(Space.MEMORY, 0, 0)


@dataclass(frozen=True)
class Matrix:
    """Weights of shape (rows, columns + 1): the last column is the bias."""

    name: str
    rows: int
    columns: int
    start: Start = "random"
    gain: float = 1.0  # multiplies the starting weights

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns + 1


@dataclass(frozen=True)
class Op:
    """One operation; `Kind` says what a, b and c are. In a matrix operation b is a constant."""

    kind: Kind
    name: str
    a: Vector = UNIT
    b: Vector = UNIT
    c: Vector = ZERO
    out: Vector = NOWHERE
    matrix: int = 0
    function: Function = Function.IDENTITY
    slope: bool = False  # a(1 − a) takes the place of a, or of a·b; it is 0 outside [0, 1)
    send: bool = False  # `out` also goes to the host
    bias: bool = True  # the bias column sees 1, not 0
    diagonal: bool = False  # an update changes only W[i, i]
    dither: bool = False  # a multiply-add rounds at random, not to nearest
    share: float = 0.0  # if not 0, an update's b is this multiple of the run's Δt

    def b_at(self, rate: float) -> Vector:
        return Vector(Space.CONSTANT, step_word(rate * self.share)) if self.share else self.b

    def __str__(self) -> str:
        a, b, c, w = str(self.a), str(self.b), str(self.c), f"W{self.matrix}"
        a = f"slope({a})" if self.slope else a
        with_bias = f"[{c}, {self.bias:d}]"
        match self.kind:
            case Kind.UPDATE:
                fixed = f"{self.b.at / 2**STEP_FRACTION:.5g}"
                step = product(f"{self.share:.3g}", "dt") if self.share else fixed
                change = f"outer({a}, {product(step, with_bias)})"
                return f"{w} += diagonal({change})" if self.diagonal else f"{w} += {change}"
            case Kind.MULTIPLY_ADD:
                value = (a if self.slope else product(a, b)) + (f" + {c}" if self.c != ZERO else "")
                value = f"dither({value})" if self.dither else value
            case Kind.FORWARD:
                value = product(a, f"{w} @ {bracketed(product(b, with_bias))}")
            case Kind.BACKWARD:
                value = product(a, f"{w}.T @ {bracketed(product(b, c))}")
        if self.function != Function.IDENTITY:
            value = f"{self.function.name.lower()}({value})"
        return f"{self.out} = {value}" + ", sent" * self.send


@dataclass(frozen=True)
class Entry:
    """What runs once for each sample, such as "learn" or "answer"."""

    name: str
    inputs: tuple[int, ...]  # the widths of a sample's vectors
    ops: tuple[Op, ...]

    @property
    def sent(self) -> int:
        """How many words answer one sample."""
        return sum(op.out.size for op in self.ops if op.send)

    @property
    def signature(self) -> str:
        inputs = (
            f"x{index}[{width}]" + " sparse" * self.is_sparse(index)
            for index, width in enumerate(self.inputs)
        )
        return f"{printable(self.name)}({', '.join(inputs)}) sends {self.sent}"

    def is_sparse(self, index: int) -> bool:
        """Whether an input only ever feeds whole matrices, so that its zeros can be dropped."""
        whole = Vector(Space(index), 0, self.inputs[index])
        return whole.size > 1 and all(
            index not in (op.a.space, op.b.space)
            and (op.c.space != index or (op.c == whole and op.kind in (Kind.FORWARD, Kind.UPDATE)))
            for op in self.ops
        )


@dataclass(frozen=True)
class Program:
    matrices: tuple[Matrix, ...]
    entries: tuple[Entry, ...]
    memory: int  # words of vector memory, which lasts from one sample to the next
    weight_format: Format = SIGNAL

    def __post_init__(self) -> None:
        """Programs also come from files, and the kernels check no bounds: check them all here."""
        for matrix in self.matrices:
            if not (1 <= matrix.rows <= MAX_WIDTH and 0 <= matrix.columns < MAX_WIDTH):
                raise InputError(
                    f"{matrix.name} has {matrix.rows} neurons of {matrix.columns} inputs; "
                    f"a layer takes 1 to {MAX_WIDTH} neurons and up to {MAX_WIDTH - 1} inputs"
                )
        if self.weight_count > MAX_WEIGHTS:
            raise InputError(f"{self.weight_count:,} weights are over the limit, {MAX_WEIGHTS:,}")
        if not 0 <= self.memory <= MAX_MEMORY:
            raise InputError(f"{self.memory:,} words of vectors are over the limit, {MAX_MEMORY:,}")
        for entry in self.entries:
            if not entry.ops or len(entry.inputs) > MAX_INPUTS or min(entry.inputs, default=1) < 1:
                raise InputError(
                    f"entry {entry.name!r} needs an operation, "
                    f"and takes at most {MAX_INPUTS} inputs, none of them empty"
                )
            for op in entry.ops:
                if fault := self._fault(entry, op):
                    raise InputError(f"operation {op.name!r} of entry {entry.name!r}: {fault}")

    def __str__(self) -> str:
        """The instructions, numbered as in the core. docs/core.md explains the notation."""
        parts, first = [self.declarations()], 0
        for entry in self.entries:
            rows = ((number, op.name, op) for number, op in enumerate(entry.ops, first))
            parts.append(f"{entry.signature}\n{table(rows, '><<')}")
            first += len(entry.ops)
        return "\n\n".join(parts)

    def declarations(self) -> str:
        rows = [
            (f"W{index}", f"{matrix.rows} x ({matrix.columns} + 1)", matrix.name)
            for index, matrix in enumerate(self.matrices)
        ]
        heading = f"{self.weight_count:,} weights of {self.weight_format.bits} bits"
        return f"{heading}\n{table([*rows, ('m', self.memory, 'vector memory')], '<<<')}"

    @property
    def weight_count(self) -> int:
        return sum(matrix.rows * (matrix.columns + 1) for matrix in self.matrices)

    def entry(self, name: str) -> Entry:
        for entry in self.entries:
            if entry.name == name:
                return entry
        raise InputError(f"the program has no entry named {name!r}")

    def _fault(self, entry: Entry, op: Op) -> str | None:
        sizes = dict(enumerate(entry.inputs)) | {Space.MEMORY: self.memory}
        for vector in op.a, op.b, op.c, op.out:
            if vector.space == Space.CONSTANT:
                if not LOWEST <= vector.at <= HIGHEST or vector.size != 1:
                    return "a constant must be one number in [-8, 8)"
            elif not 0 <= vector.at <= vector.at + vector.size <= sizes.get(vector.space, -1):
                return "a vector lies outside the memory and the inputs"

        results = along_a = along_c = op.out.size
        if op.kind != Kind.MULTIPLY_ADD:
            if not 0 <= op.matrix < len(self.matrices) or op.b.space != Space.CONSTANT:
                return "it needs one of the program's matrices, and a constant gain"
            along_a, along_c = self.matrices[op.matrix].rows, self.matrices[op.matrix].columns
            if op.kind == Kind.BACKWARD:
                along_a, along_c = along_c, along_a
            results = 0 if op.kind == Kind.UPDATE else along_a
        if op.out.space != Space.MEMORY or op.out.size != results or along_a == 0:
            return f"its result must be {results or 'some'} words of memory, not {op.out.size}"
        for vector, size in (op.a, along_a), (op.b, along_a), (op.c, along_c):
            if vector.size not in (1, size):
                return f"it got a vector of {vector.size} where it needs {size}"
            # The core reads ahead of its writes, so a result may only trail what it is made from.
            trails = op.kind == Kind.MULTIPLY_ADD and vector.size == size and vector.at >= op.out.at
            if vector.overlaps(op.out) and not trails:
                return "its result would overwrite an operand that is still to be read"

        if op.kind == Kind.UPDATE and op.send:
            return "an update has no result to send"
        if op.kind != Kind.UPDATE and (op.diagonal or op.share):
            return "only an update has a diagonal or a learning rate"
        if op.kind != Kind.MULTIPLY_ADD and op.dither:
            return "only a multiply-add can round at random"
        return None
