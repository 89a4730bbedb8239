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
from ..golden_model.formats import ONE, SIGNAL, Reals, Words
from .column_stats import ColumnStats
from .online import OnlineEstimator
from .rescaling import carried_outputs, following
from .saturation import warn_of
from .scaling import Scaler
from .schedule import Rows

REACH = 4  # linear targets lie within ±4, so that target − output fits the signal format


class GliaRegressor(MultiOutputMixin, RegressorMixin, OnlineEstimator):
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
        """Learn these rows, among earlier ones that are replayed."""
        return self._partial_fit(X, y)

    def predict(self, X: Any) -> Reals:
        predictions = self._answers(self.outputs(X))
        return predictions[:, 0] if len(self.unit_) == 1 else predictions

    def _check_targets(self, y: Any) -> NDArray[Any]:
        y = check_array(y, ensure_2d=False, dtype=np.float64, order="C", input_name="y")
        return y.reshape(len(y), -1)

    def _meet_targets(self, y: NDArray[Any]) -> int:
        self._scale_targets(y)
        return y.shape[1]

    def _scale_targets(self, y: NDArray[Any]) -> None:
        """Rare values are data. Only a lone one, far from all the others, does not count."""
        self.offset_, self.unit_ = self._units(ColumnStats.of(y, wild=0))

    def _warn_of_targets(self, y: NDArray[Any]) -> None:
        if (outside := self._targets_outside(y)).any():
            value = ", ".join(f"{each:g}" for each in y[outside][0])
            warn_of(
                outside.sum(),
                f"the target {value} stands alone, far from all the others, so it is learnt as the "
                "end of their range. Correct it, or give more such rows",
            )

    def _carry_on(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        if y.shape[1] != len(self.unit_):
            raise InputError(f"y has {y.shape[1]} columns, and the model has {len(self.unit_)}")
        super()._carry_on(X, y)

    def _score(self, outputs: Reals, y: NDArray[Any]) -> float:
        return float(r2_score(self._wanted(y), outputs))

    def _classes_of(self, y: NDArray[Any]) -> tuple[Rows, int]:
        return np.zeros(len(y), np.intp), 1

    def _answers(self, outputs: Reals) -> Reals:
        return outputs * self.unit_ + self.offset_

    @property
    def _span(self) -> tuple[int, int]:
        return (-REACH, REACH) if self.output == "linear" else (0, 1)

    def _targets_outside(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        low, high = self.offset_ + np.outer(self._span, self.unit_)
        rounding = self.unit_ / ONE + 1e-12 * np.abs(self.offset_)
        return ((y < low - rounding) | (y > high + rounding)).any(axis=1)

    def _rescale_targets(self, y: NDArray[Any], narrow: bool) -> None:
        stats, old = ColumnStats.of(y, wild=0), _as_scaler(self.offset_, self.unit_)
        new = following(old, _as_scaler(*self._units(stats)), stats, self._span, narrow)
        if new is old:
            return
        self.offset_, self.unit_ = new.centre, _reciprocal(new.gain)
        if self.network_.linear:  # no weights undo a change of scale after a sigmoid
            self._set_layer(-1, carried_outputs(self._layers()[-1], old, new, self._weight_limit))

    def _units(self, stats: ColumnStats) -> tuple[Reals, Reals]:
        """The offset and the unit."""
        if self.output == "linear":
            farthest = np.maximum(stats.high - stats.mean, stats.mean - stats.low)
            return stats.mean, np.maximum(np.sqrt(stats.variance), farthest / REACH)
        unit = (stats.high - stats.low) / 0.8  # a sigmoid never reaches 0 or 1
        return stats.low - 0.1 * unit, unit

    def _targets(self, y: NDArray[Any]) -> Callable[[Rows], Words]:
        offset, unit = self.offset_, np.where(self.unit_ > 0, self.unit_, np.inf)
        return lambda rows: SIGNAL.quantise(np.clip((y[rows] - offset) / unit, *self._span))


def _reciprocal(values: Reals) -> Reals:
    return np.divide(1, values, out=np.zeros(len(values)), where=values != 0)


def _as_scaler(offset: Reals, unit: Reals) -> Scaler:
    return Scaler(offset, _reciprocal(unit), len(unit))
