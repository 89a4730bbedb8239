"""The operations of specification.py, made fast: zeros are skipped, and rows go 32 at a time."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from .formats import (
    BITS,
    FRACTION,
    HALF,
    HIGHEST,
    LOWEST,
    ONE,
    SIGMOID_BITS,
    SIGMOID_TABLE,
    Words,
)
from .program import MAX_WIDTH, Function, Kind
from .simd import LANES, load, nonzero, store, total, where, zeros

Integers = NDArray[Any]
Group = Any  # LANES numbers as one value; see simd.py


class Record(NamedTuple):
    """An operation, laid out. Element i of its a is signals[a_at + i·a_step]."""

    kind: int
    function: int
    slope: int
    send: int
    bias: int
    diagonal: int
    dither: int
    a_at: int
    a_step: int
    b_at: int
    b_step: int
    c_at: int
    c_step: int
    out: int
    size: int
    weights_at: int = 0
    rows: int = 0
    columns: int = 0
    list_at: int = 0  # its list of columns, which an earlier operation may have made
    relist: int = 0


FIELDS = len(Record._fields)

# Column j's dither is the random state with j, bit-reversed, XORed into both halves.
_REVERSED = sum(((np.arange(MAX_WIDTH) >> bit) & 1) << (15 - bit) for bit in range(16))
REVERSED = np.asarray(_REVERSED, np.uint16)

LANE_NUMBERS = np.arange(LANES, dtype=np.int32)
# For each byte, which bits are set (then the others, which get overwritten), and how many.
_BITS = (np.arange(256 + LANES // 8)[:, None] >> np.arange(8)) & 1
SET_BITS = np.argsort(-_BITS, kind="stable").astype(np.int8).ravel()
BIT_COUNTS = _BITS.sum(axis=1).astype(np.int8)

inline = njit(inline="always")
u: Any = np.uint64  # an unsigned index spares Numba its test for a negative one


@inline
def xorshift32(state: int) -> int:
    state ^= (state << 13) & 0xFFFFFFFF
    state ^= state >> 17
    return state ^ (state << 5) & 0xFFFFFFFF


@inline
def narrow(exact: Any, nudge: Any, shift: int) -> tuple[Any, Any]:
    """Round and saturate to a signal; also says whether it clipped."""
    rounded = (exact + nudge) >> shift
    value = min(max(rounded, LOWEST), HIGHEST)
    return value, value != rounded


@inline
def element(signals: Words, at: int, step: int, i: int) -> int:
    return signals[u(at + i * step)]


@inline
def elements(signals: Words, at: int, step: int, i: int) -> Group:
    """An operand from element i on. Lanes past its end hold anything."""
    return load(signals, at + i, 32) if step else zeros(32) + signals[u(at)]


@inline
def numbered(first: int) -> Group:
    return load(LANE_NUMBERS, 0, 32) + first


@inline
def complement(y: Group) -> Group:
    """1 − y for a rate, which lies in [0, 1); 0 for anything else."""
    return where(y >> FRACTION == 0, y * -1 + ONE, 0)


@inline
def factors(op: Record, signals: Words, i: int) -> Group:
    """A matrix operation's a."""
    a = elements(signals, op.a_at, op.a_step, i)
    return (a * complement(a) + HALF) >> FRACTION if op.slope else a


@inline
def emit(op: Record, signals: Words, i: int, value: Group, clipped: Group) -> int:
    """Store f(value) as the result from element i on, and return the clips that count."""
    live, at = numbered(i) < op.size, op.out + i
    if op.function == Function.STEP:
        value = (value > 0) * ONE
    store(signals, at, where(live, value, load(signals, at, 16)))
    if op.function == Function.SIGMOID:
        for k in range(at, min(at + LANES, op.out + op.size)):
            signals[u(k)] = SIGMOID_TABLE[u((signals[u(k)] - LOWEST) >> (BITS - SIGMOID_BITS))]
    return total(live * clipped) if op.function == Function.IDENTITY else 0


@inline
def multiply_add(op: Record, signals: Words, nudges: Integers, random: int) -> tuple[int, int]:
    clips = 0
    for i in range(op.size if op.dither else 0):
        random = xorshift32(random)
        nudges[u(i)] = random >> (32 - FRACTION)
    for i in range(0, op.size, LANES):
        a = elements(signals, op.a_at, op.a_step, i)
        b = complement(a) if op.slope else elements(signals, op.b_at, op.b_step, i)
        c = elements(signals, op.c_at, op.c_step, i)
        nudge = load(nudges, i, 32) if op.dither else zeros(32) + HALF
        value, clipped = narrow(a * b + c * ONE, nudge, FRACTION)
        clips += emit(op, signals, i, value, clipped)
    return clips, random


@inline
def list_columns(op: Record, signals: Words, lists: Integers) -> None:
    """List the columns whose input is not zero, then the bias. The list starts with its length."""
    end, whole = op.list_at + 1, op.columns // LANES * LANES * op.c_step
    for j in range(0, whole, LANES):
        live = nonzero(load(signals, op.c_at + j, 16))
        for bit in range(0, LANES, 8):
            byte = (live >> bit) & 255
            store(lists, end, load(SET_BITS, byte * 8, 32) + (j + bit))
            end += BIT_COUNTS[byte]
    for j in range(whole, op.columns):
        lists[u(end)] = j
        end += element(signals, op.c_at, op.c_step, j) != 0
    lists[u(end)] = op.columns
    lists[u(op.list_at)] = end + op.bias - (op.list_at + 1)


@inline
def scale_column(op: Record, signals: Words, j: int, nudge: int) -> tuple[int, bool]:
    """b·c for column j. The bias column's c is 1."""
    c = ONE if j == op.columns else element(signals, op.c_at, op.c_step, j)
    return narrow(c * signals[u(op.b_at)], nudge, FRACTION)


@inline
def weights_at(op: Record, row: int, j: int) -> int:
    """Where column j of the row group that starts at `row` is stored."""
    return op.weights_at + row * (op.columns + 1) + j * LANES


@inline
def finish(op: Record, signals: Words, sums: Integers, fraction: int) -> int:
    """out = f(a · sums)."""
    clips = 0
    for i in range(0, op.size, LANES):
        dendrite, early = narrow(load(sums, i, 64), 1 << (fraction - 1), fraction)
        value, late = narrow(factors(op, signals, i) * dendrite, HALF, FRACTION)
        clips += emit(op, signals, i, value, late | early)
    return clips


@inline
def forward(op: Record, signals: Words, weights: Words, lists: Integers, work: Any) -> int:
    sums, xs, _, _ = work
    clips, count = 0, lists[op.list_at]
    for k in range(count):
        xs[u(k)], clipped = scale_column(op, signals, lists[u(op.list_at + 1 + k)], HALF)
        clips += clipped
    for row in range(0, op.rows, LANES):
        exact_sum = zeros(64)
        for k in range(count):
            j = lists[u(op.list_at + 1 + k)]
            exact_sum += load(weights, weights_at(op, row, j), 64) * xs[u(k)]
        store(sums, row, exact_sum)
    return clips


@inline
def backward(op: Record, signals: Words, weights: Words, work: Any) -> int:
    sums, _, _, glia = work
    clips = 0
    for row in range(0, op.rows, LANES):
        c = where(numbered(row) < op.rows, elements(signals, op.c_at, op.c_step, row), 0)
        g, clipped = narrow(c * signals[u(op.b_at)], HALF, FRACTION)
        store(glia, row, g)
        clips += total(clipped)
    for j in range(op.columns):
        exact_sum = zeros(64)
        for row in range(0, op.rows, LANES):
            exact_sum += load(weights, weights_at(op, row, j), 64) * load(glia, row, 64)
        sums[u(j)] = total(exact_sum)
    return clips


@inline
def update(
    op: Record, signals: Words, weights: Words, lists: Integers, work: Any, random: int, form: Any
) -> int:
    """Both products round at random, so that steps far below one bit still add up."""
    _, steps, nudges, _ = work
    _, shift, highest = form
    clips, count = 0, lists[op.list_at]
    for k in range(count):
        j = lists[u(op.list_at + 1 + k)]
        noise = random ^ (REVERSED[u(j)] * 0x10001)
        steps[u(k)], clipped = scale_column(op, signals, j, noise >> (32 - FRACTION))
        nudges[u(k)] = ((noise & 0xFFFF) << shift) >> 16
        clips += clipped
    for row in range(0, op.rows, LANES):
        glia, saturated = where(numbered(row) < op.rows, factors(op, signals, row), 0), zeros(32)
        for k in range(count):
            j = lists[u(op.list_at + 1 + k)]
            g = where(numbered(row) == j, glia, 0) if op.diagonal else glia
            at = weights_at(op, row, j)
            moved = load(weights, at, 32) + ((g * steps[u(k)] + nudges[u(k)]) >> shift)
            kept = min(max(moved, -highest - 1), highest)
            store(weights, at, kept)
            saturated += kept != moved
        clips += total(saturated)
    return clips


@njit(cache=True, nogil=True, _nrt=False)  # it allocates nothing, so it need count no references
def run(
    ops: Integers,
    inputs: tuple[Words, ...],
    sent: Words,
    signals: Words,
    inputs_at: int,
    weights: Words,
    lists: Integers,
    work: tuple[Integers, ...],
    form: tuple[int, int, int],
    random: int,
    clips: Integers,
) -> int:
    """Run the operations once for each sample, and return the new random state.

    `work` has room for the widest matrix's sums, scaled inputs, nudges and glia.
    `form` is the weight format's fraction, update shift and highest word.
    """
    for sample in range(len(sent)):
        at = inputs_at
        for vectors in inputs:
            for j in range(vectors.shape[1]):
                signals[u(at + j)] = vectors[sample, j]
            at += vectors.shape[1]
        written = 0
        for index in range(len(ops)):
            op = Record(*to_fixed_tuple(ops[index], FIELDS))
            if op.relist:
                list_columns(op, signals, lists)
            if op.kind == Kind.MULTIPLY_ADD:
                clipped, random = multiply_add(op, signals, work[2], random)
            elif op.kind == Kind.UPDATE:
                random = xorshift32(random)
                clipped = update(op, signals, weights, lists, work, random, form)
            else:
                if op.kind == Kind.FORWARD:
                    clipped = forward(op, signals, weights, lists, work)
                else:
                    clipped = backward(op, signals, weights, work)
                clipped += finish(op, signals, work[0], form[0])
            clips[index] += clipped
            if op.send:
                for i in range(op.size):
                    sent[sample, u(written + i)] = signals[u(op.out + i)]
                written += op.size
    return random
