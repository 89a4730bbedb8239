"""What the classifier and the regressor share: all but the meaning of their targets."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..errors import InputError, LearningError
from ..golden_model.backend import State
from ..golden_model.formats import Format, Reals, Words
from ..golden_model.rules.supervised import Supervised
from . import health
from .base import Data, Samples, fitted_attributes
from .column_stats import ColumnStats
from .defaults import DECAY, best_epochs, first_weights, layer_rates
from .saturation import RANGE, overshoot, reach, saturated, warn_of
from .scaling import Scaler, power
from .schedule import Rows, Schedule, default_epochs, in_batches, rate_schedule
from .settings import Setting, one_of
from .tables import TableEstimator

TRIAL_ROWS, TRIAL_UPDATES = 8192, 30_000  # for a choice of scale


class SupervisedEstimator(TableEstimator):
    hidden: Sequence[int]
    rule: str
    output: str
    beta: float
    weight_bits: int
    weight_fraction: int | None
    warm_start: bool
    network_: Supervised
    reach_: Reals | float = 0.0  # how far out each input went in learning, once scaled
    replays_ = 0  # updates on rows that a stream had kept, beside `updates_`
    epochs_: int

    _settings: ClassVar[dict[str, Setting]] = {
        "rule": one_of("mfe", "lms"),
        "output": one_of("sigmoid", "linear"),
    }

    @abstractmethod
    def _check_targets(self, y: Any) -> NDArray[Any]:
        """`y` as an array, if it is of the right kind."""

    @abstractmethod
    def _meet_targets(self, y: NDArray[Any]) -> int:
        """Note the labels or the units, and say how many outputs they need."""

    @abstractmethod
    def _targets(self, y: NDArray[Any]) -> Callable[[Rows], Words]:
        """What the outputs should be for the chosen rows."""

    @abstractmethod
    def _score(self, outputs: Reals, y: NDArray[Any]) -> float:
        """An accuracy or an R²."""

    @abstractmethod
    def _make_room(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        """Widen a fitted model's scale, if these rows need it."""

    def _warn_of_targets(self, y: NDArray[Any]) -> None:
        """Say so if the targets' scale cannot hold them."""

    def _row_weights(self, y: NDArray[Any]) -> Reals | None:
        """How often each row is to be drawn, unless all are alike."""
        return None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from an array, or from a DataFrame that may have text and missing cells."""
        with self._unchanged_unless_it_learns():
            fresh = not (self.is_fitted and self.warm_start)
            X, y = self._get_ready(X, y, fresh)
            if not fresh:
                self._make_room(X, y)
            elif np.max(self.reach_) > RANGE:
                self._choose_scale(X, y)
            self._warn_of_targets(y)
            self.epochs_ = int(self.epochs or self._choose_epochs(X, y))
            schedule = Schedule(
                len(X), self.epochs_, self._rates(), self.seed_, self._row_weights(y)
            )
            return self._fit_schedule((X, y), schedule)

    def fit_further(self, *data: Any) -> Self:
        return self.set_params(warm_start=True).fit(*data)

    def plan(self, inputs: int, outputs: int) -> Supervised:
        """The network that `fit` would build, but for its layers' shares of the learning rate."""
        self._check_settings()
        if self.is_fitted and self.warm_start:
            return self.network_
        return self._network((inputs, *map(int, self.hidden), outputs))

    def adopt(self, scaler: Scaler, weights: list[Words]) -> None:
        """Start from weights that were learnt elsewhere."""
        self.scaler_, self.encoder_ = scaler, None
        self.n_features_in_ = len(scaler.gain)
        self._start(self._network((self.n_features_in_, *map(len, weights))))
        self.state_, self._untrained = replace(self.state_, weights=list(weights)), False
        self.import_report_ = {}
        self.stream_rate_ = self._stream_rate()

    def outputs(self, X: Any) -> Reals:
        """The last layer's outputs. It warns if saturation has changed an answer."""
        X, suspects = self.encode(X), []

        def samples(rows: Rows) -> Sequence[Words]:
            words = self.scaler_.words(X, rows)
            suspects.append(rows[saturated(words)])
            return (words,)

        outputs = self._answer(samples, len(X))
        if len(rows := np.concatenate(suspects)):
            self._warn_of_inputs(X[rows])
        return outputs

    def _warn_of_inputs(self, X: NDArray[Any]) -> None:
        spoilt = np.concatenate([rows[self._spoilt(X[rows])] for rows in in_batches(len(X))])
        if not len(spoilt):
            return
        row = X[spoilt[0]]
        column = overshoot(self.scaler_.scaled(row), self.reach_).argmax()
        names = self.encoder_.inputs if self.encoder_ else range(len(row))
        centre, span = self.scaler_.centre[column], RANGE / abs(self.scaler_.gain[column])
        warn_of(
            len(spoilt),
            f"column {names[column]!r} holds {row[column]:g}, and the model reads it only from "
            f"{centre - span:.4g} to {centre + span:.4g}. Their answers are not to be trusted; "
            "learn from such rows first",
        )

    def _spoilt(self, X: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows go further than the learnt ones did."""
        return np.any(overshoot(self.scaler_.scaled(X), self.reach_) > 1, axis=1)

    def _dendrites(self, x: Reals) -> Reals:
        """The last layer's, in floating point. The host decides by these on every backend."""
        for layer in self._layers():
            dendrites = x @ layer[:, :-1].T + layer[:, -1]
            x = expit(self.network_.beta * dendrites)
        return dendrites

    def _estimate(self, x: Reals) -> Reals:
        """The outputs, in floating point."""
        dendrites = self._dendrites(x)
        return dendrites if self._rate_form().linear else expit(self.network_.beta * dendrites)

    def _carry_on(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        """Get a fitted model ready to learn more."""
        if self.range_is_guessed_ and not self.updates_:
            scaler = self.scaler_
            self.scaler_ = replace(
                scaler, power=power(ColumnStats.of(X), scaler.centre, scaler.gain)
            )
            shares = self._network(self.network_.widths).shares
            self._change_network(replace(self.network_, shares=shares))

    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        if y is None:
            name = type(self).__name__
            raise InputError(f"{name} requires y to be passed, but the target y is None")
        X, y = self._meet_inputs(X) if reset else self.encode(X), self._check_targets(y)
        if len(X) != len(y):
            raise InputError(f"X has {len(X):,} rows, but y has {len(y):,}")
        return X, y

    def _get_ready(self, X: Any, y: Any, fresh: bool, **about_targets: Any) -> Data:
        """Check the data and, if `fresh`, start a network for it."""
        self._check_settings()
        X, y = self._take(X, y, reset=fresh)
        if not fresh:
            self._carry_on(X, y)
            self._check_same_network()
            return X, y
        for stale in "epochs_", "import_report_", "logit_unit_":
            self.__dict__.pop(stale, None)
        self._scale_inputs(ColumnStats.of(X))
        outputs = self._meet_targets(y, **about_targets)
        self._start(self._network((X.shape[1], *map(int, self.hidden), outputs)))
        self._draw_weights()
        return X, y

    def _scale_inputs(self, stats: ColumnStats) -> None:
        self.scaler_ = Scaler.of(stats)
        self.reach_ = reach(stats, self.scaler_)

    def _draw_weights(self) -> None:
        """The network and the starting weights that suit the present scale."""
        self._change_network(self._network(self.network_.widths))
        drawn = State.start(self.program_, self.seed_).weights
        power = self.scaler_.power or len(self.scaler_.gain)  # a stream may start with one row
        weights = first_weights(drawn, self._rate_form(), power, self.seed_)
        self.state_ = replace(self.state_, weights=list(weights))

    def _rate_form(self) -> Supervised:
        return self.network_

    def _layers(self) -> list[Reals]:
        return [self.network_.weight_format.as_reals(layer) for layer in self.weights_]

    def _fault(self, run: health.Outcome) -> str | None:
        labels = self.class_labels is not None
        return health.supervised_fault(run, self._rate_form(), labels, self._steps())

    def _steps(self) -> int:
        """How many times the core has learnt for each of `updates_`."""
        return 1 + round(self.replays_ / self.updates_)

    def _check_same_network(self) -> None:
        """Weights that were learnt for one network mean nothing in another."""
        ours = self.network_
        asked = self._network((ours.widths[0], *map(int, self.hidden), ours.widths[-1]))
        for name, value in vars(asked).items():
            if name not in ("shares", "rule") and value != getattr(ours, name):
                raise InputError(
                    f"the settings now give {name} = {value}, but the model has learnt with "
                    f"{getattr(ours, name)}: put them back, or fit afresh"
                )
        if getattr(asked, "rule", None) != getattr(ours, "rule", None):
            self._change_network(asked)

    def _change_network(self, network: Supervised) -> None:
        self.network_, self.program_ = network, network.program()
        self.state_ = replace(self.state_, memory=np.zeros(self.program_.memory, np.int16))

    def _network(self, widths: tuple[int, ...]) -> Supervised:
        linear, beta = self.output == "linear", float(self.beta)
        power = self.scaler_.power if "scaler_" in vars(self) else widths[0]
        rates = layer_rates(widths, power, self.rule, linear, beta)
        shares = tuple(rate / max(rates) for rate in rates)
        weight_format = Format.of(self.weight_bits, self.weight_fraction)
        return Supervised(widths, self.rule, linear, beta, shares, weight_format)

    def _rates(self) -> tuple[float, ...]:
        net = self.network_
        first = max(layer_rates(net.widths, self.scaler_.power, net.rule, net.linear, net.beta))
        if self.import_report_ is not None:
            first /= 8  # a trained network is only to be refined
        return rate_schedule(self.learning_rate, [first * part for part in DECAY])

    def _stream_rate(self) -> float:
        """A list's last rate, or an eighth of the first. A number stands until there is a `fit`."""
        if np.ndim(self.learning_rate):  # type: ignore[arg-type]
            return self._rates()[-1]
        return self._rates()[0] / (1 if self.learning_rate and "epochs_" not in vars(self) else 8)

    def _trial(self, X: Any, y: Any, epochs: int, learnt: Rows, scored: Rows) -> float:
        """The score of a run on the golden model, so that every backend makes the same choice."""
        twin = copy(self).set_params(backend="golden")
        twin._progress = None
        weights = self._row_weights(y[learnt])
        schedule = Schedule(len(learnt), epochs, self._rates(), self.seed_, weights)
        try:
            twin._learn_more(twin._samples((X[learnt], y[learnt]), epochs), schedule)
        except LearningError:
            return -1
        return self._score(twin._outputs(X[scored]), y[scored])

    def _choose_scale(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        """Rare far values saturate, to leave room for the rest; unless their sizes matter more."""
        wide = copy(self)
        wide._scale_inputs(ColumnStats.of(X, wild=0))
        if np.array_equal(wide.scaler_.gain, self.scaler_.gain):
            return
        wide._draw_weights()
        rows = np.random.default_rng(0).permutation(len(X))[:TRIAL_ROWS]
        updates = min(TRIAL_UPDATES, len(X) * (self.epochs or TRIAL_UPDATES))
        epochs = default_epochs(len(rows), updates, 1)
        ours, theirs = (1 - each._trial(X, y, epochs, rows, rows) for each in (self, wide))
        if theirs < ours / 2:
            self._restore(fitted_attributes(wide))

    def _choose_epochs(self, X: NDArray[Any], y: NDArray[Any]) -> int:
        if not self._untrained:
            return default_epochs(len(X))
        return best_epochs(len(X), self.program_.weight_count, partial(self._trial, X, y))

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        inputs, targets = self.scaler_.source(data[0], passes), self._targets(data[1])
        return lambda rows: (inputs(rows), targets(rows))
