"""Learning what two sensors share, with no labels."""

from collections.abc import Sequence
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
from ..errors import InputError, LearningError
from ..golden_model.formats import SIGNAL, Reals
from ..golden_model.rules.agree import ANSWERS, Agree
from . import health
from .base import Data, Samples
from .scaling import Scaler
from .settings import Setting, number, whole
from .stream import StreamEstimator, TooFewSignals, channel_names, exact_rate
from .whitening import SPREAD, WILD, Whitening, sample_rows

# Δt = 2^-k for each equal share of a fit, and then for a stream.
LINEAR_SHIFTS = (7, 7, 8, 9, 10), 8
DEEP_SHIFTS = (5, 5, 5, 6, 6, 7, 8, 9), 7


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
        Each sensor's whitening or, with hidden layers, its scaling.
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
        widths = [s.rank if isinstance(s, Whitening) else len(s.gain) for s in scalers]
        self._start(self.plan(widths[0], widths[1], [scaler.power for scaler in scalers]))
        self.scalers_ = scalers
        outputs = int(self.n_components)
        self.centres_, self.correlations_ = np.zeros((2, outputs)), np.zeros(outputs)
        self.rotations_ = np.stack([np.eye(outputs)] * 2)

    def _scale(self, sensor: int, table: NDArray[Any]) -> Any:
        """Hidden layers learn best from sparse, unmixed inputs; one layer needs them white."""
        # CCA is defined by plain covariances, so only outliers are kept from counting in full.
        scaler: Any = Scaler.fit(table) if len(self.hidden) else Whitening.fit(table, reach=WILD)
        signals = np.count_nonzero(scaler.gain) if len(self.hidden) else scaler.rank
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
        scalers = list(self.scalers_)
        for sensor, (old, table) in enumerate(zip(self.scalers_, data, strict=True)):
            if isinstance(old, Whitening):
                if not old.suits(table):
                    scalers[sensor] = self._scale(sensor, table).aligned(old, table)
            else:
                power = np.square(SIGNAL.real(old.words(table, np.arange(len(table))))).sum(axis=1)
                if not 1 / 16 < power.mean() / old.power < 4:
                    scalers[sensor] = self._scale(sensor, table)
        self.scalers_ = scalers

    def _finish(self, data: Data) -> None:
        """The rule leaves the outputs' rotation free. Exact CCA on the outputs fixes it."""
        rows, outputs = sample_rows(*data[0].shape), []
        for sensor, (scaler, table) in enumerate(zip(self.scalers_, data, strict=True)):
            table = table[rows]
            outputs.append(self._outputs(sensor, table))
            if isinstance(scaler, Whitening):
                outputs[-1] *= ~scaler.wild(table)[:, None]
        centres = np.mean(outputs, axis=1)
        (a, size_a, turn_a), (b, size_b, turn_b) = (
            np.linalg.svd((d - centre) / len(d) ** 0.5, full_matrices=False)
            for d, centre in zip(outputs, centres, strict=True)
        )
        if min(size_a[-1], size_b[-1]) < 1e-3 or len(a) <= len(centres[0]):
            raise LearningError(
                "the outputs collapsed: some are constant, or copies of others. "
                "Raise temperature, or lower n_components or learning_rate"
            )
        left, correlations, right = np.linalg.svd(a.T @ b)
        rotations = np.stack([turn_a.T / size_a @ left, turn_b.T / size_b @ right.T])
        signs = np.where((rotations * self.rotations_).sum(axis=(0, 1)) < 0, -1, 1)
        self.centres_, self.rotations_ = centres, rotations * signs
        self.correlations_ = correlations

    def _outputs(self, sensor: int, table: NDArray[Any]) -> Reals:
        scaler = self.scalers_[sensor]
        if isinstance(scaler, Whitening):
            return self._answer_linearly(scaler, table, sensor, ANSWERS[sensor])
        return self._answer(lambda rows: (scaler.words(table, rows),), len(table), ANSWERS[sensor])

    def _components(self, sensor: int, table: NDArray[Any]) -> Reals:
        return (self._outputs(sensor, table) - self.centres_[sensor]) @ self.rotations_[sensor]

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        return lambda rows: [s.words(x, rows) for s, x in zip(self.scalers_, data, strict=True)]

    def _early_fault(self) -> str | None:
        return super()._early_fault() or health.temperature_fault(self.network_.temperature)

    def _fault(self, run: health.Outcome) -> str | None:
        diverged = health.free_energy_fault(run, self.network_.outputs, self.network_.temperature)
        return diverged or health.collapse_fault(run)

    def _least_epochs(self) -> int:
        return 10 if len(self.hidden) else 1

    def _default_rates(self) -> tuple[tuple[float, ...], float]:
        shifts, stream = DEEP_SHIFTS if len(self.hidden) else LINEAR_SHIFTS
        return tuple(2.0**-k for k in shifts), 2.0**-stream


def _shares(power: float, hidden: tuple[int, ...]) -> tuple[float, ...]:
    """Each layer's share of Δt: less than all, where many inputs would make it overshoot."""
    if not hidden:
        return (min(1.0, exact_rate(32 / power)),)
    shares = [128 / power, *(512 / width for width in hidden[:-1]), 24 / hidden[-1]]
    return tuple(min(1.0, exact_rate(share)) for share in shares)
