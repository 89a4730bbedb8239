"""The programs with no teacher, against their float references and the smallest board."""

import numpy as np
import pytest

from gliaflow.boards.catalogue import find_board
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.formats import ONE, SIGNAL
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.rules.agree import Agree
from gliaflow.golden_model.rules.denoise import Denoise
from gliaflow.golden_model.rules.separate import Separate


@pytest.mark.parametrize(
    "network",
    [
        Agree((5, 3), (), 2),
        Agree((5, 3), (6, 5), 2, shares=((1, 0.5, 0.25), (0.5, 1, 1))),
        Separate(3),
        Denoise(9, (4,), (1, 0.25)),
        Denoise(4, ()),
    ],
    ids=repr,
)
def test_fixed_point_follows_floating_point(network):
    program, rng = network.program(), np.random.default_rng(0)
    start = State.start(program, 1)
    inputs = [rng.laplace(0, 0.4, (300, width)) for width in program.entry("learn").inputs]
    inputs[0][:, 0] = rng.choice([-0.8, 0.8], 300)
    # A head start keeps both sides' judgements of flatness clear of the threshold.
    if isinstance(network, Separate):
        start.memory[:3] = ONE, -ONE, -ONE
    words, results = [SIGNAL.quantise(x) for x in inputs], []
    for backend in GoldenModel(), network.reference():
        backend.load(program, start)
        sent = backend.run("learn", words, 2**-6)
        answers = backend.run("answer", words[: len(program.entry("answer").inputs)])
        results.append((sent, answers, backend.state()))
    (*fixed_outputs, fixed), (*real_outputs, real) = results
    for ours, theirs in zip(fixed_outputs, real_outputs, strict=True):
        np.testing.assert_allclose(ours / ONE, theirs / ONE, atol=0.03)
    wander = 4 * 0.5 * 300**0.5 / ONE  # four deviations of 300 random roundings
    for first, ours, theirs in zip(start.weights, fixed.weights, real.weights, strict=True):
        moved = np.abs(theirs - SIGNAL.real(first)).max()
        np.testing.assert_allclose(SIGNAL.real(ours), theirs, atol=wander + 0.02 * moved)
    if isinstance(network, Separate):
        np.testing.assert_allclose(fixed.memory[:3], real.memory[:3], atol=30)


@pytest.mark.parametrize(
    "network", [Agree((784, 784), (40,), 10), Separate(64), Denoise(255, (64, 32))], ids=repr
)
def test_it_fits_the_icebreaker_core_as_it_is(network):
    assert find_board("icebreaker").core.shortage(network.program()) is None
