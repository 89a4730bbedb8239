"""How fast, and for how long, to learn with a teacher when the user does not say."""

from collections.abc import Callable, Sequence

import numpy as np

from ..golden_model.formats import Words
from ..golden_model.rules.supervised import Supervised
from .schedule import LEAST_UPDATES, Rows, default_epochs

# Δt falls in a straight line, over this many equal shares of the updates.
DECAY = tuple(1 - share / 32 for share in range(32))

FASTEST = 1.5
FASTEST_HIDDEN = 0.6  # with few inputs, every step lands on the same few weights
HIDDEN_STEP = 5.5  # Δt · ‖x‖²: how far one update moves a dendrite, for glia of 1
OUTPUT_STEP, CLASSES = 2.5, 10  # with more classes, it grows in proportion
LINEAR_STEP = 1.0  # at 2, the update of a linear output overshoots by more than it mends
SIGMOID_POWER = 0.3  # the mean of y² in a hidden layer

# The spread of the first layer's dendrites at the start, when there are few inputs.
SMOOTH_SPREAD, SHARP_SPREAD = 2, 4  # for linear outputs; for classes, which have sharp edges
FIRST_POWER = 16  # with more input power than this, a spread of 1 is more than they need

SMALL = 2400  # a network with fewer weights is cheap enough to get twice the updates
FOLDS = 3
CLEAN = 0.9  # a score that leaves little noise to learn by heart


def layer_rates(
    widths: Sequence[int], power: float, rule: str, linear: bool, beta: float
) -> list[float]:
    """Each layer's first Δt. `power` is the mean of ‖x‖² for the network's inputs."""
    *hidden, last = [1 + power, *(1 + SIGMOID_POWER * width for width in widths[1:-1])]
    rates = [min(HIDDEN_STEP / each, FASTEST_HIDDEN) for each in hidden]
    step = OUTPUT_STEP * max(1, widths[-1] / CLASSES)  # each of many outputs is seldom taught 1
    # The weights start at W/β, and under lms the glia have a second factor of β.
    if linear:
        rates = [*(rate / beta**2 for rate in rates), LINEAR_STEP / last / (1 if hidden else 4)]
    elif rule == "mfe":
        rates = [rate / beta for rate in (*rates, min(step / last, 0.25))]
    else:  # its glia carry the sigmoid's slope, which is 1/4 at most
        rates = [4 * rate / beta**2 for rate in (*rates, min(2 * step / last, 0.25))]
    return [min(rate, FASTEST) for rate in rates]


def first_weights(drawn: list[Words], network: Supervised, power: float, seed: int) -> list[Words]:
    """Glorot's weights, stretched where they would leave the sigmoids as good as straight."""
    form, beta = network.weight_format, network.beta
    layers = [form.real(words) for words in drawn]
    if len(layers) > 1:  # few inputs: the neurons must bend, and in different places
        most = SMOOTH_SPREAD if network.linear else SHARP_SPREAD
        first, wanted = layers[0], min(most, FIRST_POWER / (1 + power)) / beta
        spread = first[:, :-1].std() * np.sqrt(power)
        if 0 < spread < wanted:
            first *= min(wanted / spread, 16)
            first[:, -1] = np.random.default_rng([seed, 0, 1]).uniform(-wanted, wanted, len(first))
    for layer in layers[1:-1]:  # make up for a sigmoid's slope, 1/4, and its mean, 1/2
        layer *= 4
        layer[:, -1] = -layer.sum(axis=1) / 2
    if network.linear:  # β does not reach a linear output
        layers[-1] *= beta
    else:  # one class in many is right, so most outputs should start low
        layers[-1][:, -1] = -np.log(max(1, len(layers[-1]) - 1)) / beta
    return [form.quantise(layer) for layer in layers]


def best_epochs(rows: int, weights: int, trial: Callable[[int, Rows, Rows], float]) -> int:
    """Short data is repeated many times, unless fewer passes do better on rows held out of it.

    `trial(epochs, rows to learn, rows to score)` gives an accuracy or an R².
    """
    epochs = default_epochs(rows, LEAST_UPDATES * (2 if weights < SMALL else 1))
    if epochs <= 10 or rows < 20 * FOLDS:
        return epochs
    parts = np.array_split(np.random.default_rng(0).permutation(rows), FOLDS)
    folds = [(np.concatenate(parts[:at] + parts[at + 1 :]), parts[at]) for at in range(FOLDS)]
    if (first := trial(epochs, *folds[0])) > CLEAN:
        return epochs
    best = np.array([first, *(trial(epochs, *fold) for fold in folds[1:])])
    for fewer in [epochs // 4**k for k in (1, 2, 3) if epochs // 4**k >= 3]:
        scores = np.array([trial(fewer, *fold) for fold in folds])
        if (scores - best).mean() > 1 / np.sqrt(rows):  # twice what chance gives an accuracy
            epochs, best = fewer, scores
    return epochs
