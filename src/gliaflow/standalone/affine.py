"""Scaling by any gain, with multiply-adds whose factors lie in [-8, 8)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..golden_model.formats import FRACTION, ONE

Stage = tuple[NDArray[np.int64], NDArray[np.int64]]  # x·b + c, both as words

LEAST_GAIN = 2.0**-FRACTION


def affine_stages(before: ArrayLike, gain: ArrayLike, after: ArrayLike) -> list[Stage]:
    """Multiply-adds that take words x to (x − before)·gain + after, element by element.

    The gain is split into exact powers of two and one factor from ½ to 4, which so keeps
    12 significant bits. Growth comes first and shrinking last, so nothing saturates early.
    """
    before, gain, after = np.broadcast_arrays(*np.atleast_1d(before, gain, after))
    exponent = np.ceil(np.log2(np.where(gain, np.abs(gain), 1))).astype(int)
    doublings, shrink = np.maximum(exponent - 2, 0), np.exp2(np.minimum(exponent, 0))
    factor = gain / np.exp2(doublings) / shrink
    origin, end = np.rint(before), np.rint(after)
    remainder = ((origin - before) * gain + after - end) / shrink

    ones, zeros = np.ones(gain.shape), np.zeros(gain.shape)
    stages = [(ones, -origin)]
    for done in range(0, doublings.max(), 2):
        stages.append((np.exp2(np.clip(doublings - done, 0, 2)), zeros))
    if np.all(shrink == 1):
        stages.append((factor, remainder + end))
    else:
        stages += [(factor, remainder), (shrink, end)]
    words = [(np.rint(b * ONE).astype(np.int64), np.rint(c).astype(np.int64)) for b, c in stages]
    return [(b, c) for b, c in words if np.any(b != ONE) or np.any(c)] or words[:1]
