"""Random programs. Operations are drawn freely, and `Program` itself says which are legal."""

from dataclasses import replace

from numpy.random import Generator

from gliaflow.errors import InputError

from ...golden_model.program import (
    MAX_INPUTS,
    NOWHERE,
    Entry,
    Function,
    Kind,
    Matrix,
    Op,
    Program,
    Space,
    Vector,
)
from ...hdl.config import CoreConfig
from .values import chance, pick, words


def random_program(rng: Generator, config: CoreConfig, full: bool = False) -> Program:
    """A program that fits the core. A `full` one fills each of its memories to the last word."""
    matrices = _matrices(rng, config, full)
    longest = max((max(matrix.shape) for matrix in matrices), default=8)
    memory = config.memory if full or chance(rng, 0.2) else int(longest * rng.uniform(1, 4))
    memory = min(memory, config.memory)
    program = Program(matrices, (), memory, config.weight_format)

    room = config.instructions - 1
    count = room if full else int(rng.integers(1, min(room, 14) + 1))
    ends = sorted({*rng.integers(1, count + 1, rng.integers(3)).tolist(), count})
    entries: list[Entry] = []
    for start, end in zip([0, *ends], ends, strict=False):
        entry = Entry(f"entry {len(entries)}", _inputs(rng, config, matrices, full), ())
        while len(entry.ops) < end - start:
            longer = replace(entry, ops=(*entry.ops, _Drawer(rng, config, program, entry).op()))
            if _is_legal(config, program, longer):
                entry = longer
        entries.append(entry)
    return replace(program, entries=tuple(entries))


def _is_legal(config: CoreConfig, program: Program, entry: Entry) -> bool:
    try:
        last = replace(entry, ops=entry.ops[-1:])
        return not config.shortage(replace(program, entries=(last,)))
    except InputError:
        return False


def _size(rng: Generator, config: CoreConfig, most: int) -> int:
    """Mostly small, and often at or beside a multiple of the lanes."""
    lanes = config.lanes
    sizes = [1, 2, 3, lanes - 1, lanes, lanes + 1, 2 * lanes, *rng.integers(1, 2 * lanes + 12, 6)]
    return max(1, min(int(pick(rng, [*sizes, rng.integers(most + 1), most])), most))


def _matrices(rng: Generator, config: CoreConfig, full: bool) -> tuple[Matrix, ...]:
    matrices: list[Matrix] = []
    room, wanted = config.lane_words, pick(rng, (0, 1, 1, 1, 1, 2, 2, 2, 3, 4))
    while room and (full or len(matrices) < wanted):
        columns = 0 if chance(rng, 0.06) else _size(rng, config, config.max_columns)
        columns = min(columns, room - 1)
        # Only a matrix that is never updated or transposed may be taller than max_rows.
        tallest = config.memory if chance(rng, 0.1) else config.max_rows
        tallest = min(tallest, room // (columns + 1) * config.lanes)
        rows = tallest if full and chance(rng, 0.5) else _size(rng, config, tallest)
        matrices.append(Matrix(f"matrix {len(matrices)}", rows, columns))
        room -= config.depth(matrices[-1])
    return tuple(matrices)


def _inputs(
    rng: Generator, config: CoreConfig, matrices: tuple[Matrix, ...], full: bool
) -> tuple[int, ...]:
    widths: list[int] = []
    for _ in range(pick(rng, (0, 1, 1, 1, 2, 2, 2, 3, 3))):
        if room := config.input_words - sum(widths):
            fitting = [n for m in matrices for n in (m.columns, m.columns, m.rows) if n]
            widths.append(min(pick(rng, [*fitting, _size(rng, config, room)]), room))
    if full and (room := config.input_words - sum(widths)):
        widths.insert(0, room + (widths.pop() if len(widths) == MAX_INPUTS else 0))
    return tuple(widths)


class _Drawer:
    """Draws an entry's next operation, which often reads what the last ones wrote."""

    def __init__(self, rng: Generator, config: CoreConfig, program: Program, entry: Entry) -> None:
        self._rng, self._config, self._program = rng, config, program
        self._memory = Vector(Space.MEMORY, 0, program.memory)
        self._inputs = [Vector(Space(index), 0, size) for index, size in enumerate(entry.inputs)]
        self._recent = [op.out for op in entry.ops[-2:] if op.out.size]
        self._name = f"{len(entry.ops)} of {entry.name}"
        self._kind = pick(rng, list(Kind)) if program.matrices else Kind.MULTIPLY_ADD

    def op(self) -> Op:
        rng, kind = self._rng, self._kind
        op = Op(
            kind,
            f"{kind.name.lower().replace('_', '-')} {self._name}",
            function=pick(rng, [Function.IDENTITY] * 3 + list(Function)),
            slope=chance(rng, 0.2),
            send=kind != Kind.UPDATE and chance(rng, 0.6),
            bias=chance(rng, 0.7),
        )
        return self._multiply_add(op) if kind == Kind.MULTIPLY_ADD else self._matrix_op(op)

    def _multiply_add(self, op: Op) -> Op:
        rng = self._rng
        sizes = [vector.size for vector in self._inputs + self._recent]
        size = pick(rng, [*sizes, _size(rng, self._config, self._memory.size)])
        a, b, c = (self._operand(size) for _ in range(3))
        out = self._slice(self._memory, size)
        if (source := pick(rng, (a, b, c))).space == Space.MEMORY and chance(rng, 0.5):
            out = replace(out, at=max(0, source.at - pick(rng, (0, 0, 1, 2, 5))))
        return replace(op, a=a, b=b, c=c, out=out, dither=chance(rng, 0.35))

    def _matrix_op(self, op: Op) -> Op:
        rng = self._rng
        index = int(rng.integers(len(self._program.matrices)))
        along_a, along_c = self._program.matrices[index].rows, self._program.matrices[index].columns
        if op.kind == Kind.BACKWARD:
            along_a, along_c = along_c, along_a
        whole = [vector for vector in self._inputs if vector.size == along_c]
        c = pick(rng, whole) if whole and chance(rng, 0.6) else self._operand(along_c)
        op = replace(op, matrix=index, a=self._operand(along_a), b=self._constant(), c=c)
        if op.kind != Kind.UPDATE:
            return replace(op, out=self._slice(self._memory, along_a))
        share = pick(rng, (0.0, 0.0, 1.0, rng.uniform(-1.9, 1.9)))
        return replace(op, out=NOWHERE, diagonal=chance(rng, 0.2), share=share)

    def _operand(self, size: int) -> Vector:
        rng = self._rng
        if chance(rng, 0.15):
            return self._constant()
        size = 1 if chance(rng, 0.15) else size
        if self._recent and chance(rng, 0.4):
            # Begin or end on a word that may still be on its way to the memory.
            word = self._slice(pick(rng, self._recent), 1).at - pick(rng, (0, size - 1))
            return Vector(Space.MEMORY, max(0, min(word, self._memory.size - size)), size)
        sources = [vector for vector in self._inputs + self._recent if vector.size >= size]
        return self._slice(pick(rng, [*sources, self._memory]), size)

    def _constant(self) -> Vector:
        return Vector(Space.CONSTANT, int(words(self._rng, ())))

    def _slice(self, vector: Vector, size: int) -> Vector:
        spare = max(vector.size - size, 0)
        offset = pick(self._rng, (0, spare, *self._rng.integers(spare + 1, size=3).tolist()))
        return Vector(vector.space, vector.at + offset, size)
