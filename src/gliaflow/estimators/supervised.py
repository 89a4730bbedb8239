"""What the classifier and the regressor share: all but the meaning of their targets."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, LearningError
from ..golden_model.formats import Format, Reals, Words
from ..golden_model.rules.supervised import Supervised
from . import health
from .base import Data, Samples
from .column_stats import ColumnStats
from .defaults import DECAY, best_epochs, first_weights, layer_rates
from .scaling import Scaler, power
from .schedule import Rows, Schedule, default_epochs, rate_schedule
from .settings import Setting, one_of
from .tables import TableEstimator

SETTLED = 1000  # a stream's scaling follows its data until it has seen this many rows


class SupervisedEstimator(TableEstimator):
    hidden: Sequence[int]
    rule: str
    output: str
    beta: float
    weight_bits: int
    weight_fraction: int | None
    warm_start: bool
    network_: Supervised
    stats_: ColumnStats | None  # kept only while a stream's scaling can still change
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

    def _row_weights(self, y: NDArray[Any]) -> Reals | None:
        """How often each row is to be drawn, unless all are alike."""
        return None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from an array, or from a DataFrame that may have text and missing cells."""
        with self._unchanged_unless_it_learns():
            X, y = self._get_ready(X, y, fresh=not (self.is_fitted and self.warm_start))
            self.epochs_, self.stats_ = int(self.epochs or self._choose_epochs(X, y)), None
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
        self.scaler_, self.encoder_, self.stats_ = scaler, None, None
        self.n_features_in_ = len(scaler.gain)
        self._start(self._network((self.n_features_in_, *map(len, weights))))
        self.state_, self._untrained = replace(self.state_, weights=list(weights)), False
        self.import_report_ = {}
        self.stream_rate_ = self._stream_rate()

    def _partial_fit(self, X: Any, y: Any, **about_targets: Any) -> Self:
        with self._unchanged_unless_it_learns():
            fresh = not self.is_fitted
            X, y = self._get_ready(X, y, fresh, **about_targets)
            if not fresh and self.stats_ is not None:
                self._follow_stream(self.stats_ + ColumnStats.of(X), y)
            if self.stats_ is not None and self.stats_.rows >= SETTLED and self._all_vary():
                self.stats_ = None
            rates, seed = (self._stream_rate(),), self.seed_ + self.updates_
            schedule = Schedule(len(X), 1, rates, seed, self._row_weights(y))
            self._learn_more(self._samples((X, y)), schedule)
        return self

    def _all_vary(self) -> bool:
        return bool(self.scaler_.gain.all())

    def _follow_stream(self, stats: ColumnStats, y: NDArray[Any]) -> None:
        """A few rows say little about scale. Later, only a column that was constant gets one."""
        assert self.stats_ is not None
        old, new = self.scaler_, self._fit_scaler(stats)
        unsettled = (old.gain == 0) | (self.stats_.rows < SETTLED)
        centre = np.where(unsettled, new.centre, old.centre)
        self.scaler_ = Scaler(centre, np.where(unsettled, new.gain, old.gain), new.power, new.whole)
        if self.stats_.rows < SETTLED:
            self._change_network(self._network(self.network_.widths))
        self.stats_ = stats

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
        self.stats_ = ColumnStats.of(X)
        self.scaler_ = self._fit_scaler(self.stats_)
        outputs = self._meet_targets(y, **about_targets)
        self._start(self._network((X.shape[1], *map(int, self.hidden), outputs)))
        if isinstance(self.network_, Supervised):
            weights = first_weights(self.weights_, self.network_, self.scaler_.power, self.seed_)
            self.state_ = replace(self.state_, weights=list(weights))
        return X, y

    def _fault(self, run: health.Outcome) -> str | None:
        return health.supervised_fault(run, self.network_, self.class_labels is not None)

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

    def _fit_scaler(self, stats: ColumnStats) -> Scaler:
        return Scaler.of(stats)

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
        """A list's last rate. Otherwise the first, or an eighth of it after a `fit`."""
        if np.ndim(self.learning_rate):  # type: ignore[arg-type]
            return self._rates()[-1]
        return self._rates()[0] / (8 if "epochs_" in vars(self) else 1 if self.learning_rate else 2)

    def _choose_epochs(self, X: NDArray[Any], y: NDArray[Any]) -> int:
        """Trials run on the golden model whatever the backend, so all get the same schedule."""

        def trial(epochs: int, learnt: Rows, held_out: Rows) -> float:
            twin = copy(self).set_params(backend="golden")
            twin._progress = None
            weights = self._row_weights(y[learnt])
            schedule = Schedule(len(learnt), epochs, self._rates(), self.seed_, weights)
            try:
                twin._learn_more(twin._samples((X[learnt], y[learnt]), epochs), schedule)
            except LearningError:
                return -1
            return self._score(twin._outputs(X[held_out]), y[held_out])

        chooses = isinstance(self.network_, Supervised) and self._untrained
        return (
            best_epochs(len(X), self.program_.weight_count, trial)
            if chooses
            else default_epochs(len(X))
        )

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        inputs, targets = self.scaler_.source(data[0], passes), self._targets(data[1])
        return lambda rows: (inputs(rows), targets(rows))
