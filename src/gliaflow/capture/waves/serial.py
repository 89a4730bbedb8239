"""The bytes on a UART's pin: 8 bits, no parity and a stop bit, at whatever rate it shows."""

import numpy as np
from numpy.typing import NDArray

from .waveform import Steps, Wave, Waveform

_FRAME = 10  # bits


def serial_bytes(waveform: Waveform, wave: Wave) -> tuple[NDArray[np.int32], Steps] | None:
    """The bytes and the step at which each starts; or None if the pin is no UART's."""
    falls, times = wave.edges(0), waveform.times(wave.steps)
    if len(falls) < 2:
        return None
    bit = _bit_time(np.diff(times)[1:])
    fell = waveform.times(falls)
    following = np.searchsorted(fell, fell + (_FRAME - 0.5) * bit).tolist()
    starts, at = [], 0
    while at < len(falls):
        starts.append(at)
        at = max(following[at], at + 1)
    middles = fell[starts, None] + (np.arange(_FRAME) + 0.5) * bit
    bits = wave.levels[np.searchsorted(times, middles, "right") - 1]
    framed = (bits[:, 0] == 0) & (bits[:, -1] == 1) & (bits >= 0).all(axis=1)
    if framed.mean() < 0.95:
        return None
    values = bits[framed, 1:-1] @ (1 << np.arange(8))
    return values.astype(np.int32), falls[starts][framed]


def _bit_time(pulses: NDArray[np.float64]) -> float:
    """The shortest pulses are one bit long, but for a glitch or two. The longer ones refine it."""
    shortest = np.quantile(pulses, 0.02, method="lower")
    bit = pulses[(shortest <= pulses) & (pulses < 1.6 * shortest)].mean()
    counts = np.rint(pulses / bit)
    whole = (counts >= 1) & (counts <= 4)
    return float(pulses[whole].sum() / counts[whole].sum())
