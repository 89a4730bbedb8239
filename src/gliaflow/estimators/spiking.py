"""A classifier that learns from spikes, and answers in spikes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import InputError
from ..golden_model.backend import Backend
from ..golden_model.formats import ONE, SIGNAL, Format, Reals, Words
from ..golden_model.program import Program
from ..golden_model.rules.spiking import MAX_TAU, Spiking
from ..golden_model.rules.supervised import Supervised
from ..golden_model.spike_trains import (
    Events,
    draw_train,
    even_thresholds,
    from_events,
    predict_samples,
    show_samples,
    split_layers,
    tick_inputs,
    to_events,
)
from .base import Samples
from .classifier import GliaClassifier
from .schedule import Rows, default_epochs, in_batches, rate_schedule
from .settings import Setting, number, whole

SAMPLE_RATE = 3 / 16  # the first Δt, summed over a sample's ticks
SHIFTS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 4)  # halvings of it, for each tenth of a fit
MAX_TICKS = 1 << 16
_TICKS = whole(1, MAX_TICKS)


class SpikingClassifier(GliaClassifier):
    """A classifier that is shown each sample as random spikes, and learns from them on the chip.

    Its neurons have leaky dendrites, and spike with the probability that a sigmoid gives. The
    output neuron with the most spikes is the prediction.

    Parameters
    ----------
    hidden : sequence of int, default=(32,)
        The width of each hidden layer.
    tau : float, default=4
        The dendrites' time constant, from 1 to 128 ticks.
    ticks : int, default=32
        For how long a sample is shown.
    settle : int, default=8
        The first of those ticks, which neither teach nor count.
    epochs : int or None, default=None
        Passes over the data in `fit`. By default, enough for its length.
    learning_rate : float, sequence of float or None, default=None
        Δt for one tick. A number starts the default decay, and a list gives each of its rates an
        equal share of the updates.
    beta : float, default=1.0
        The gain of the sigmoid activation, from 0.125 to 4.
    weight_bits : int, default=16
        The bits of a weight, from 8 to 16.
    weight_fraction : int or None, default=None
        How many of them follow the point. By default weights span ±4, or ±8 at 16 bits.
    class_weight : dict, "balanced" or None, default=None
        Rows are drawn in proportion to their class's weight. "balanced" draws all classes alike.
    warm_start : bool, default=False
        Whether `fit` goes on from the present weights. The scale widens if the rows need it.
    backend : str or callable, default="golden"
        Where it runs: "float", "golden", "rtl", "netlist", a serial port or pyserial URL, or a
        function from the network to a `Backend`. All but "float" give the same bits.
    board : str or Board, default="icebreaker"
        The board whose core the hardware backends use.
    random_state : int, RandomState or None, default=None
        Seeds the starting weights, the order of the samples and the stochastic rounding.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the outputs.
    scaler_ : Scaler
        The inputs' scaling: (value − centre) · gain.
    weights_ : list of ndarray
        Each matrix as (neurons, inputs + 1) words, with the bias last. Reals after "float".
    history_ : list of dict
        The learning curve: up to 512 records of "updates" and the mean loss "H".
    updates_ : int
        The samples learnt so far.
    cycles_ : int or None
        The core's clock cycles, if a simulator counted them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> SpikingClassifier(hidden=(8,), epochs=100, random_state=0).fit(X, y).score(X, y) > 0.8
    True
    """

    network_: Spiking  # type: ignore[assignment]

    host_work = "the host drives its ticks and counts its spikes"
    _settings: ClassVar[dict[str, Setting]] = {
        "tau": number(1, MAX_TAU),
        "ticks": _TICKS,
        "settle": whole(0),
    }

    def __init__(
        self,
        hidden: Sequence[int] = (32,),
        *,
        tau: float = 4,
        ticks: int = 32,
        settle: int = 8,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        beta: float = 1.0,
        weight_bits: int = 16,
        weight_fraction: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        warm_start: bool = False,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.tau = tau
        self.ticks = ticks
        self.settle = settle
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.beta = beta
        self.weight_bits = weight_bits
        self.weight_fraction = weight_fraction
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.backend = backend
        self.board = board
        self.random_state = random_state

    @property
    def programs(self) -> list[Program]:
        return [self.program_, self.network_.predicting_program()]

    def draw_events(self, X: Any, random_state: Any = None) -> list[Events]:
        """For each row, input spikes as (tick, neuron) pairs.

        If the learnt inputs did not all lie in [0, 1], a third column has each spike's size.
        """
        rng = np.random.default_rng(check_random_state(random_state).randint(2**31))
        words, graded = self.inputs(X), bool(np.any(self.reach_ > np.array([[0], [1]])))
        words = words if graded else np.clip(words, 0, ONE)
        return [to_events(draw_train(x[None], self.network_.ticks, rng), graded) for x in words]

    def run_events(
        self, events: ArrayLike, ticks: int | None = None, label: Any = None
    ) -> list[Events]:
        """Show input spikes, as `draw_events` gives them, to the resting network; get each layer's.

        With a label the network also learns, in each tick after the first `settle`.
        """
        check_is_fitted(self)
        ticks = self.network_.ticks if ticks is None else ticks
        _TICKS.check("ticks", ticks)
        train = from_events(events, ticks, self.network_.widths[0])
        targets = None if label is None else self._targets(np.array([label]))(np.arange(1))
        if targets is not None and ticks <= self.network_.settle:
            raise InputError(f"ticks is {ticks}, but the first {self.network_.settle} do not teach")
        inputs = tick_inputs(train, ticks, self.network_.settle, targets)
        with self._open() as backend:
            sent = backend.run("answer" if label is None else "learn", inputs, self.stream_rate_)
            if label is not None:
                self.state_, self.updates_ = backend.state(), self.updates_ + 1
        return [to_events(layer) for layer in split_layers(self.network_, sent)]

    def _network(self, widths: tuple[int, ...]) -> Spiking:  # type: ignore[override]
        form = Format.of(self.weight_bits, self.weight_fraction)
        timing = float(self.tau), int(self.ticks), int(self.settle)
        return Spiking(widths, *timing, float(self.beta), form)

    def _rates(self) -> tuple[float, ...]:
        """For one tick. Many inputs at once, or a steep sigmoid, need a smaller step."""
        net = self.network_
        crowding = max(1, self.scaler_.power / 128, *(width / 64 for width in net.widths[1:-1]))
        first = SAMPLE_RATE / (net.ticks - net.settle) / crowding / net.beta
        return rate_schedule(self.learning_rate, [first / 2**shift for shift in SHIFTS])

    def _rate_form(self) -> Supervised:
        return self.network_.rate_form()

    def _steps(self) -> int:
        return super()._steps() * self.network_.ticks

    def _choose_epochs(self, X: NDArray[Any], y: NDArray[Any]) -> int:
        """No trial runs: each would cost as much as the fit."""
        return default_epochs(len(X))

    def _targets(self, y: NDArray[Any]) -> Callable[[Rows], Words]:
        """The teacher spikes too: always for the right class, and never for another."""
        labels, targets = self._labels(y), SIGNAL.quantise(np.eye(len(self.classes_)))
        return lambda rows: targets[labels[rows]]

    def _learn_batch(self, backend: Backend, inputs: Sequence[Words], rate: float) -> NDArray[Any]:
        rng = np.random.default_rng([self.seed_, self.updates_, 1])
        return show_samples(backend, self.network_, inputs, rng, rate)

    def _answer(self, samples: Samples, count: int, entry: str = "answer") -> Reals:
        thresholds = even_thresholds(self.network_, self.seed_)
        with self._open(self.network_.predicting_program()) as backend:
            rates = [
                predict_samples(backend, self.network_, samples(rows)[0], thresholds)
                for rows in in_batches(count)
            ]
        return SIGNAL.real(np.vstack(rates))
