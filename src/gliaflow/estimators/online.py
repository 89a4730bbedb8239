"""Learning from a labelled stream whose level, spread and mix of classes may change."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import Reals, Words
from ..golden_model.network import Network
from .column_stats import ColumnStats
from .drift import ChangeDetector
from .replay import IMAGINED, ClassMix, ReplayBuffer, imagined
from .schedule import Rows, Schedule
from .watching import JUDGED, WatchingEstimator

# In rows.
TRIAL = 64  # a new stream starts afresh each time that its length doubles, up to this
SETTLED = 1024  # after a change, from when on a scale only widens
HALVING = 2048  # after an alarm or a change, until Δt has halved, at the most draws
HORIZON = 64  # a row's chance of a draw falls once so many later rows of its class have come

DRAWS = 16  # updates for each row of a short call
SHORT = 64  # rows. In a longer call they fall as 1/√rows, down to two
LARGE = 1 << 15  # weights. A larger network makes half as many


class OnlineEstimator(WatchingEstimator):
    """Each call adds its rows to a replay buffer, and learns rows that are drawn from that.

    The host makes every decision, so the core runs the same program as in `fit`.
    """

    buffer_: ReplayBuffer | None = None
    row_attributes: ClassVar[tuple[str, ...]] = "buffer_", "mix_", "detector_", "levels_"

    @abstractmethod
    def _classes_of(self, y: NDArray[Any]) -> tuple[Rows, int]:
        """Each row's class number, and how many classes there are."""

    @abstractmethod
    def _answers(self, outputs: Reals) -> NDArray[Any]:
        """The labels, or the targets, that these outputs stand for."""

    def _class_weights(self, shares: Reals) -> Reals:
        """Each class's weight, given its share of the rows."""
        return np.ones(len(shares))

    def _partial_fit(self, X: Any, y: Any, **about_targets: Any) -> Self:
        with self._unchanged_unless_it_learns():
            X, y = self._get_ready(X, y, not self.is_fitted, **about_targets)
            earlier = self._start_stream(X, y) if self.buffer_ is None else self.buffer_
            rows = earlier.plus(self._as_block(X, y))
            block, draws = rows[len(earlier) :], self._draws(len(X))
            self.mix_ = self.mix_.after(block.classes, block.times)
            outside = self._outside(block.X, block.y)
            review = outside.any() or self._woken(X) or self._review_is_due(len(X))

            if 0 < len(earlier) == self.updates_ < TRIAL and review:
                self._start_afresh(rows)
                draws *= len(rows) // len(block)
            elif len(earlier):
                rows = self._without_stale(rows, block, outside)
                if review or len(rows) < len(earlier) + len(block):
                    self._rescale(rows.X, rows.y, narrow=self._age + len(X) < SETTLED)
            if outside.any():
                self._warn_of_targets(y)

            self.buffer_ = rows.thinned(classes=len(self.mix_.gaps))
            self._learn_from(rows, block, draws)
            self.buffer_ = self._follow_creep(self.buffer_, block)
        return self

    def _start_stream(self, X: NDArray[Any], y: NDArray[Any]) -> ReplayBuffer:
        """A trained model has no rows, so random inputs with its own answers stand in for them.

        That is pseudo-rehearsal. It keeps a class that the stream does not show.
        """
        classes, count = self._classes_of(y)
        self.mix_ = ClassMix.even(count)
        if self._untrained:
            self.detector_ = ChangeDetector(0, 0)
            return ReplayBuffer(X, y, classes, classes)[:0]
        # Until its usual errors are known, a surprise is one that a constant answer would beat.
        start = self.updates_ - HALVING  # its scale is settled, and its steps are smaller
        self.detector_ = ChangeDetector(start, start, errors=np.full(JUDGED, 0.5))
        X = imagined(X, self.scaler_, self._layers()[0][:, :-1], self._rng())
        y = self._answers(self._estimate(self.scaler_.scaled(X)))
        return ReplayBuffer(X, y, self._classes_of(y)[0], self.updates_ + np.arange(-IMAGINED, 0))

    def _as_block(self, X: NDArray[Any], y: NDArray[Any]) -> ReplayBuffer:
        if len(X) > JUDGED:  # so many rows at once may be a table that was sorted
            order = self._rng().permutation(len(X))
            X, y = X[order], y[order]
        return ReplayBuffer(X, y, self._classes_of(y)[0], self.updates_ + np.arange(len(X)))

    @property
    def _age(self) -> int:
        """How many rows have been learnt since the latest change."""
        return max(0, self.updates_ - self.detector_.changed)

    def _review_is_due(self, new: int) -> bool:
        """A young scale is reviewed each time that the rows behind it double."""
        return self._age < SETTLED and (self._age + new).bit_length() > self._age.bit_length()

    def _start_afresh(self, rows: ReplayBuffer) -> None:
        """What was learnt under the scale of a few rows is not worth carrying."""
        self._scale_inputs(ColumnStats.of(rows.X))
        self._scale_targets(rows.y)
        self._draw_weights()

    def _draws(self, new: int) -> int:
        most = DRAWS // 2 if self.program_.weight_count > LARGE else DRAWS
        return max(2, int(most * min(1, SHORT / new) ** 0.5))

    def _learn_from(self, rows: ReplayBuffer, block: ReplayBuffer, draws: int) -> None:
        new, shares = len(block), self.mix_.shares
        # One draw for each new row follows the block's own classes, and the rest their mix.
        due = (draws - 1) * shares + np.bincount(block.classes, minlength=len(shares)) / new
        due *= self._class_weights(shares) + 1e-12  # classes that all weigh 0 weigh alike
        order = rows.draw(new * draws, due, HORIZON + new, self._rng()).reshape(new, draws)

        def samples(chosen: Rows) -> Sequence[Words]:
            drawn = order[chosen].ravel()
            targets = self._targets(rows.y[drawn])(np.arange(len(drawn)))
            return self.scaler_.words(rows.X, drawn), targets

        self.replays_ += order.size - new
        self._learn_more(samples, Schedule(new, 1, self._call_rates(draws), None))

    def _call_rates(self, draws: int) -> tuple[float, ...]:
        """Δt falls for as long as nothing changes. A call ends gently, to leave less noise."""
        if self.learning_rate is not None:
            return (self._stream_rate(),)
        calm = min(self._age, max(0, self.updates_ - self.detector_.started))
        rate = self._rates()[0] / 3 / min(1 + calm * draws / DRAWS / HALVING, 8)
        return rate, rate / 4

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed_, self.updates_, 2])

    def _start(self, network: Network) -> None:
        super()._start(network)
        self._end_stream()
        self.replays_ = 0

    def _make_room(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        super()._make_room(X, y)
        self._end_stream()

    def _end_stream(self) -> None:
        for name in self.row_attributes:
            self.__dict__.pop(name, None)
