"""The golden model: lays a program out in flat arrays and runs the kernels on it."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import kernels
from .backend import Backend, State, count_samples
from .formats import Words
from .layout import WeightLayout
from .program import MAX_INPUTS, Entry, Kind, Program, Space
from .simd import LANES

_COPIED = "kind", "function", "slope", "send", "bias", "diagonal", "dither"
_NO_INPUT = np.zeros((0, 0), np.int16)


def _aligned(words: Words) -> Words:
    """A copy in which each row group fills one cache line."""
    room = np.empty(len(words) + LANES, np.int16)
    copy = room[-room.ctypes.data // room.itemsize % LANES :][: len(words)]
    copy[:] = words
    return copy


class GoldenModel(Backend):
    def load(self, program: Program, state: State) -> None:
        state.check(program)
        self._program = program
        self._layout = WeightLayout(program.matrices, LANES)
        self._weights = _aligned(self._layout.pack(state.weights))
        # The signals are the vector memory, then one sample's inputs, then the constants.
        spare = max(sum(entry.inputs) + 3 * len(entry.ops) for entry in program.entries)
        self._signals = np.append(state.memory.astype(np.int16), np.zeros(spare + LANES, np.int16))
        room = max([program.memory, *(max(matrix.shape) for matrix in program.matrices)]) + LANES
        self._work = tuple(np.empty(room, kind) for kind in ("i8", "i2", "i4", "i2"))
        self._random, self._clips = state.random, state.clips
        self._clips_by_op = Counter(state.clips_by_op)
        self._laid_out: tuple[str, float] | None = None

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        program, chosen = self._program, self._program.entry(entry)
        sent = np.empty((count_samples(chosen, inputs), chosen.sent), np.int16)
        if self._laid_out != (entry, rate):
            self._ops, self._lists = self._lay_out(chosen, rate)
            self._laid_out = entry, rate
        padded = [*inputs, *[_NO_INPUT] * MAX_INPUTS][:MAX_INPUTS]
        form = program.weight_format
        clips = np.zeros(len(chosen.ops), np.int64)
        self._random = kernels.run(
            self._ops,
            tuple(np.require(x, requirements=["C", "W"]) for x in padded),
            sent,
            self._signals,
            program.memory,
            self._weights,
            self._lists,
            self._work,
            (form.fraction, form.update_shift, form.highest),
            self._random,
            clips,
        )
        for index in np.flatnonzero(clips):
            self._clips += int(clips[index])
            self._clips_by_op[chosen.ops[index].name] += int(clips[index])
        return sent

    def state(self) -> State:
        weights = self._layout.unpack(self._weights)
        memory = self._signals[: self._program.memory].copy()
        return State(weights, memory, self._random, self._clips, dict(self._clips_by_op))

    def _lay_out(self, entry: Entry, rate: float) -> tuple[NDArray[Any], NDArray[np.int32]]:
        """The operations as records, and room for their lists of non-zero columns."""
        *starts, constants = accumulate(entry.inputs, initial=self._program.memory)
        records, lists = [], 0
        listed: dict[tuple[Any, ...], int] = {}
        for op in entry.ops:
            fields = {name: getattr(op, name) for name in _COPIED}
            for name, vector in ("a", op.a), ("b", op.b_at(rate)), ("c", op.c):
                if vector.space == Space.CONSTANT:
                    self._signals[constants] = vector.at
                    at, constants = constants, constants + 1
                else:
                    at = vector.at + (0 if vector.space == Space.MEMORY else starts[vector.space])
                fields |= {f"{name}_at": at, f"{name}_step": vector.size > 1}
            if op.kind != Kind.MULTIPLY_ADD:
                matrix = self._program.matrices[op.matrix]
                fields["weights_at"] = self._layout.bases[op.matrix] * LANES
                fields |= {"rows": matrix.rows, "columns": matrix.columns}
            if op.kind in (Kind.FORWARD, Kind.UPDATE):
                key = op.c, matrix.columns, op.bias
                if key not in listed:
                    listed[key], fields["relist"] = lists, True
                    lists += matrix.columns + 2
                fields["list_at"] = listed[key]
            listed = {key: at for key, at in listed.items() if not key[0].overlaps(op.out)}
            records.append(kernels.Record(out=op.out.at, size=op.out.size, **fields))
        return np.array(records, np.int64), np.zeros(lists + LANES, np.int32)
