"""Cleaning a signal that two noisy sensors record, with no clean copy to learn from."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array, check_is_fitted

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice
from ..errors import InputError, SaturationWarning
from ..golden_model.formats import Reals
from ..golden_model.rules.denoise import Denoise
from . import health
from .base import Data, Samples
from .saturation import RANGE
from .scaling import Scaler
from .schedule import BATCH, Rows, Schedule
from .settings import Setting, whole
from .stream import Recent, StreamEstimator, TooFewSignals, exact_rate
from .trust import best_trust, no_worse_than_mean
from .whitening import SPREAD, sample_rows

SHIFTS = (1, 1, 2, 3, 4)  # Δt = 2^-k for each equal share of a fit
STREAM_SHIFT = 2
READINGS_AN_EPOCH = 80  # with more epochs, a short recording would be learnt by heart
BY_HEART = 1 / 80  # about this share of the noise is learnt by each repeat of a recording
LATEST = 64  # a sudden change is looked for in so many readings
GLITCHES = 8  # so few clipped readings are outliers, not a change of level


class PairedDenoiser(StreamEstimator):
    """Two noisy recordings of one signal in, the clean waveform out, in the first one's units.

    Each sensor's window of readings learns to predict the other's reading at its centre. Only
    what the two share can be predicted, so noise that is common to both counts as signal. The
    result is never noisier than the two sensors' mean.

    Parameters
    ----------
    window : int, default=33
        How many readings each clean value is made from.
    hidden : sequence of int, default=(16,)
        The width of each sensor's hidden layers of sigmoid neurons.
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
    >>> clean = np.sin(np.arange(5000) / 10)
    >>> a, b = clean + np.random.default_rng(0).normal(0, 0.5, (2, 5000))
    >>> float(np.std(PairedDenoiser(random_state=0).fit_transform(a, b) - clean)) < 0.2
    True
    """

    _settings: ClassVar[dict[str, Setting]] = {"window": whole(1, 1023)}
    _updates = 60_000

    def __init__(
        self,
        window: int = 33,
        hidden: Sequence[int] = (16,),
        *,
        epochs: int | None = None,
        learning_rate: float | Sequence[float] | None = None,
        backend: BackendChoice = "golden",
        board: BoardChoice = "icebreaker",
        random_state: Any = None,
    ) -> None:
        self.window = window
        self.hidden = hidden
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.backend = backend
        self.board = board
        self.random_state = random_state

    def plan(self) -> Denoise:
        self._check_settings()
        window, hidden = int(self.window), tuple(map(int, self.hidden))
        # Each step is sized to the number of its layer's inputs, and the linear one's is least.
        shares = [min(1.0, exact_rate(48 / width)) for width in (window, *hidden)[:-1]]
        last = exact_rate(1 / 8 / max(hidden[-1] if hidden else window // 2, 16))
        return Denoise(window, hidden, (*shares, last))

    def fit(self, a: ArrayLike, b: ArrayLike) -> Self:
        """Learn in time order: in one pass, unless the recordings are short."""
        return self._fit(a, b)

    def partial_fit(self, a: ArrayLike, b: ArrayLike) -> Self:
        """Go on learning from the next readings. Windows carry on from the last call's."""
        return self._partial_fit(a, b)

    def transform(self, a: ArrayLike, b: ArrayLike) -> Reals:
        """One clean value for each pair of readings. Windows are mirrored at the two ends."""
        check_is_fitted(self)
        data = _recordings(a, b)
        self._mention_clipping(data[0])
        sent = self._answer(self._samples(data), len(data[0]))
        clean = sent[:, 0]
        if self.has_trusts:
            clean = no_worse_than_mean(self.scaler_.scaled(data[0]), sent, self._trusts())
        return clean / self.scaler_.gain[0] + self.scaler_.centre[0]

    def fit_transform(self, a: ArrayLike, b: ArrayLike) -> Reals:
        return self.fit(a, b).transform(a, b)

    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        return _recordings(X, y)

    def _prepare(self, data: Data) -> None:
        self.scaler_ = _fit_scaler(data[0])
        self._start(self.plan())

    def _review(self, recent: Recent, new: int) -> bool:
        latest = (recent.data[0][-LATEST:],)
        if self._change_units(latest):
            self.recent_ = Recent(latest, len(latest[0]), True)
            return False
        if due := recent.passed(BATCH, new) or self._outgrown(recent.data, new):
            self._adapt(recent.data)
        return due

    def _change_units(self, latest: Data) -> bool:
        """Follow an offset that has come between the sensors, before the networks learn it."""
        gap = np.diff(self.scaler_.scaled(latest[0]))
        if apart := bool(len(gap) >= LATEST and abs(gap.mean()) > 2 * (SPREAD + gap.std())):
            self.scaler_ = replace(self.scaler_, centre=np.median(latest[0], axis=0))
        return apart

    def _adapt(self, data: Data) -> None:
        """Follow a scale that has moved far. The networks see distances, so their weights stay."""
        if not np.ptp(data[0], axis=0).any():  # a silence says nothing of the scale
            return
        new = _fit_scaler(data[0])
        louder, levels = self.scaler_.gain / new.gain, self.scaler_.scaled(new.centre)
        noise = np.diff(self.scaler_.scaled(data[0])).std()
        alike = 0.8 < louder[1] / louder[0] < 1.25 and np.ptp(levels) < noise / 16
        near = 1 / 4 < louder[0] < 2 and abs(levels[0]) < 4 * SPREAD
        if not (alike and near) or self._outgrown(data, len(data[0])):
            self.scaler_ = new

    def _outgrown(self, data: Data, new: int) -> bool:
        return bool(self._clipped(data[0][-max(new, LATEST) :]).max() > GLITCHES)

    def _clipped(self, readings: Reals) -> Rows:
        """How many of each sensor's readings do not fit the signal format."""
        return np.sum(np.abs(self.scaler_.scaled(readings)) > RANGE, axis=0)

    def _samples(self, data: Data, passes: int = 1) -> Samples:
        readings, window = data[0], self.program_.entries[0].inputs[0]

        def windows(rows: Rows) -> Any:
            # Each reading is scaled once, however many windows it is in.
            first = rows.min() - window // 2
            times = _mirrored(np.arange(first, first + np.ptp(rows) + window), len(readings))
            words = self.scaler_.words(readings, times).T
            view = np.lib.stride_tricks.sliding_window_view(words, window, axis=1)
            return [sensor[rows - rows.min()] for sensor in view]

        return windows

    def _schedule(self, count: int) -> Schedule:
        return replace(super()._schedule(count), seed=None)

    def _default_epochs(self, count: int) -> int:
        return min(super()._default_epochs(count), 1 + count // READINGS_AN_EPOCH)

    def _replay(self, recent: Recent, new: int) -> tuple[Rows, float]:
        """The centres of the windows that the new readings complete."""
        held, window = len(recent.data[0]), self.program_.entries[0].inputs[0]
        ends = np.arange(max(held - new, window - 1), held)
        return ends - (window - 1) + window // 2, self._stream_rate()

    def _default_rates(self) -> tuple[tuple[float, ...], float]:
        return tuple(2.0**-k for k in SHIFTS), 2.0**-STREAM_SHIFT

    def _fault(self, run: health.Outcome) -> str | None:
        return health.energy_fault(run, "H", 2)  # answering 0 to everything costs about 1/4

    def _finish(self, data: Data) -> None:
        """Trusts learn slowly where there is little noise, so put them where they would settle."""
        if self.has_trusts:
            rows, windows = sample_rows(*data[0].shape), self._samples(data)
            sent = self._answer(lambda batch: windows(rows[batch]), len(rows))
            repeats = 0 if self.recent_ else self._schedule(len(data[0])).epochs - 1
            by_heart = min(BY_HEART * repeats, self.program_.weight_count / 6 / len(data[0]))
            trust = best_trust(self.scaler_.scaled(data[0][rows]), sent, by_heart)
            self._set_weights(-1, trust * np.eye(2, 3))

    @property
    def has_trusts(self) -> bool:
        """A model of format version 1 has none."""
        return self.program_.matrices[-1].name == "trust"

    def _trusts(self) -> Reals:
        return self._real_weights(-1).diagonal()

    def _mention_clipping(self, readings: Reals) -> None:
        for name, count in zip("ab", self._clipped(readings), strict=True):
            told = (
                f"{count:,} of sensor {name}'s readings lie far outside the range that was learnt"
            )
            if count > max(GLITCHES, len(readings) / 100):
                raise InputError(f"{told}: fit on readings like these")
            if count:
                warnings.warn(f"{told}, and are clipped", SaturationWarning, stacklevel=3)


def _recordings(a: ArrayLike, b: ArrayLike) -> Data:
    """One table, with a column for each sensor."""
    columns = []
    for name, recording in ("a", a), ("b", b):
        values = check_array(recording, ensure_2d=False, dtype=np.float64, input_name=name)
        if values.size != len(values):
            raise InputError(f"{name} has {values.shape[1]} channels; each recording takes one")
        columns.append(values.ravel())
    if len(columns[0]) != len(columns[1]):
        raise InputError(f"a has {len(columns[0]):,} readings, but b has {len(columns[1]):,}")
    return (np.column_stack(columns),)


def _mirrored(times: Rows, length: int) -> Rows:
    period = max(1, 2 * (length - 1))
    return np.minimum(times % period, -times % period)


def _is_offset(gap: Reals) -> bool:
    """Whether the sensors' gap stays well to one side of 0. Noise that wanders does not."""
    means = [part.mean() for part in np.array_split(gap, min(8, len(gap)))]
    return bool(abs(gap.mean()) > 4 * np.std(means))


def _fit_scaler(readings: Reals) -> Scaler:
    """One centre and gain serve both, unless the sensors' offsets, units or signs differ."""
    distances = np.abs(readings - np.median(readings, axis=0))
    fences = 4 * np.quantile(distances, 0.999, axis=0, method="lower")
    sound = readings[np.all((distances <= fences) | (fences == 0), axis=1)]
    for name, span in zip("ab", np.ptp(sound, axis=0), strict=True):
        if span == 0:
            raise TooFewSignals(f"sensor {name} is constant, so the two have nothing in common")
    centre, spread = sound.mean(axis=0), sound.std(axis=0)
    a, b = ((sound - centre) / spread).T
    correlation = np.mean(a * b)
    if np.std(a - np.sign(correlation) * b) < 1e-7 and len(sound) > 8:
        raise TooFewSignals("sensor b is a copy of sensor a; each needs noise of its own")
    # However the noise is shared out, b's true gain over a's lies within a factor of
    # `correlation` of the ratio of their spreads.
    ratio = spread[1] / spread[0]
    same_units = min(ratio, 1 / ratio) > max(0.8 * abs(correlation), 1 / 16)
    relative = np.array([1, np.copysign(1 if same_units else 1 / ratio, correlation)])
    if relative[1] == 1 and not _is_offset(sound[:, 1] - sound[:, 0]):
        centre[:] = centre.mean()
    peak = np.abs((sound - centre) * relative).max()
    gain = relative * min(SPREAD / np.abs(spread * relative).max(), 6 / peak)
    return Scaler(centre, gain, float(np.sum((spread * gain) ** 2)))
