"""A regressor that learns one sample at a time, and answers in the targets' own units."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import InputError
from ..golden_model.formats import SIGNAL, Reals, Words
from .column_stats import ColumnStats
from .schedule import Rows
from .supervised import SETTLED, SupervisedEstimator

REACH = 4  # linear targets lie within ±4, so that target − output fits the signal format


class GliaRegressor(MultiOutputMixin, RegressorMixin, SupervisedEstimator):
    """A multilayer perceptron for one target or several, learnt in the chip's fixed point.

    It scales its own inputs and targets, and predicts in the targets' units. X is an array of
    numbers, or a DataFrame that may have text and missing cells.

    Parameters
    ----------
    hidden : sequence of int, default=(64,)
        The width of each hidden layer of sigmoid neurons.
    rule : {"mfe", "lms"}, default="lms"
        The loss: free energy, which is cross-entropy for sigmoid outputs, or squared error.
    epochs : int or None, default=None
        Passes over the data in `fit`. By default, enough for its length.
    learning_rate : float, sequence of float or None, default=None
        Δt. A number starts the default decay, and a list gives each of its rates an equal share
        of the updates.
    output : {"sigmoid", "linear"}, default="linear"
        The last layer's activation.
    beta : float, default=1.0
        The gain of the sigmoid activation, from 0.125 to 4.
    weight_bits : int, default=16
        The bits of a weight, from 8 to 16.
    weight_fraction : int or None, default=None
        How many of them follow the point. By default weights span ±4, or ±8 at 16 bits.
    warm_start : bool, default=False
        Whether `fit` goes on from the present weights and scaling.
    backend : str or callable, default="golden"
        Where it runs: "float", "golden", "rtl", "netlist", a serial port or pyserial URL, or a
        function from the network to a `Backend`. All but "float" give the same bits.
    board : str or Board, default="icebreaker"
        The board whose core the hardware backends use.
    random_state : int, RandomState or None, default=None
        Seeds the starting weights, the order of the samples and the stochastic rounding.

    Attributes
    ----------
    offset_, unit_ : ndarray
        A prediction is `offset_ + unit_ * output`.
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
    >>> import numpy as np
    >>> X = np.linspace(0, 10, 200)[:, None]
    >>> GliaRegressor(hidden=(8,), random_state=0).fit(X, 3 * X[:, 0]).predict([[5]]).round()
    array([15.])
    """

    def __init__(
        self,
        hidden: Sequence[int] = (64,),
        rule: str = "lms",
        *,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        output: str = "linear",
        beta: float = 1.0,
        weight_bits: int = 16,
        weight_fraction: int | None = None,
        warm_start: bool = False,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.hidden = hidden
        self.rule = rule
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.output = output
        self.beta = beta
        self.weight_bits = weight_bits
        self.weight_fraction = weight_fraction
        self.warm_start = warm_start
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def partial_fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn each row once."""
        return self._partial_fit(X, y)

    def predict(self, X: Any) -> Reals:
        predictions = self.outputs(X) * self.unit_ + self.offset_
        return predictions[:, 0] if len(self.unit_) == 1 else predictions

    def _check_targets(self, y: Any) -> NDArray[Any]:
        y = check_array(y, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
        return y.reshape(len(y), -1)

    def _meet_targets(self, y: NDArray[Any]) -> int:
        self._choose_units(ColumnStats.of(y))
        return y.shape[1]

    def _carry_on(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        if y.shape[1] != len(self.unit_):
            raise InputError(f"y has {y.shape[1]} columns, and the model has {len(self.unit_)}")
        super()._carry_on(X, y)

    def _all_vary(self) -> bool:
        return super()._all_vary() and bool(self.unit_.all())

    def _score(self, outputs: Reals, y: NDArray[Any]) -> float:
        return float(r2_score(SIGNAL.real(self._targets(y)(np.arange(len(y)))), outputs))

    def _follow_stream(self, stats: ColumnStats, y: NDArray[Any]) -> None:
        if self.target_stats_.rows < SETTLED or not self.unit_.all():
            self._choose_units(self.target_stats_ + ColumnStats.of(y))
        super()._follow_stream(stats, y)

    def _choose_units(self, stats: ColumnStats) -> None:
        self.target_stats_ = stats
        if self.output == "linear":
            farthest = np.maximum(stats.high - stats.mean, stats.mean - stats.low)
            self.unit_ = np.maximum(np.sqrt(stats.variance), farthest / REACH)
            self.offset_ = stats.mean
        else:  # a sigmoid never reaches 0 or 1
            self.unit_ = (stats.high - stats.low) / 0.8
            self.offset_ = stats.low - 0.1 * self.unit_

    def _targets(self, y: NDArray[Any]) -> Callable[[Rows], Words]:
        low, high = (-REACH, REACH) if self.network_.linear else (0, 1)
        offset, unit = self.offset_, np.where(self.unit_ > 0, self.unit_, np.inf)
        return lambda rows: SIGNAL.quantise(np.clip((y[rows] - offset) / unit, low, high))
