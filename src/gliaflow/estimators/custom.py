"""Learning by a rule of the user's own."""

import runpy
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import InputError
from ..golden_model.backend import State
from ..golden_model.formats import SIGNAL, Reals, Words
from ..golden_model.rules.custom import Custom, Rule, Sizes
from .base import Data, Samples
from .column_stats import ColumnStats
from .hidden_inputs import count_clipped, saturated, scaled, warn_of_clipping
from .resumable import ResumableEstimator
from .scaling import Scaler, power
from .schedule import Schedule, default_epochs, in_batches, rate_schedule
from .scratch import without_traces
from .settings import Setting, instance, one_of, optional, whole
from .stream import WATCHED, exact_rate

DECAY = (1, 1, 1 / 2, 1 / 4, 1 / 8)  # of the first Δt, for each fifth of a fit
SUDDEN = 8  # a stream has moved when most of so many latest rows have


def load_rule(rule: str | Rule) -> Rule:
    """The function that "file.py:function" names. This runs the file."""
    if callable(rule):
        return rule
    file, _, name = rule.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"rule is {rule!r}; a rule of your own is named as 'file.py:function'")
    if not Path(file).is_file():
        raise InputError(f"rule is {rule!r}, but there is no file {file}")
    try:
        found = runpy.run_path(file).get(name)
    except Exception as error:
        raise _fault(error, file) from error
    if not callable(found):
        raise InputError(f"{file} has no function named {name!r}")
    return found


def _fault(error: Exception, file: str) -> InputError:
    """The error, at the last line of the user's file that it came through."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
    place = f"{file}, line {lines[-1]}" if lines else file
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return InputError(f"{place}: {kind}{error}")


class CustomRule(TransformerMixin, ResumableEstimator):
    """Learns by the program that `rule(program, sizes, **settings)` emits.

    Its entry "learn" is given each scaled row of X and, if it takes a second input, of y: labels
    as one-hot vectors, other numbers as they are. Its entry "answer" is given the row alone.

    Parameters
    ----------
    rule : callable or str
        The function, or its place as "file.py:function".
    n_components : int or None, default=None
        The rule's `sizes.outputs`. By default the width of y, or else 1.
    hidden : sequence of int, default=()
        The rule's `sizes.hidden`.
    settings : dict or None, default=None
        Keyword arguments for the rule.
    scale : {"columns", "shared", "none"}, default="columns"
        X is scaled column by column, or by one gain that keeps angles, or not at all.
    epochs : int or None, default=None
        Passes over the data in `fit`. By default, enough for its length.
    learning_rate : float, sequence of float or None, default=None
        Δt. A number starts the default decay, and a list gives each of its rates an equal share
        of the updates.
    backend : str or callable, default="golden"
        Where it runs: "golden", "rtl", "netlist", a serial port or pyserial URL, or a function
        from the network to a `Backend`. All give the same bits.
    board : str or Board, default="icebreaker"
        The board whose core the hardware backends use.
    random_state : int, RandomState or None, default=None
        Seeds the starting weights, the order of the samples and the stochastic rounding.

    Attributes
    ----------
    classes_ : ndarray or None
        The labels, if y held labels.
    scaler_ : Scaler
        The inputs' scaling: (value − centre) · gain.
    weights_ : list of ndarray
        Each matrix as (neurons, inputs + 1) words, with the bias last.
    history_ : list of dict
        The learning curve: up to 512 records of "updates" and the mean loss "H".
    updates_ : int
        The samples learnt so far.
    cycles_ : int or None
        The core's clock cycles, if a simulator counted them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from gliaflow.examples.oja import oja
    >>> CustomRule(oja, n_components=2, scale="shared").fit_transform(load_iris().data).shape
    (150, 2)
    """

    classes_: NDArray[Any] | None
    latest_rows_: NDArray[Any] | None = None
    highest_gain_: Reals | None = None  # from before a stream's move, until its scale has settled

    row_attributes = ("latest_rows_",)
    _emitted_by: str | Rule | None = None  # never saved: a file must not make its reader run code

    _settings: ClassVar[dict[str, Setting]] = {
        "n_components": optional(whole(1)),
        "settings": optional(instance(dict, "a table of the rule's own settings")),
        "scale": one_of("columns", "shared", "none"),
    }

    def __init__(
        self,
        rule: str | Rule | None = None,
        n_components: int | None = None,
        hidden: Sequence[int] = (),
        *,
        settings: dict[str, Any] | None = None,
        scale: str = "columns",
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.rule = rule
        self.n_components = n_components
        self.hidden = hidden
        self.settings = settings
        self.scale = scale
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def plan(self, inputs: int, targets: int = 0) -> Custom:
        """Call the rule for data of these widths."""
        self._check_settings()
        if not (isinstance(self.rule, str) or callable(self.rule)):
            raise InputError(f"rule is {self.rule!r}; it must be a function or 'file.py:function'")
        rule, outputs = load_rule(self.rule), int(self.n_components or targets or 1)
        sizes = Sizes(inputs, tuple(map(int, self.hidden)), outputs, targets)
        try:
            return Custom.emit(rule, sizes, self.settings or {})
        except Exception as error:
            code = getattr(rule, "__code__", None)
            raise _fault(error, code.co_filename if code else repr(rule)) from error

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        self._check_settings()
        X = validate_data(self, X)
        self._prepare(X, y)
        return self._fit_shuffled(self._with_targets(X, y))

    def fit_further(self, *data: Any) -> Self:
        """A `fit` that starts from the present weights."""
        X, y, *_ = *data, None
        if not self.is_fitted:
            return self.fit(X, y)
        self._check_settings()
        return self._fit_shuffled(self._take(X, y, reset=False))

    def partial_fit(
        self, X: Any, y: ArrayLike | None = None, classes: ArrayLike | None = None
    ) -> Self:
        """Learn each row once, in order. The first call fixes the classes."""
        self._check_settings()
        X = validate_data(self, X, reset=not self.is_fitted)
        if not self.is_fitted:
            if self.scale != "none" and not np.ptp(X, axis=0).any():
                raise InputError("the first call sets the scaling, so it needs rows that differ")
            self._prepare(X, y if classes is None else classes)
        data = self._with_targets(X, y)
        with self._unchanged_unless_it_learns():
            if self.updates_ and self.scale != "none":
                self._follow_scale(X)
            schedule = Schedule(len(X), 1, (self._stream_rate(),), None)
            self._learn_more(self._samples(data), schedule)
        self._mention_clipping(X)
        return self

    def transform(self, X: Any) -> Reals:
        """What the entry "answer" sends for each row, in order. The model is left as it was."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        self._mention_clipping(X)
        return self._answer(lambda rows: (self.scaler_.words(X, rows),), len(X))

    def partial_transform(self, X: Any) -> Reals:
        """`transform` for the next rows of a stream: lasting vectors carry on from call to call."""
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        self._mention_clipping(X)
        with self._open() as backend:
            batches = (self.scaler_.words(X, rows) for rows in in_batches(len(X)))
            answers = [backend.run("answer", (words,)) for words in batches]
            self.state_ = backend.state()
        return SIGNAL.real(np.vstack(answers))

    def predict(self, X: Any) -> NDArray[Any]:
        """The label of the largest answer if y held labels, and otherwise the answers."""
        answers = np.asarray(self.transform(X))
        if self.classes_ is None or answers.shape[1] != len(self.classes_):
            return answers
        return self.classes_[answers.argmax(axis=1)]

    def inputs(self, X: Any, y: ArrayLike | None = None) -> Sequence[Words]:
        """What the entry "learn" is given for these rows."""
        check_is_fitted(self)
        data = self._take(X, y, reset=False)
        return self._samples(data)(np.arange(len(data[0])))

    @property
    def class_labels(self) -> NDArray[Any] | None:
        return self.classes_

    def finished_state(self) -> State:
        return without_traces(super().finished_state(), self.program_)

    def source_rule(self) -> Rule | None:
        """The function that emitted the program. A model that was loaded has none."""
        return None if self._emitted_by is None else load_rule(self._emitted_by)

    def _prepare(self, X: NDArray[Any], y: ArrayLike | None) -> None:
        values = np.asarray(y)
        classes = np.unique(values) if values.ndim == 1 and values.dtype.kind != "f" else None
        targets = 0 if y is None else len(classes) if classes is not None else _table(y).shape[1]
        scaler = _fit_scaler(X, self.scale)
        self._start(self.plan(X.shape[1], targets))
        self.classes_, self.scaler_, self._emitted_by = classes, scaler, self.rule
        self.latest_rows_ = self.highest_gain_ = None

    def _follow_scale(self, X: NDArray[Any]) -> None:
        """Move the scaling to rows that have left it, at once, and again when more have come.

        The weights stay, as only the rule knows what they mean. No gain rises, because a signal
        that has gone quiet may well come back.
        """
        rows = X if self.latest_rows_ is None else np.vstack([self.latest_rows_, X])
        latest, highest = rows[-SUDDEN:], self.highest_gain_
        if len(latest) == SUDDEN and _has_left(self.scaler_, latest):
            self.highest_gain_ = self.scaler_.gain if highest is None else highest
            self.scaler_ = _moved(self.highest_gain_, rows[-max(len(X), SUDDEN) :], self.scale)
            rows = rows[:0]  # some may be from before the change
        elif highest is not None and len(rows) >= WATCHED:
            self.scaler_, self.highest_gain_ = _moved(highest, rows, self.scale), None
        self.latest_rows_ = rows[-(SUDDEN if self.highest_gain_ is None else WATCHED) :].copy()

    def _mention_clipping(self, X: NDArray[Any]) -> None:
        if count := sum(count_clipped(self.scaler_.words(X, rows)) for rows in in_batches(len(X))):
            warn_of_clipping(f"{count:,} of {len(X):,} rows")

    def _fit_shuffled(self, data: Data) -> Self:
        rows = len(data[0])
        epochs = self.epochs or default_epochs(rows)
        return self._fit_schedule(data, Schedule(rows, epochs, self.rates(), self.seed_))

    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        return self._with_targets(validate_data(self, X, reset=reset), y)

    def _with_targets(self, X: NDArray[Any], y: ArrayLike | None) -> Data:
        if len(self.program_.entry("learn").inputs) == 1:
            return (X,)
        if y is None:
            raise InputError("this rule learns from X and y, but y is None")
        check_consistent_length(X, y)
        if self.classes_ is None:
            targets = _in_range(_table(y), "y")
        else:
            targets = np.asarray(y)[:, None] == self.classes_
            if not (known := targets.any(axis=1)).all():
                raise InputError(f"y holds a new label, {np.asarray(y)[~known].tolist()[0]!r}")
        return X, targets

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        X, *y = data
        return lambda rows: [self.scaler_.words(X, rows), *(SIGNAL.quantise(t[rows]) for t in y)]

    def _stream_rate(self) -> float:
        return self.rates()[-1]

    def rates(self) -> tuple[float, ...]:
        """Δt for each equal share of a fit. A stream has the last."""
        first = exact_rate(min(1 / 8, 0.5 / (1 + self.scaler_.power)))
        return rate_schedule(self.learning_rate, [first * share for share in DECAY])


def _table(y: ArrayLike) -> Reals:
    values = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    return values.reshape(len(values), -1)


def _in_range(table: NDArray[Any], name: str) -> NDArray[Any]:
    outside = np.flatnonzero((table.min(axis=0) < -8) | (table.max(axis=0) > 8))
    if len(outside):
        raise InputError(f"column {outside[0]} of {name} leaves the signals' range, -8 to 8")
    return table


def _fit_scaler(X: NDArray[Any], scale: str) -> Scaler:
    if scale == "columns":
        return Scaler.fit(X)
    stats, ones = ColumnStats.of(X), np.ones(X.shape[1])
    if scale == "none":
        _in_range(X, "X")
        centre, gain = 0 * ones, ones
    else:  # one gain keeps the angles between rows, and no direction's variance is above 2
        total = stats.variance.sum()
        centre, gain = stats.mean, ones * np.sqrt(2 / total if total else 0)
    return Scaler(centre, gain, power(stats, centre, gain))


def _has_left(scaler: Scaler, X: NDArray[Any]) -> bool:
    """Whether most of the rows saturate, or lie over three times as far out as is usual."""
    x = scaled(scaler, X)
    far = np.einsum("ij,ij->i", x, x) > 9 * scaler.power
    return bool(np.mean(far | saturated(x)) > 1 / 2)


def _moved(highest_gain: Reals, X: NDArray[Any], scale: str) -> Scaler:
    new = _fit_scaler(X, scale)
    both = (new.gain > 0) & (highest_gain > 0)
    gain = np.where(both, np.minimum(new.gain, highest_gain), new.gain + highest_gain)
    stats = ColumnStats.of(X)
    centre = np.where(new.gain > 0, new.centre, stats.mean)
    return Scaler(centre, gain, max(1.0, power(stats, centre, gain)), new.whole)
