import numpy as np
import pytest

from gliaflow import PairedDenoiser


@pytest.fixture(scope="session")
def recordings():
    """A clean signal in an ADC's counts, and what two noisy sensors make of it."""
    time = np.arange(6000)
    clean = 900 + 200 * np.sin(time / 9) * np.sin(time / 71)
    noise = np.random.default_rng(0).normal(0, 40, (len(time), 2))
    return clean, np.rint(clean[:, None] + noise).astype(np.int16)


@pytest.fixture(scope="session")
def denoiser(recordings):
    return PairedDenoiser(epochs=2, random_state=0).fit(*recordings[1][:3000].T)
