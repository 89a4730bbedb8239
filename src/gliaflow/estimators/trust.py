"""How much a denoiser's correction to the sensors' mean helps, judged with no clean signal.

The sensors' gap, b − a, is their noise alone. So the part of a network's estimate of its sensor's
noise that is right shows as a correlation with the gap. A correction c then changes the mean's
squared error by c² − 2·benefit, on average, where

    benefit = (b − a) · (trust_b · noise_b − trust_a · noise_a) / 2

`readings` are scaled, with a column for each sensor, and `sent` is what the program answers.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ..golden_model.formats import Reals
from ..golden_model.rules.denoise import FULL_TRUST
from .saturation import RANGE

STRETCH = 2048  # readings that are judged together
SLOW = 128  # a gap that lasts this many readings is an offset, which no window shows
SLACK = 0.02  # of the mean's squared error: 0.09 dB


def best_trust(readings: Reals, sent: Reals, by_heart: float) -> float:
    """The one trust for both sensors that leaves the least error.

    The networks have learnt the share `by_heart` of their targets' noise, which passes for benefit.
    """
    gap, noise = _gap_and_noise(readings, sent)
    benefit = _without_offset(gap) @ (noise[:, 1] - noise[:, 0]) / 2 - by_heart * gap @ gap
    size = np.sum(noise.sum(axis=1) ** 2)
    return float(np.clip(benefit / size, 0, FULL_TRUST)) if size else 0.0


def no_worse_than_mean(readings: Reals, sent: Reals, trusts: Reals) -> Reals:
    """The core's clean values, but drawn towards the mean in any stretch where they do harm.

    That happens in recordings that are cleaner than those learnt, or than 16 bits can hold.
    """
    # A value beyond the range is real if both sensors have it, and otherwise a glitch.
    real = (readings.min(axis=1) > RANGE) | (readings.max(axis=1) < -RANGE)
    mean = np.where(real[:, None], readings, readings.clip(-RANGE, RANGE)).mean(axis=1)
    clean = np.where(real, mean, sent[:, 0])
    gap, noise = _gap_and_noise(readings, sent)
    benefits = _without_offset(gap) * (noise @ (trusts * [-1, 1])) / 2
    for part in np.array_split(np.arange(len(clean)), max(1, len(clean) // STRETCH)):
        correction, benefit = clean[part] - mean[part], benefits[part]
        doubt = np.linalg.norm(benefit) + SLACK * np.sum(gap[part] ** 2) / 8
        if correction @ correction > 2 * max(benefit.sum() + doubt, 0):
            share = max(benefit.sum(), 0) / (correction @ correction)
            clean[part] = mean[part] + share * correction
    return clean


def _gap_and_noise(readings: Reals, sent: Reals) -> tuple[Reals, Reals]:
    """b − a, and each network's estimate of its sensor's noise, from the errors that it sent."""
    gap = np.diff(readings.clip(-RANGE, RANGE)).clip(-RANGE, RANGE)
    return gap[:, 0], sent[:, 1:] - gap * [1, -1]


def _without_offset(gap: Reals) -> Reals:
    """The networks learn an offset by heart, and it would pass for noise that they had found."""
    return gap - uniform_filter1d(gap, SLOW)
