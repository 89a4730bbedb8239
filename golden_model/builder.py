"""Writing programs: a rule is a Python function that calls these methods."""

from dataclasses import replace

from gliaflow.errors import InputError

from .formats import ONE, SIGNAL, Format, step_word
from .program import (
    MAX_INPUTS,
    UNIT,
    Entry,
    Function,
    Kind,
    Matrix,
    Op,
    Program,
    Space,
    Start,
    Vector,
)

Operand = Vector | float


def _vector(operand: Operand) -> Vector:
    return operand if isinstance(operand, Vector) else Vector(Space.CONSTANT, round(operand * ONE))


class ProgramBuilder:
    """Declares matrices and lasting vectors, and then entries."""

    def __init__(self, weight_format: Format = SIGNAL) -> None:
        self.weight_format = weight_format
        self.matrices: list[Matrix] = []
        self._entries: list[EntryBuilder] = []
        self._lasting = 0

    def matrix(
        self,
        name: str,
        rows: int,
        columns: int,
        start: Start = "random",
        gain: float = 1.0,
    ) -> Matrix:
        if any(matrix.name == name for matrix in self.matrices):
            raise InputError(f"two matrices are named {name!r}")
        self.matrices.append(Matrix(name, int(rows), int(columns), start, gain))
        return self.matrices[-1]

    def vector(self, size: int) -> Vector:
        """A vector that starts at zero and lasts between samples, such as a trace."""
        if self._entries:
            raise InputError("declare lasting vectors before the first entry")
        self._lasting += int(size)
        return Vector(Space.MEMORY, self._lasting - int(size), int(size))

    def entry(self, name: str) -> "EntryBuilder":
        if any(entry.name == name for entry in self._entries):
            raise InputError(f"two entries are named {name!r}")
        self._entries.append(EntryBuilder(name, self.matrices, self._lasting))
        return self._entries[-1]

    def build(self) -> Program:
        entries = tuple(Entry(e.name, tuple(e.inputs), tuple(e.ops)) for e in self._entries)
        memory = max((entry.memory for entry in self._entries), default=0)
        return Program(tuple(self.matrices), entries, memory, self.weight_format)


class EntryBuilder:
    """Emits one entry's operations. Each returns its result, a new vector unless `out` is given."""

    def __init__(self, name: str, matrices: list[Matrix], memory: int) -> None:
        self.name = name
        self.memory = memory
        self.inputs: list[int] = []
        self.ops: list[Op] = []
        self._matrices = matrices

    def input(self, size: int) -> Vector:
        """The next vector of each sample."""
        if len(self.inputs) == MAX_INPUTS:
            raise InputError(f"an entry takes at most {MAX_INPUTS} inputs; slice a wider one")
        self.inputs.append(int(size))
        return Vector(Space(len(self.inputs) - 1), 0, int(size))

    def multiply_add(
        self,
        a: Operand,
        b: Operand = 1.0,
        c: Operand = 0.0,
        *,
        function: Function = Function.IDENTITY,
        dither: bool = False,
        out: Vector | None = None,
        name: str = "multiply-add",
    ) -> Vector:
        """f(a·b + c). With `dither` it rounds at random, so that small steps add up."""
        a, b, c = _vector(a), _vector(b), _vector(c)
        op = Op(Kind.MULTIPLY_ADD, name, a, b, c, function=function, dither=dither)
        return self._emit(op, max(a.size, b.size, c.size), out)

    def slope(self, y: Vector, *, out: Vector | None = None, name: str = "slope") -> Vector:
        """y(1 − y)."""
        return self._emit(Op(Kind.MULTIPLY_ADD, name, y, slope=True), y.size, out)

    def spike(self, p: Vector, *, out: Vector | None = None, name: str = "spike") -> Vector:
        """1 with probability p, otherwise 0: p times the smallest step, rounded at random."""
        return self.multiply_add(
            p, 1 / ONE, function=Function.STEP, dither=True, out=out, name=name
        )

    def forward(
        self,
        matrix: Matrix,
        x: Operand,
        *,
        gain: float = 1.0,
        function: Function = Function.IDENTITY,
        bias: bool = True,
        out: Vector | None = None,
    ) -> Vector:
        """f(gain · W [x; 1])."""
        # A small gain comes before the sum and a large one after it, so neither clips early.
        before, after = (gain, 1.0) if abs(gain) < 1 else (1.0, gain)
        name = f"{matrix.name} forward"
        op = Op(Kind.FORWARD, name, _vector(after), _vector(before), _vector(x))
        op = replace(op, matrix=self._matrices.index(matrix), function=function, bias=bias)
        return self._emit(op, matrix.rows, out)

    def backward(
        self,
        matrix: Matrix,
        g: Operand,
        *,
        gain: float = 1.0,
        gate: Vector = UNIT,
        slope: bool = False,
        out: Vector | None = None,
    ) -> Vector:
        """gate · Wᵀ(gain · g), without the bias. With `slope`, gate(1 − gate) multiplies."""
        op = Op(Kind.BACKWARD, f"{matrix.name} backward", gate, _vector(gain), _vector(g))
        op = replace(op, matrix=self._matrices.index(matrix), slope=slope)
        return self._emit(op, matrix.columns, out)

    def update(
        self,
        matrix: Matrix,
        g: Operand,
        x: Operand,
        *,
        rate: float = 1.0,
        scheduled: bool = True,
        bias: bool = True,
        diagonal: bool = False,
    ) -> None:
        """W += rate · Δt · g [x; 1]ᵀ. If not `scheduled`, `rate` alone takes the place of Δt."""
        fixed = Vector(Space.CONSTANT, 0 if scheduled else step_word(rate))
        op = Op(Kind.UPDATE, f"{matrix.name} update", _vector(g), fixed, _vector(x))
        op = replace(op, matrix=self._matrices.index(matrix), bias=bias, diagonal=diagonal)
        self.ops.append(replace(op, share=float(rate) if scheduled else 0.0))

    def send(self, vector: Vector) -> None:
        """Give a vector to the host. This is free straight after the operation that made it."""
        if not self.ops or self.ops[-1].out != vector or self.ops[-1].send:
            self.multiply_add(vector, name="send")
        self.ops[-1] = replace(self.ops[-1], send=True)

    def _emit(self, op: Op, size: int, out: Vector | None) -> Vector:
        if out is None:
            out = Vector(Space.MEMORY, self.memory, size)
            self.memory += size
        self.ops.append(replace(op, out=out))
        return out
