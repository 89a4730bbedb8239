"""Blind source separation that is learnt on the chip."""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import DataWarning, InputError
from ..golden_model.formats import Reals
from ..golden_model.rules.separate import Separate
from . import health
from .base import Data, Samples
from .schedule import BATCH
from .settings import Setting, list_of, number, optional, whole
from .stream import StreamEstimator, TooFewSignals, channel_names, exact_rate
from .whitening import LONGEST, Whitening

SHIFTS = (6, 6, 7, 8, 9, 10, 11, 12)  # Δt = 2^-k for each eighth of a fit
STREAM_SHIFT = 8
MOST_SOURCES = 64
# Faster weights only jitter, and their jitter passes for entropy.
_RATE = Setting(
    lambda rate: number(0, 1 / 16).allows(rate) and rate > 0, "above 0 and at most 0.0625"
)


class SourceSeparator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, StreamEstimator):
    """Finds the independent sources that some channels hear mixed, as FastICA does.

    The sources' order, signs and sizes are arbitrary. `transform(X)` is
    `(X - mean_) @ components_.T`, in fixed point.

    Parameters
    ----------
    n_components : int or None, default=None
        How many sources to find, up to 64. By default, as many as the channels carry.
    temperature : float, default=0.5
        T, the weight of the outputs' entropy in the loss H = E − T·S. At 0 they collapse.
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
    components_, mixing_ : ndarray
        The unmixing matrix, of shape (sources, channels), and its inverse.
    mean_ : ndarray
        Each channel's centre.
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
    >>> sources = np.random.default_rng(0).laplace(size=(5000, 2))
    >>> found = SourceSeparator(random_state=0).fit_transform(sources @ [[1, 0.5], [0.3, 1]])
    >>> np.abs(np.corrcoef(found.T, sources.T)[:2, 2:]).max(axis=0).round(2)
    array([1., 1.])
    """

    network_: Separate

    host_work = "the host whitens its channels and chooses each output's rule"
    _settings: ClassVar[dict[str, Setting]] = {
        "n_components": optional(whole(1, MOST_SOURCES)),
        "temperature": number(0, 1),
        "learning_rate": optional(_RATE | list_of(_RATE, "a list of such rates", least=1)),
    }
    _updates = 400_000

    def __init__(
        self,
        n_components: int | None = None,
        *,
        temperature: float = 0.5,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.temperature = temperature
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def plan(self, channels: int) -> Separate:
        """The network for so many independent channels."""
        self._check_settings()
        width = int(self.n_components or channels)
        if width > MOST_SOURCES:
            raise InputError(
                f"there are {width} channels, and at most {MOST_SOURCES} sources can be "
                "separated; set n_components"
            )
        # The lateral matrix overshoots once ρ‖D‖² is above 1, which the longest row sets.
        lateral_rate = min(2**-7, exact_rate(1.5 / (LONGEST**2 * width)))
        return Separate(width, float(self.temperature), lateral_rate)

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        return self._fit(X)

    def partial_fit(self, X: ArrayLike, y: None = None) -> Self:
        """Go on learning from the next rows of a stream, in time order."""
        return self._partial_fit(X)

    def transform(self, X: ArrayLike) -> Reals:
        check_is_fitted(self)
        return self._answer_linearly(self.whitening_, validate_data(self, X, reset=False), 0)

    def inverse_transform(self, X: ArrayLike) -> Reals:
        """What the channels would hear from these sources."""
        check_is_fitted(self)
        return check_array(X) @ self.mixing_.T + self.mean_

    @property
    def mean_(self) -> Reals:
        return self.whitening_.centre

    @property
    def components_(self) -> Reals:
        return self._unmixing * self.whitening_.gain

    @property
    def mixing_(self) -> Reals:
        gain = self.whitening_.gain
        return np.linalg.pinv(self._unmixing) / np.where(gain > 0, gain, np.inf)[:, None]

    @property
    def _unmixing(self) -> Reals:
        return self._real_weights(0)[:, :-1] @ self.whitening_.matrix

    @property
    def _n_features_out(self) -> int:
        return self.whitening_.rank

    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        return (validate_data(self, X, reset=reset),)

    def _prepare(self, data: Data) -> None:
        whitening = self._whiten(data, self.n_components, self.n_components or 1)
        network = self.plan(whitening.rank)
        final = self.recent_ is None or self.recent_.seen >= BATCH  # a young stream starts again
        if final and self.n_components is None and whitening.rank < self.n_features_in_:
            warnings.warn(
                f"{self._idle(whitening, data)}: only {whitening.rank} sources can be found",
                DataWarning,
                stacklevel=2,
            )
        self.whitening_ = whitening
        self._start(network)

    def _adapt(self, data: Data) -> None:
        old = self.whitening_
        if not old.suits(data[0]):
            self.whitening_ = self._whiten(data, old.rank, old.rank).aligned(old, data[0])

    def _change_units(self, latest: Data) -> bool:
        if found := self.whitening_.in_new_units(latest[0]):
            self.whitening_ = found
        return found is not None

    def _whiten(self, data: Data, most: int | None, least: int) -> Whitening:
        whitening = Whitening.fit(data[0], most)
        if whitening.rank < least:
            causes = self._idle(whitening, data) or "lower n_components"
            raise TooFewSignals(
                f"{least} sources cannot be found in {whitening.rank} independent signals: {causes}"
            )
        return whitening

    def _idle(self, whitening: Whitening, data: Data) -> str:
        names = channel_names(data[0], self.input_names)
        return whitening.idle_channels(data[0], names)

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        return lambda rows: (self.whitening_.words(data[0], rows),)

    def _early_fault(self) -> str | None:
        return super()._early_fault() or health.temperature_fault(self.network_.temperature)

    def _fault(self, run: health.Outcome) -> str | None:
        network = self.network_
        if diverged := health.free_energy_fault(run, network.width, network.temperature):
            return diverged
        if run.pinned(0):
            return (
                "saturation spoilt the run: the unmixing weights reached the end of their range, "
                "as they do when a source is exactly silent nearly all the time. Add a little "
                "noise to the channels, or lower temperature"
            )
        return health.collapse_fault(run)

    def _default_rates(self) -> tuple[tuple[float, ...], float]:
        # The weights must stay slower than the lateral matrix.
        fastest = 2 * self.network_.lateral_rate
        return tuple(min(2.0**-k, fastest) for k in SHIFTS), min(2.0**-STREAM_SHIFT, fastest / 2)
