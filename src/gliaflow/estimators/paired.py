"""Learning what two sensors share, with no labels."""

import warnings
from collections.abc import Callable, Sequence
from itertools import product
from operator import is_not
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import InputError, SaturationWarning
from ..golden_model.formats import ONE, Reals, Words
from ..golden_model.rules.agree import ANSWERS, Agree
from . import health, hidden_inputs
from .base import Data, Samples
from .schedule import Rows, default_epochs
from .settings import Setting, number, whole
from .stream import StreamEstimator, TooFewSignals, channel_names, exact_rate
from .whitening import SPREAD, WILD, Whitening, sample_rows

# Δt = 2^-k for each equal share of a fit, and then for a stream.
LINEAR_SHIFTS = (7, 7, 8, 9, 10), 8
DEEP_SHIFTS = (5, 5, 5, 6, 6, 7, 8, 9), 7
MOST_EPOCHS = 150
CLEARLY = 0.1  # new units must raise the outputs' mean correlation by this much


class PairedSensors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StreamEstimator):
    """Two networks, one for each sensor, learn outputs that agree, with no labels.

    The interface is that of canonical correlation analysis (CCA), and with no hidden layer so is
    the result. The components have unit variance, and are ordered by their correlations.

    Parameters
    ----------
    n_components : int, default=2
        The outputs of each network, up to 64.
    hidden : sequence of int, default=()
        The width of each network's hidden layers of sigmoid neurons.
    temperature : float, default=0.25
        T, the weight of the outputs' entropy in the loss H = E − T·S. At 0 they collapse.
    coupling : float, default=0.75
        κ, the pull between the two sensors' outputs.
    epochs : int or None, default=None
        Passes over the data in `fit`. By default, enough for its length.
    learning_rate : float, sequence of float or None, default=None
        Δt. A number starts the default decay, and a list gives each of its rates an equal share
        of the updates.
    backend : str or callable, default="golden"
        Where it runs: "float", "golden", "rtl", "netlist", a serial port or pyserial URL, or a
        function from the network to a `Backend`. All but "float" give the same bits.
    board : str or Board, default="icebreaker"
        The board whose core the hardware backends use.
    random_state : int, RandomState or None, default=None
        Seeds the starting weights, the order of the samples and the stochastic rounding.

    Attributes
    ----------
    correlations_ : ndarray
        Between the two sensors, for each component.
    scalers_ : list
        Each sensor's scaling.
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
    >>> shared, *noise = np.random.default_rng(0).normal(size=(3, 2000))
    >>> a, b = (np.column_stack([shared + own, own]) for own in noise)
    >>> PairedSensors(1, random_state=0).fit(a, b).score(a, b) > 0.99
    True
    """

    network_: Agree

    host_work = "the host rotates its outputs, and may whiten its inputs"
    _settings: ClassVar[dict[str, Setting]] = {
        "n_components": whole(1, 64),
        "temperature": number(0, 1),
        "coupling": number(0.05, 0.95),
    }
    _updates = 200_000

    def __init__(
        self,
        n_components: int = 2,
        hidden: Sequence[int] = (),
        *,
        temperature: float = 0.25,
        coupling: float = 0.75,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.hidden = hidden
        self.temperature = temperature
        self.coupling = coupling
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def plan(self, width_a: int, width_b: int, powers: Sequence[float] = ()) -> Agree:
        """The network for sensors of these widths, whose scaled rows have these mean ‖x‖²."""
        self._check_settings()
        outputs, hidden = int(self.n_components), tuple(map(int, self.hidden))
        if outputs > min(hidden, default=outputs):
            raise InputError(
                f"n_components is {outputs}, but a hidden layer of {min(hidden)} cannot carry "
                "that many; lower it, or widen hidden"
            )
        # ρ · trace C must stay below 1, and no output's variance settles above T / (1 − κ).
        trace = outputs * max(1.0, self.temperature / (1 - self.coupling))
        lateral_rate = min(2**-6 if hidden else 2**-7, exact_rate(0.5 / trace))
        a, b = (
            _shares(power, hidden) for power in powers or (width_a * SPREAD**2, width_b * SPREAD**2)
        )
        constants = float(self.temperature), float(self.coupling), lateral_rate
        return Agree((width_a, width_b), hidden, outputs, *constants, shares=(a, b))

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from sensor A's rows, X, and the rows that sensor B gave at the same times, y."""
        return self._fit(X, y)

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Go on learning from the next rows of a stream, in time order."""
        return self._partial_fit(X, y)

    def transform(self, X: ArrayLike, y: ArrayLike | None = None) -> Any:
        """Sensor A's components; with y, a pair of A's and B's."""
        check_is_fitted(self)
        if y is None:
            return self._components(0, validate_data(self, X, reset=False))
        return tuple(map(self._components, (0, 1), self._take(X, y, reset=False)))

    def fit_transform(self, X: ArrayLike, y: ArrayLike) -> Any:
        return self.fit(X, y).transform(X, y)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean correlation of A's components with B's."""
        a, b = (np.asarray(part) - np.asarray(part).mean(axis=0) for part in self.transform(X, y))
        return float(np.mean((a * b).sum(0) / np.sqrt((a * a).sum(0) * (b * b).sum(0))))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.correlations_)

    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        if y is None:
            raise InputError(
                "PairedSensors requires y to be passed, but the target y is None: y is sensor B"
            )
        a = validate_data(self, X, reset=reset)
        b = check_array(y, ensure_2d=False, input_name="y").reshape(len(np.asarray(y)), -1)
        check_consistent_length(a, b)
        names = [str(name) for name in y.columns] if hasattr(y, "columns") else None
        if reset:
            self.n_features_b_, self.feature_names_b_ = b.shape[1], names
        elif b.shape[1] != self.n_features_b_:
            raise InputError(f"sensor B has {b.shape[1]} channels, not {self.n_features_b_}")
        elif names and self.feature_names_b_ not in (None, names):
            raise InputError(f"sensor B's columns must be {self.feature_names_b_}, in that order")
        return a, b

    def _prepare(self, data: Data) -> None:
        self.plan(*(table.shape[1] for table in data))  # refuses settings before any long sum
        scalers = [self._scale(sensor, table) for sensor, table in enumerate(data)]
        widths = [hidden_inputs.width(scaler) for scaler in scalers]
        self._start(self.plan(widths[0], widths[1], [scaler.power for scaler in scalers]))
        self.scalers_ = scalers
        outputs = int(self.n_components)
        self.centres_, self.correlations_ = np.zeros((2, outputs)), np.zeros(outputs)
        self.rotations_ = np.stack([np.eye(outputs)] * 2)

    def _scale(self, sensor: int, table: NDArray[Any]) -> Any:
        scaler: Any
        if len(self.hidden):
            scaler = hidden_inputs.fit_scaling(table)
            signals = min(int(np.count_nonzero(scaler.gain)), len(table) - 1)
        else:  # CCA is defined by plain covariances, so only outliers do not count in full
            scaler = Whitening.fit(table, reach=WILD)
            signals = scaler.rank
        if signals < self.n_components:
            known = (self.input_names, self.feature_names_b_)[sensor]
            idle = Whitening.fit(table).idle_channels(table, channel_names(table, known))
            raise TooFewSignals(
                f"n_components is {self.n_components}, but sensor {'AB'[sensor]} carries only "
                f"{signals} independent signals (n_features = {table.shape[1]}"
                f"{idle and '; ' + idle}). Lower n_components"
            )
        return scaler

    def _adapt(self, data: Data) -> None:
        for sensor, (old, table) in enumerate(zip(self.scalers_, data, strict=True)):
            if self.network_.hidden:
                if not hidden_inputs.suits(old, table):
                    self._rescale(sensor, table)
            elif not old.suits(table):
                self._set_scaler(sensor, self._scale(sensor, table).aligned(old, table))

    def _rescale(self, sensor: int, table: NDArray[Any]) -> None:
        """Give a sensor with hidden layers a new scaling, and carry that into its first layer."""
        old, layer = self.scalers_[sensor], sensor * (len(self.network_.hidden) + 1)
        new = hidden_inputs.refitted(old, table)
        if not new.gain.any():  # a silence says nothing of the scale
            return
        weights, exact = hidden_inputs.carried(self._real_weights(layer), old, new, table)
        self._set_scaler(sensor, new)
        self._set_weights(layer, weights)
        if not exact:
            warnings.warn(
                f"sensor {'AB'[sensor]} has moved so far that its weights cannot hold all that "
                "they had learnt on the new scale; they will learn it again",
                SaturationWarning,
                stacklevel=2,
            )

    def _change_units(self, latest: Data) -> bool:
        old = self.scalers_
        if not self.network_.hidden:
            self.scalers_ = [s.in_new_units(x) or s for s, x in zip(old, latest, strict=True)]
        else:
            self.scalers_ = self._units_that_agree(latest)
        return any(map(is_not, self.scalers_, old))

    def _units_that_agree(self, latest: Data) -> list[Any]:
        """Rows may be off the scale because they are new, or only their units are: try both."""
        others = list(map(hidden_inputs.in_other_units, self.scalers_, latest))
        if not any(others):
            return self.scalers_
        choices = (
            [(each, self._outputs(sensor, latest[sensor], each)) for each in (old, *others[sensor])]
            for sensor, old in enumerate(self.scalers_)
        )
        pairs = list(product(*choices))
        scores = np.array([_canonical(a, b)[2].mean() for (_, a), (_, b) in pairs])
        best = pairs[scores.argmax() if scores.max() > scores[0] + CLEARLY else 0]
        return [scaler for scaler, _ in best]

    def _set_scaler(self, sensor: int, scaler: Any) -> None:
        self.scalers_ = [scaler if at == sensor else old for at, old in enumerate(self.scalers_)]

    def _finish(self, data: Data) -> None:
        """The rule leaves the outputs' rotation free. Exact CCA on the outputs fixes it."""
        rows, outputs = sample_rows(*data[0].shape), []
        for sensor, (scaler, table) in enumerate(zip(self.scalers_, data, strict=True)):
            table = table[rows]
            outputs.append(self._outputs(sensor, table, scaler))
            if not self.network_.hidden:
                outputs[-1] *= ~scaler.wild(table)[:, None]
        self.centres_, rotations, self.correlations_ = _canonical(*outputs)
        signs = np.where((rotations * self.rotations_).sum(axis=(0, 1)) < 0, -1, 1)
        self.rotations_ = rotations * signs

    def _outputs(self, sensor: int, table: NDArray[Any], scaler: Any, warn: bool = False) -> Reals:
        if not self.network_.hidden:
            return self._answer_linearly(scaler, table, sensor, ANSWERS[sensor])
        source, clipped = self._words(scaler, table), []

        def samples(rows: Rows) -> Sequence[Words]:
            clipped.append(hidden_inputs.count_clipped(words := source(rows)))
            return (words,)

        outputs = self._answer(samples, len(table), ANSWERS[sensor])
        if warn and any(clipped):
            whose = f"sensor {'AB'[sensor]}'s {len(table):,} rows"
            hidden_inputs.warn_of_clipping(f"{sum(clipped):,} of {whose}")
        return outputs

    def _components(self, sensor: int, table: NDArray[Any]) -> Reals:
        outputs = self._outputs(sensor, table, self.scalers_[sensor], warn=True)
        return (outputs - self.centres_[sensor]) @ self.rotations_[sensor]

    def _words(self, scaler: Any, table: NDArray[Any], passes: int = 1) -> Callable[[Rows], Words]:
        if self.network_.hidden:
            return hidden_inputs.source(scaler, table, passes)
        return lambda rows: scaler.words(table, rows)

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        sensors = [self._words(s, x, passes) for s, x in zip(self.scalers_, data, strict=True)]
        return lambda rows: [words(rows) for words in sensors]

    def _early_fault(self) -> str | None:
        return super()._early_fault() or health.temperature_fault(self.network_.temperature)

    def _fault(self, run: health.Outcome) -> str | None:
        diverged = health.free_energy_fault(run, self.network_.outputs, self.network_.temperature)
        return diverged or health.collapse_fault(run, bool(self.network_.hidden))

    def _default_epochs(self, count: int) -> int:
        if not len(self.hidden):
            return super()._default_epochs(count)
        # Hidden layers learn a small data set by heart, and then wander until they diverge.
        updates = min(max(MOST_EPOCHS * count, self._updates // 5), self._updates)
        return default_epochs(count, updates)

    def _default_rates(self) -> tuple[tuple[float, ...], float]:
        shifts, stream = DEEP_SHIFTS if len(self.hidden) else LINEAR_SHIFTS
        return tuple(2.0**-k for k in shifts), 2.0**-stream


def _canonical(a: Reals, b: Reals) -> tuple[Reals, Reals, Reals]:
    """Exact CCA: the two sensors' centres and rotations, and the correlations."""
    centres, bases, turns = np.mean([a, b], axis=1), [], []
    for outputs, centre in zip((a, b), centres, strict=True):
        centred = (outputs - centre) / len(outputs) ** 0.5
        variances, axes = np.linalg.eigh(centred.T @ centred)
        # Young outputs may not have grown yet, and none is known more finely than one step.
        turns.append(axes / np.sqrt(np.maximum(variances, 1 / ONE**2)))
        bases.append(centred @ turns[-1])
    left, correlations, right = np.linalg.svd(bases[0].T @ bases[1])
    return centres, np.stack([turns[0] @ left, turns[1] @ right.T]), correlations


def _shares(power: float, hidden: tuple[int, ...]) -> tuple[float, ...]:
    """Each layer's share of Δt: less than all, where many inputs would make it overshoot."""
    if not hidden:
        return (min(1.0, exact_rate(32 / power)),)
    shares = [128 / power, *(512 / width for width in hidden[:-1]), 24 / hidden[-1]]
    return tuple(min(1.0, exact_rate(share)) for share in shares)
