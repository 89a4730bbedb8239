"""Samples of one sound at different bit depths."""

from typing import Any

import numpy as np


def rescaled(samples: Any, old: str, new: str) -> Any:
    """Samples in the counts of one NumPy type, in those of another. They are not rounded."""
    if old == new:
        return samples
    (old_zero, old_peak), (new_zero, new_peak) = _span(old), _span(new)
    return (samples.astype(np.float64) - old_zero) * (new_peak / old_peak) + new_zero


def _span(sample_type: str) -> tuple[float, float]:
    """Silence, and full scale above it. Only 8-bit WAV files are unsigned."""
    kind = np.dtype(sample_type)
    peak = 1.0 if kind.kind == "f" else 2.0 ** (8 * kind.itemsize - 1)
    return peak * (kind.kind == "u"), peak
