"""A classifier that learns one sample at a time, as the chip does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..data.limits import MAX_CLASSES
from ..errors import InputError
from ..golden_model.formats import ONE, Reals, Words
from ..wording import suggest
from .online import OnlineEstimator
from .saturation import RANGE, overshoot
from .schedule import BATCH, Rows

LEAST_OUTPUT = 0.25 / ONE  # so that no class has a probability of 0
# A sigmoid never reaches 0 or 1. Aiming there makes the weights grow until they clip.
TARGET_OFF, TARGET_ON = 8, ONE - 128


class GliaClassifier(ClassifierMixin, OnlineEstimator):
    """A multilayer perceptron that learns one sample at a time, in the chip's fixed point.

    It has one output for each class, and scales its own inputs. X is an array of numbers, or a
    DataFrame that may have text and missing cells.

    Parameters
    ----------
    hidden : sequence of int, default=(64,)
        The width of each hidden layer of sigmoid neurons.
    rule : {"mfe", "lms"}, default="mfe"
        The loss: free energy, which is cross-entropy for sigmoid outputs, or squared error.
    epochs : int or None, default=None
        Passes over the data in `fit`. By default, enough for its length.
    learning_rate : float, sequence of float or None, default=None
        Δt. A number starts the default decay, and a list gives each of its rates an equal share
        of the updates.
    output : {"sigmoid", "linear"}, default="sigmoid"
        The last layer's activation.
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
    >>> GliaClassifier(hidden=(8,), random_state=0).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    logit_unit_ = 0.0  # an imported softmax network's linear outputs are its logits over this

    def __init__(
        self,
        hidden: Sequence[int] = (64,),
        rule: str = "mfe",
        *,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        output: str = "sigmoid",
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
        self.rule = rule
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.output = output
        self.beta = beta
        self.weight_bits = weight_bits
        self.weight_fraction = weight_fraction
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Learn these rows, among earlier ones that are replayed.

        The first call needs `classes`, unless its rows show them all.
        """
        if classes is not None and self.is_fitted and set(np.ravel(classes)) != set(self.classes_):
            raise InputError(f"classes is not what the model started with, {self.classes_}")
        return self._partial_fit(X, y, classes=classes)

    def predict(self, X: Any) -> NDArray[Any]:
        return self._answers(self.outputs(X))

    def predict_proba(self, X: Any) -> Reals:
        """The outputs, scaled to sum to 1. Under `mfe` each estimates its class's probability."""
        if self.logit_unit_:
            return softmax(self.logit_unit_ * self.outputs(X), axis=1)
        outputs = np.maximum(self.outputs(X), LEAST_OUTPUT)
        return outputs / outputs.sum(axis=1, keepdims=True)

    @property
    def class_labels(self) -> NDArray[Any]:
        return self.classes_

    def class_targets(self) -> tuple[int, int]:
        """The words that are taught for the right class, and for each of the others."""
        right, other = self._targets(self.classes_)(np.arange(1))[0, :2]
        return int(right), int(other)

    def _check_targets(self, y: Any) -> NDArray[Any]:
        if not (type(y) is np.ndarray and y.ndim == 1):  # the check is slow beside one row
            y = column_or_1d(y, warn=True)
        if (missing := pd.isna(y)).any():
            raise InputError(f"y has no label (NaN) in row {missing.argmax()}")
        return y

    def _meet_targets(self, y: NDArray[Any], classes: ArrayLike | None = None) -> int:
        if classes is None:
            check_classification_targets(y)
        self.classes_ = np.unique(pd.unique(y).astype(y.dtype) if classes is None else classes)
        if len(self.classes_) == 1:
            raise InputError(
                f"y has one class, {self.classes_[0]}, so there is nothing to tell apart; "
                "partial_fit takes the full list as `classes`"
            )
        if len(self.classes_) > MAX_CLASSES:
            raise InputError(f"y has {len(self.classes_):,} classes; the limit is {MAX_CLASSES:,}")
        return len(self.classes_)

    def _labels(self, y: NDArray[Any]) -> NDArray[np.intp]:
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        codes, seen = pd.factorize(y)
        labels = np.array([numbers.get(label, -1) for label in seen.tolist()])[codes]
        if labels.min() < 0:
            raise InputError(
                f"y has the label {y[labels.argmin()]}, which is not among the model's classes; "
                "the first partial_fit takes the full list as `classes`"
            )
        return labels

    def _class_weights(self, shares: Reals) -> Reals:
        if isinstance(self.class_weight, str):
            return np.divide(1, shares, out=np.ones(len(shares)), where=shares > 0)
        given, classes = self.class_weight or {}, self.classes_.tolist()
        # As in scikit-learn, a fold may lack a class, so long as every class that it has is named.
        if (unknown := given.keys() - set(classes)) and set(classes) - given.keys():
            label = min(unknown, key=str)
            raise InputError(
                f"class_weight names {label!r}, which is no class; "
                f"{suggest(repr(label), map(repr, classes))}"
            )
        weights = np.array([given.get(label, 1) for label in classes], np.float64)
        if not weights.any():
            raise InputError("class_weight is 0 for every class")
        return weights

    def _row_weights(self, y: NDArray[Any]) -> Reals | None:
        if self.class_weight is None:
            return None
        labels = self._labels(y)
        weights = self._class_weights(np.bincount(labels, minlength=len(self.classes_)) / len(y))
        return weights[labels] / weights.max() + 1e-12  # rows that all weigh 0 weigh alike

    def _targets(self, y: NDArray[Any]) -> Callable[[Rows], Words]:
        labels, count = self._labels(y), len(self.classes_)
        targets = np.full((count, count), min(TARGET_OFF, 10 * TARGET_OFF // count), np.int16)
        np.fill_diagonal(targets, TARGET_ON)
        return lambda rows: targets.take(labels[rows], axis=0)

    def _score(self, outputs: Reals, y: NDArray[Any]) -> float:
        return float(np.average(outputs.argmax(axis=1) == self._labels(y), 0, self._row_weights(y)))

    def _spoilt(self, X: NDArray[Any]) -> NDArray[np.bool_]:
        """A class is often the same however far out a row lies."""
        x = self.scaler_.scaled(X)
        held = np.clip(x, -RANGE, RANGE)
        free = np.where(overshoot(x, self.reach_) > 1, x, held)
        return self._dendrites(held).argmax(axis=1) != self._dendrites(free).argmax(axis=1)

    def _classes_of(self, y: NDArray[Any]) -> tuple[Rows, int]:
        return self._labels(y), len(self.classes_)

    def _answers(self, outputs: Reals) -> NDArray[Any]:
        return self.classes_[outputs.argmax(axis=1)]

    def _carry_on(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        self._labels(y)
        super()._carry_on(X, y)
        if self.logit_unit_:
            self._give_each_class_a_sigmoid(X[:: 1 + len(X) // BATCH])

    def _give_each_class_a_sigmoid(self, X: NDArray[Any]) -> None:
        """Softmax ignores a common offset. Choose it so that only the winner is above 1/2."""
        outputs = self._outputs(X)
        form, beta = self.network_.weight_format, self.network_.beta
        last = form.real(self.weights_[-1])
        last[:, -1] -= np.median(np.sort(outputs)[:, -2:].mean(axis=1))
        last *= min(self.logit_unit_ / beta, form.real(form.highest) * 0.75 / np.abs(last).max())
        self.state_ = replace(self.state_, weights=[*self.weights_[:-1], form.quantise(last)])
        shares = self._network(self.network_.widths).shares
        self._change_network(replace(self.network_, linear=False, shares=shares))
        self.logit_unit_ = 0.0
