"""The specification: what each operation does to the bits, in plain NumPy.

Signals are words with FRACTION fraction bits, and every product and sum is exact until `narrow`.
The fast golden model, in kernels.py, is held equal to this, and the core to that.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from .backend import Backend, State, count_samples
from .formats import BITS, FRACTION, HALF, HIGHEST, LOWEST, ONE, SIGMOID_BITS, SIGMOID_TABLE, Words
from .program import Function, Kind, Op, Program, Space, Vector


def narrow(exact: Any, shift: int = FRACTION, nudge: Any = None) -> tuple[Any, Any]:
    """Round, to nearest or by a random `nudge`, and saturate. Also says which values clipped."""
    rounded = (exact + (1 << (shift - 1) if nudge is None else nudge)) >> shift
    return np.clip(rounded, LOWEST, HIGHEST), (rounded < LOWEST) | (rounded > HIGHEST)


def complement(y: Any) -> Any:
    return np.where((y >= 0) & (y < ONE), ONE - y, 0)


def next_random(state: State) -> int:
    """Marsaglia's xorshift32."""
    state.random ^= state.random << 13 & 0xFFFFFFFF
    state.random ^= state.random >> 17
    state.random ^= state.random << 5 & 0xFFFFFFFF
    return state.random


class Specification(Backend):
    def load(self, program: Program, state: State) -> None:
        self._program, self._state = program, deepcopy(state)

    def state(self) -> State:
        return deepcopy(self._state)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        chosen, sent = self._program.entry(entry), list[int]()
        count = count_samples(chosen, inputs)
        for sample in range(count):
            self._spaces = {Space(k): x[sample] for k, x in enumerate(inputs)}
            self._spaces[Space.MEMORY] = self._state.memory
            for op in chosen.ops:
                if op.kind == Kind.UPDATE:
                    self._update(op, op.b_at(rate).at)
                    continue
                compute = self._multiply_add if op.kind == Kind.MULTIPLY_ADD else self._product
                result = self._activate(op, *compute(op))
                self._state.memory[op.out.at : op.out.at + op.out.size] = result
                sent += result.tolist() * op.send
        return np.array(sent, np.int16).reshape(count, chosen.sent)

    def _multiply_add(self, op: Op) -> tuple[Any, Any]:
        """a·b + c."""
        a, b, c = (self._read(vector, op.out.size) for vector in (op.a, op.b, op.c))
        nudge = [next_random(self._state) >> (32 - FRACTION) for _ in a] if op.dither else HALF
        return narrow(a * (complement(a) if op.slope else b) + c * ONE, nudge=nudge)

    def _product(self, op: Op) -> tuple[Any, Any]:
        """Forward, a · W (b·[c; 1]), or backward, a · Wᵀ(b·c)."""
        w = self._state.weights[op.matrix]
        if op.kind == Kind.FORWARD:
            c = self._read_with_bias(op)
        else:
            w, c = w[:, :-1].T, self._read(op.c, len(w))
        x, clipped = narrow(op.b.at * c)
        self._count(op, clipped)
        sums, early = narrow(w @ x, self._program.weight_format.fraction)
        result, late = narrow(self._factor(op, len(w)) * sums)
        return result, early | late

    def _update(self, op: Op, step: int) -> None:
        """W += a (step·[c; 1])ᵀ. Both products round at random, each by half of the noise."""
        w, form = self._state.weights[op.matrix], self._program.weight_format
        reversed_columns = np.array([int(f"{j:016b}"[::-1], 2) for j in range(w.shape[1])])
        high, low = (half ^ reversed_columns for half in divmod(next_random(self._state), 1 << 16))
        x, clipped = narrow(step * self._read_with_bias(op), nudge=high >> (16 - FRACTION))
        self._count(op, clipped)
        change = np.outer(self._factor(op, len(w)), x) + (low << form.update_shift >> 16)
        changed = np.eye(len(w), len(x), dtype=int) if op.diagonal else 1
        moved = w + (change >> form.update_shift) * changed
        w[:] = np.clip(moved, form.lowest, form.highest)
        self._count(op, w != moved)

    def _activate(self, op: Op, values: Any, clipped: Any) -> Any:
        """f(values). A clip does no harm on the way into a sigmoid or a step, so is not counted."""
        if op.function == Function.SIGMOID:
            return SIGMOID_TABLE[(values - LOWEST) >> (BITS - SIGMOID_BITS)]
        if op.function == Function.STEP:
            return ONE * (values > 0)
        self._count(op, clipped)
        return values

    def _read(self, vector: Vector, size: int) -> Any:
        if vector.space == Space.CONSTANT:
            return np.full(size, vector.at, np.int64)
        words = self._spaces[vector.space][vector.at : vector.at + vector.size]
        return np.broadcast_to(words, size).astype(np.int64)

    def _read_with_bias(self, op: Op) -> Any:
        return np.append(self._read(op.c, self._program.matrices[op.matrix].columns), ONE * op.bias)

    def _factor(self, op: Op, size: int) -> Any:
        """A matrix operation's a or, with `slope`, a(1 − a)."""
        a = self._read(op.a, size)
        return narrow(a * complement(a))[0] if op.slope else a

    def _count(self, op: Op, clipped: Any) -> None:
        if count := int(np.sum(clipped)):
            self._state.clips += count
            self._state.clips_by_op[op.name] = self._state.clips_by_op.get(op.name, 0) + count
