"""The host's side of the spiking mode: samples into spikes, spikes into events and rates.

A train is an array of words with one row a tick and one column a neuron.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from gliaflow.errors import InputError

from .backend import Backend
from .formats import FRACTION, HIGHEST, LOWEST, ONE, Reals, Words
from .rules.spiking import Spiking

Events = NDArray[np.int64]  # one (tick, neuron) row for each spike, or (tick, neuron, size)

_WORDS_AT_ONCE = 1 << 20
_GOLDEN = 40503  # 0.618, in 16 bits


def draw_train(x: Words, ticks: int, rng: np.random.Generator) -> Words:
    """Each row of x for so many ticks, in which an input spikes with probability x.

    Outside [0, 1] the spike has x's sign, and beyond ±1 its size, so that the mean is always x.
    """
    draws = rng.bit_generator.random_raw(-(-x.size * ticks // 4)).view(np.uint16)
    return _compare(x, draws[: x.size * ticks].reshape(len(x), ticks, -1)).reshape(-1, x.shape[1])


@njit(cache=True, nogil=True)
def _compare(x: Words, draws: NDArray[np.uint16]) -> Words:
    train = np.empty(draws.shape, np.int16)
    for n in range(len(x)):
        chances = np.abs(x[n].astype(np.int32))
        sizes = (np.sign(x[n]) * np.maximum(chances, ONE)).astype(np.int16)
        for tick in range(draws.shape[1]):
            for j in range(len(sizes)):
                train[n, tick, j] = sizes[j] * (draws[n, tick, j] >> (16 - FRACTION) < chances[j])
    return train


def tick_inputs(train: Words, ticks: int, settle: int, targets: Words | None = None) -> list[Words]:
    """An entry's inputs for a train of whole samples: "learn" with targets, otherwise "answer"."""
    tick = np.arange(ticks)
    controls = (ONE * np.column_stack([tick > 0, tick >= settle])).astype(np.int16)
    controls = np.tile(controls, (len(train) // ticks, 1))
    if targets is None:
        return [train, controls[:, :1]]
    return [train, controls, np.repeat(targets, ticks, axis=0)]


def split_layers(network: Spiking, sent: NDArray[Any]) -> list[NDArray[Any]]:
    """What the core sent, as one train for each layer."""
    return np.split(sent, np.cumsum(network.widths[1:-1], dtype=int), axis=1)


def show_samples(
    backend: Backend,
    network: Spiking,
    inputs: Sequence[Words],
    rng: np.random.Generator,
    rate: float = 0.0,
) -> Reals:
    """Learn samples (x, t), or answer samples (x,), as spikes. Returns output rates, 4096 to 1."""
    entry = "learn" if len(inputs) == 2 else "answer"

    def show(x: Words, *targets: Words) -> NDArray[Any]:
        train = draw_train(x, network.ticks, rng)
        return backend.run(entry, tick_inputs(train, network.ticks, network.settle, *targets), rate)

    return _rates(network, inputs, show)


def even_thresholds(network: Spiking, seed: int) -> NDArray[np.uint16]:
    """A number in [0, 1), as 16 bits, for each tick and each input and neuron.

    Each goes round by the golden ratio from a random start, which covers the range more evenly than
    fresh draws do. The outputs share a start, so that the likeliest never has fewer spikes.
    """
    starts = np.random.default_rng(seed).integers(1 << 16, size=sum(network.widths))
    starts[-network.widths[-1] :] = starts[-1]
    return (starts + _GOLDEN * np.arange(network.ticks)[:, None]).astype(np.uint16)


def predict_samples(
    backend: Backend, network: Spiking, x: Words, thresholds: NDArray[np.uint16]
) -> Reals:
    """Output rates from the entry "predict". All rows meet the same thresholds."""
    of_inputs, of_neurons = np.split(thresholds, [network.widths[0]], axis=1)
    lowered = -(of_neurons >> (16 - FRACTION)).astype(np.int16)

    def show(x: Words) -> NDArray[Any]:
        train = _compare(x, np.tile(of_inputs, (len(x), 1, 1))).reshape(-1, x.shape[1])
        inputs = tick_inputs(train, network.ticks, network.settle)
        return backend.run("predict", [*inputs, np.tile(lowered, (len(x), 1))])

    return _rates(network, [x], show)


def _rates(network: Spiking, inputs: Sequence[Words], show: Callable[..., NDArray[Any]]) -> Reals:
    step = max(1, _WORDS_AT_ONCE // (network.ticks * sum(network.widths)))
    rates = np.empty((len(inputs[0]), network.widths[-1]))
    for at in range(0, len(rates), step):
        sent = show(*(words[at : at + step] for words in inputs))
        outputs = split_layers(network, sent)[-1].reshape(-1, network.ticks, rates.shape[1])
        rates[at : at + step] = outputs[:, network.settle :].mean(axis=1)
    return rates


def to_events(train: NDArray[Any], graded: bool = False) -> Events:
    pairs = np.argwhere(train)
    return np.column_stack([pairs, train[train != 0]]) if graded else pairs


def from_events(events: ArrayLike, ticks: int, neurons: int) -> Words:
    given = np.asarray(events) if np.size(events) else np.empty((0, 2), int)
    if given.shape[1:] not in ((2,), (3,)) or given.dtype.kind not in "iuf" or np.any(given % 1):
        raise InputError("events must be (tick, neuron) pairs of whole numbers, or have a size too")
    pairs, sizes = given[:, :2], given[:, 2] if given.shape[1] == 3 else ONE
    if len(outside := pairs[((pairs < 0) | (pairs >= (ticks, neurons))).any(axis=1)]):
        raise InputError(
            f"the event {tuple(outside[0].tolist())} is outside "
            f"ticks 0 to {ticks - 1} and inputs 0 to {neurons - 1}"
        )
    if not np.all((sizes >= LOWEST) & (sizes <= HIGHEST) & (sizes != 0)):
        raise InputError(f"an event's size is a word other than 0, from {LOWEST} to {HIGHEST}")
    train = np.zeros((ticks, neurons), np.int16)
    train[tuple(pairs.astype(int).T)] = sizes
    if np.count_nonzero(train) < len(pairs):
        raise InputError("an event is given twice; an input can spike once in a tick")
    return train
