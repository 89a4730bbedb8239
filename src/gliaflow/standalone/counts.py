"""How a model's numbers become the 16-bit counts that a stand-alone design takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..golden_model.formats import HIGHEST, LOWEST, ONE, Reals
from .affine import LEAST_GAIN
from .image import Channel

_RANGE = -LOWEST / ONE
_FINE = 1 / 16  # of a scaled unit: a count this small loses next to nothing


@dataclass(frozen=True)
class Counts:
    """signal = (count − centre)·gain, in words, for some channels."""

    channels: list[Channel]
    centre: Reals
    gain: Reals

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        centre: ArrayLike,
        gain: ArrayLike,
        whole: ArrayLike | None = None,
        step: float | None = None,
    ) -> Self:
        """Channels that the host scales as (value − centre)·gain. `whole` marks integer data.

        For a window, the scaling is that of several rows, and `names` those of one.

        By default one count is 1 wherever that serves. Elsewhere it is the least power of two at
        which the counts cover all that a signal can hold.
        """
        centre, gain = np.asarray(centre, np.float64), np.asarray(gain, np.float64)
        live = gain != 0
        centre, spread = np.where(live, centre, 0), 1 / np.abs(np.where(live, gain, 1))
        covering = np.exp2(np.ceil(np.log2((np.abs(centre) + _RANGE * spread) / HIGHEST)))
        fine = (spread >= 1 / _FINE) & (covering <= 1)
        integers = np.asarray(whole, bool) & (np.abs(centre) + spread <= HIGHEST + 1)
        steps = np.where(fine | integers | ~live, 1, covering).reshape(-1, len(names)).max(axis=0)
        if step is not None:
            if not 0 < step < np.inf:
                raise InputError(f"--step is {step:g}; it must be above 0")
            steps = np.full(len(names), step)
        channels = [Channel(name, float(own)) for name, own in zip(names, steps, strict=True)]

        steps = np.resize(steps, len(gain))
        for name, own, middle, width in zip(cycle(names), steps, centre, spread * live):
            if abs(middle / own) > HIGHEST:
                fault = f"its mean, {middle:g}, is beyond 16 bits"
            elif width and own > (_RANGE if step or own == 1 else 1 / 4) * width:
                fault = f"that is too coarse for its spread, about {width:g}"
            elif width * LEAST_GAIN > own * ONE:
                fault = f"16 bits cover next to none of its spread, about {width:g}"
            else:
                continue
            advice = "Choose another --step" if step else "Subtract its offset, and train again"
            raise InputError(f"{name} cannot be sent in counts of {own:g}: {fault}. {advice}")
        return cls(channels, centre / steps, gain * steps * ONE)
