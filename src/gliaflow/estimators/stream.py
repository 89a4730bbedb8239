"""What the estimators with no teacher share: fitting, and learning from an endless stream."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..golden_model.formats import SIGNAL, Reals, Words
from .base import Data, fitted_attributes
from .history import extended
from .resumable import ResumableEstimator
from .schedule import BATCH, Rows, Schedule, default_epochs, in_batches, rate_schedule
from .whitening import Whitening, sample_rows, shortening

KEPT = 8192  # how many of a stream's latest rows are kept
RECORDED = 512  # the fewest outputs that a record of H is taken from
WATCHED = 512  # a change of units is looked for in so many of the latest rows
REPLAYS = 4  # updates for each new row of a stream


@dataclass(frozen=True)
class Recent:
    """A stream's latest rows."""

    data: Data
    seen: int
    after_fit: bool

    def plus(self, block: Data) -> Self:
        data = tuple(np.concatenate(pair)[-KEPT:] for pair in zip(self.data, block, strict=True))
        return replace(self, data=data, seen=self.seen + len(block[0]))

    def passed(self, period: int, new: int) -> bool:
        """Whether the `new` last rows took the stream's length past a multiple of `period`."""
        return self.seen // period > (self.seen - new) // period


class StreamEstimator(ResumableEstimator):
    """A stream is learnt by drawing at random from its latest rows.

    In time order a slow signal stays in one corner for hundreds of samples, the lateral matrix
    takes that corner for the whole, and learning diverges.
    """

    recent_: Recent | None = None
    latest_outputs_: NDArray[Any] | None = None

    row_attributes = ("recent_", "latest_outputs_")
    _updates: ClassVar[int]  # short data is repeated until it has given this many

    @abstractmethod
    def _prepare(self, data: Data) -> None:
        """Fit the scaling, and start a new network."""

    @abstractmethod
    def _adapt(self, data: Data) -> None:
        """Change the scaling if it no longer suits the stream, and keep what has been learnt."""

    def _change_units(self, latest: Data) -> bool:
        """If these rows are like those learnt but for an offset or a gain, take up their units."""
        return False

    @abstractmethod
    def _default_rates(self) -> tuple[tuple[float, ...], float]:
        """Δt for each share of a fit, and for a stream."""

    def _schedule(self, count: int) -> Schedule:
        epochs = self.epochs or self._default_epochs(count)
        rates = rate_schedule(self.learning_rate, self._default_rates()[0])
        return Schedule(count, epochs, rates, self.seed_)

    def _default_epochs(self, count: int) -> int:
        return default_epochs(count, self._updates, 1)

    def _stream_rate(self) -> float:
        return rate_schedule(self.learning_rate, self._default_rates()[1:])[-1]

    def _replay(self, recent: Recent, new: int) -> tuple[Rows, float]:
        """Which of the recent rows to learn when `new` have come, and at what Δt."""

        def due(seen: int) -> int:
            # After a fit, the first few rows are too alike to be trusted with many updates.
            young = recent.after_fit and seen < BATCH
            return -(-REPLAYS * seen**3 // BATCH**2) if young else REPLAYS * seen

        count, held = due(recent.seen) - due(recent.seen - new), len(recent.data[0])
        rng = np.random.default_rng([self.seed_, recent.seen])
        if count < held // 8:  # a few draws do not pay for a whole permutation
            return rng.integers(held, size=count), self._stream_rate()
        return np.resize(rng.permutation(held), count), self._stream_rate()

    def _fit(self, X: Any, y: Any = None) -> Self:
        self._check_settings()
        before = fitted_attributes(self)
        try:
            data = self._take(X, y, reset=True)
            if len(data[0]) < 2:
                raise InputError("1 sample is too few to learn from")
            self.recent_ = None
            self._prepare(data)
        except BaseException:
            self._restore(before)
            raise
        return self._fit_schedule(data, self._schedule(len(data[0])))

    def fit_further(self, *data: Any) -> Self:
        """A `fit` that starts from the present weights."""
        X, y, *_ = *data, None
        if not self.is_fitted:
            return self._fit(X, y)
        self._check_settings()
        with self._unchanged_unless_it_learns():
            tables = self._take(X, y, reset=False)
            self.recent_ = None
            if len(tables[0]) >= WATCHED:  # fewer rows say too little about their scale
                sample = tuple(table[sample_rows(*tables[0].shape)] for table in tables)
                self._change_units(sample)
                self._adapt(sample)
            return self._fit_schedule(tables, self._schedule(len(tables[0])))

    def _partial_fit(self, X: Any, y: Any = None) -> Self:
        self._check_settings()
        data = self._take(X, y, reset=self.recent_ is None and not self.is_fitted)
        empty = Recent(tuple(table[:0] for table in data), 0, self.is_fitted)
        recent, reviewed = self.recent_ or empty, False
        for rows in in_batches(len(data[0])):
            before = recent.seen
            self.recent_ = recent = recent.plus(tuple(table[rows] for table in data))
            new = len(rows)
            # A new stream's scaling is a guess, so it starts afresh each time its length doubles.
            doubled = before < BATCH and recent.seen.bit_length() > before.bit_length()
            if not recent.after_fit and (doubled or not self.is_fitted):
                if not self._try_to_prepare(recent):
                    continue
                new, reviewed = len(recent.data[0]), True
            else:
                reviewed |= self._review(recent, new)
                recent, new = self.recent_, min(new, self.recent_.seen)
            self._learn_rows(recent.data, *self._replay(recent, new))
        if reviewed:
            self._finish(recent.data)
        return self

    def _review(self, recent: Recent, new: int) -> bool:
        """Check the scaling whenever that is due. Returns whether `_finish` must follow."""
        latest = tuple(table[-WATCHED:] for table in recent.data)
        if recent.passed(WATCHED, new) and self._change_units(latest):
            self.recent_ = Recent(latest, len(latest[0]), True)  # earlier rows have the old units
            return True
        if not recent.passed(BATCH, new):
            return False
        # A change of units may be under way in the latest rows, and the next check will find it.
        if len(recent.data[0]) >= 2 * WATCHED:
            self._adapt(tuple(table[:-WATCHED] for table in recent.data))
        return True

    def _record(self, inputs: Sequence[Words], outputs: NDArray[Any]) -> None:
        """S needs many outputs, so those of a short batch are topped up with the ones before."""
        earlier = self.latest_outputs_ if self.updates_ else None
        latest = outputs if earlier is None else np.concatenate([earlier, outputs])
        self.updates_ += len(outputs)
        self.latest_outputs_ = latest[-RECORDED:].copy()
        energies = self.network_.energies((), SIGNAL.real(latest[-max(RECORDED, len(outputs)) :]))
        self.history_ = extended(self.history_, {"updates": self.updates_, **energies})

    def _try_to_prepare(self, recent: Recent) -> bool:
        """Wait while the rows are few, or too alike; a whole batch of such rows is a fault."""
        if recent.seen < min(BATCH, 4 * max(table.shape[1] for table in recent.data)):
            return False
        try:
            self._prepare(recent.data)
        except TooFewSignals:
            if recent.seen >= BATCH:
                raise
            return False
        return True

    def _learn_rows(self, data: Data, chosen: Rows, rate: float) -> None:
        if len(chosen):
            samples = self._samples(data)
            self._learn_more(
                lambda rows: samples(chosen[rows]), Schedule(len(chosen), 1, (rate,), None)
            )

    def _answer_linearly(
        self, whitening: Whitening, table: NDArray[Any], layer: int, entry: str = "answer"
    ) -> Reals:
        """One layer's answers without its bias. Long rows go in short, so that none clips."""
        weights = self._real_weights(layer)
        longest = 6 / max(1.0, np.linalg.norm(weights[:, :-1], axis=1).max())
        factors = np.empty((len(table), 1))

        def samples(rows: Rows) -> Any:
            white = whitening.white(table[rows])
            factors[rows] = shortening(white, longest)
            return (SIGNAL.quantise(white * factors[rows]),)

        return (self._answer(samples, len(table), entry) - weights[:, -1]) / factors

    def _real_weights(self, layer: int) -> Reals:
        return SIGNAL.as_reals(self.weights_[layer])

    def _set_weights(self, layer: int, values: Reals) -> None:
        weights = list(self.weights_)
        weights[layer] = values if weights[layer].dtype.kind == "f" else SIGNAL.quantise(values)
        self.state_ = replace(self.state_, weights=weights)


class TooFewSignals(InputError):
    """A sensor's channels carry fewer independent signals than the network has outputs."""


def channel_names(table: NDArray[Any], names: Any = None) -> list[str]:
    return [f"channel {name!r}" for name in (range(table.shape[1]) if names is None else names)]


def exact_rate(limit: float) -> float:
    """The largest power of two up to `limit`: the core holds such a rate exactly."""
    return float(2 ** np.floor(np.log2(limit)))
