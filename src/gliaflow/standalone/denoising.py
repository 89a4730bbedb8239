"""The denoiser's answer on the chip: the sensors' mean, corrected for as long as that helps.

The mean is taken in counts, because a signal's 16 bits would round it and clip it. The correction
is judged as `estimators.trust` judges it, but by a running sum.
"""

import numpy as np

from ..estimators.trust import SLOW
from ..golden_model.formats import ONE
from ..golden_model.program import Function, Vector
from .counts import Counts
from .image import ImageBuilder

SPAN = 256  # the running sum covers about this many samples
GAIN = 2  # with more, loud noise would saturate the sum; with less, a faint benefit is lost


def without_offset(chip: ImageBuilder, scaled: Vector) -> tuple[Vector, Vector]:
    """a, and b less the running mean of b − a: the trusts would take an offset for noise."""
    offset = chip.lasting([0])
    b = chip.multiply_add(offset, -1, scaled[1], name="offset")
    gap = chip.multiply_add(scaled[0], -1, b, name="offset")
    chip.multiply_add(gap, 1 / SLOW, offset, out=offset, name="offset")
    return scaled[0], b


def helpful_correction(chip: ImageBuilder, gap: Vector, taken: Vector) -> Vector:
    """What to take off the mean, or 0 while that does harm.

    `gap` is b − a, and `taken` each sensor's trusted noise. The harm starts at one word, so a
    benefit too small to be summed does not count.
    """
    total = chip.lasting([0])
    correction = chip.multiply_add(taken[0], 1, taken[1], name="correction")
    larger = chip.multiply_add(taken, GAIN, name="harm")
    harm = chip.multiply_add(larger[0], 1, larger[1], name="harm")
    chip.multiply_add(harm, correction, 1 / ONE, out=harm, name="harm")
    lead = chip.multiply_add(larger[1], -1, larger[0], name="harm")
    chip.multiply_add(lead, gap, harm, out=harm, name="harm")
    chip.multiply_add(total, 1 - 1 / SPAN, harm, out=total, name="harm")
    helpful = chip.multiply_add(total, -1, function=Function.STEP, name="helpful")
    return chip.multiply_add(correction, helpful, name="correction")


def corrected_mean(
    chip: ImageBuilder, readings: Vector, counts: Counts, delay: int, correction: Vector
) -> Vector:
    """In sensor a's counts, for the sample that came `delay` before."""
    delayed = chip.window(readings, np.tile(np.rint(counts.centre), delay + 1))
    (centre_a, centre_b), ratio = counts.centre, counts.gain[1] / counts.gain[0]
    origin = 0 if ratio == 1 else centre_b  # taking the centre off could saturate
    b = chip.affine(delayed[1], origin, ratio, centre_a + (origin - centre_b) * ratio)
    twice = chip.multiply_add(delayed[0], -1, b, name="clean")
    in_counts = chip.affine(correction, 0, 2 / counts.gain[0], 0)
    chip.multiply_add(in_counts, -1, twice, out=twice, name="clean")
    return chip.multiply_add(twice, 0.5, delayed[0], name="clean")
