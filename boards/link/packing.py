"""The core's words in few bytes, exactly. `hdl.link.unpacker` undoes it."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ...hdl.assembler import Stream
from ...hdl.link.protocol import RUN_BITS, Packing

_ZEROS = int(Packing.ZEROS)
_BYTES = (0, 1, 1, 2)  # for each word, by packing
_LOST = (0xFFFF, 0xF00F, 0x00FF, 0)  # the bits that each packing cannot carry
_SHIFT = (0, 4, 8, 0)
_NEVER = 4  # dearer than starting a run of any packing that fits


def pack(words: Stream) -> bytes:
    """At most one byte in 128 more than the words themselves, and one byte besides."""
    words = np.ascontiguousarray(words, np.uint16)
    return _write(words, _choose(words)).tobytes()


@njit(cache=True, nogil=True)
def _choose(words: Stream) -> NDArray[np.uint8]:
    """Each word's packing on the cheapest path, where a new run costs one byte (Viterbi)."""
    steps = np.empty(len(words), np.uint8)  # the packings that tie for the cheapest so far
    cheapest = 0
    for i, word in enumerate(words):
        least, ties = _NEVER, 0
        for packing in range(4):
            if not word & _LOST[packing]:
                cost = _BYTES[packing] + 1 - (cheapest >> packing & 1)
                if cost < least:
                    least, ties = cost, 0
                if cost == least:
                    ties |= 1 << packing
        steps[i] = cheapest = ties
    packing = _ZEROS
    for i in range(len(words) - 1, -1, -1):
        if not steps[i] >> packing & 1:  # a run that is not among the cheapest starts anew
            packing = _ZEROS
            while not steps[i] >> packing & 1:
                packing += 1
        steps[i] = packing
    return steps


@njit(cache=True, nogil=True)
def _write(words: Stream, packings: NDArray[np.uint8]) -> NDArray[np.uint8]:
    packed = np.empty(3 * len(words), np.uint8)
    at = run = length = 0
    for i, word in enumerate(words):
        packing = packings[i]
        if i == 0 or packing != packings[i - 1] or length == 1 << RUN_BITS:
            run, at, length = at, at + 1, 0
        packed[run] = packing << RUN_BITS | length
        length += 1
        for byte in range(_BYTES[packing]):
            packed[at] = word >> (_SHIFT[packing] + 8 * byte) & 0xFF
            at += 1
    return packed[:at]
