"""Learning from a labelled stream whose level, spread and mix of classes may change."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import Reals, Words
from ..golden_model.network import Network
from .column_stats import ColumnStats
from .drift import ChangeDetector, alike, trends
from .replay import ClassMix, ReplayBuffer
from .rescaling import RescalingEstimator
from .schedule import Rows, Schedule

# In rows.
TRIAL = 64  # a new stream starts afresh each time that its length doubles, up to this
FEW, SETTLED = 32, 1024  # after a change, a scale may narrow only between these
JUDGED = 256  # the most that a decision is tried on
CHECK = 32  # between the searches for a slow change
LAG = 128  # of the running mean that a creeping column's centre follows
IMAGINED = 1024
HORIZON = 64  # a row's chance of a draw falls once so many later rows of its class have come

CLEARLY = 0.8  # of the error, for a creep to be believed
DRAWS = 16  # updates for each row of a short call
SHORT = 64  # rows. In a longer call they fall as 1/√rows, down to two
LARGE = 1 << 15  # weights. A larger network makes half as many


class OnlineEstimator(RescalingEstimator):
    """Each call adds its rows to a replay buffer, and learns rows that are drawn from that.

    The host makes every decision, so the core runs the same program as in `fit`.
    """

    buffer_: ReplayBuffer | None = None
    mix_: ClassMix
    detector_: ChangeDetector
    levels_: Reals | None = None  # the running mean of each creeping column, and NaN for others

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
                self._look_for_a_jump(rows, block, outside)
                self._look_for_stale_rows(rows, block)
                rows = self._since_the_change(rows)
                if review or len(rows) < len(earlier) + len(block):
                    self._rescale(rows.X, rows.y, narrow=FEW <= self._age + len(X) < SETTLED)
            if outside.any():
                self._warn_of_targets(y)

            self.buffer_ = rows.thinned(len(self.mix_.gaps))
            self._learn_from(rows, block, draws)
            self.buffer_ = self._follow_creep(self._look_for_creep(self.buffer_, block), block)
        return self

    def _start_stream(self, X: NDArray[Any], y: NDArray[Any]) -> ReplayBuffer:
        """A trained model has no rows, so random inputs with its own answers stand in for them.

        That is pseudo-rehearsal. It keeps a class that the stream does not show.
        """
        classes, count = self._classes_of(y)
        self.mix_ = ClassMix.even(count)
        if self._untrained:
            self.detector_ = ChangeDetector(changed=0)
            return ReplayBuffer(X, y, classes, classes)[:0]
        constant = np.ones(JUDGED)  # the errors of a constant answer are surprises to begin with
        self.detector_ = ChangeDetector(self.updates_ - SETTLED - IMAGINED, constant)
        x = self._imagined(np.clip(self.scaler_.scaled(X[:IMAGINED]), -2, 2))
        X = self.scaler_.centre + x / np.where(self.scaler_.gain == 0, 1, self.scaler_.gain)
        y = self._answers(self._estimate(x))
        return ReplayBuffer(X, y, self._classes_of(y)[0], self.updates_ + np.arange(-IMAGINED, 0))

    def _imagined(self, real: Reals) -> Reals:
        """Scaled inputs: half of a real row, and noise of the kind that the first layer heeds."""
        rng, first, scaler = self._rng(), self._layers()[0][:, :-1], self.scaler_
        noise = rng.normal(size=(IMAGINED, len(first))) @ first * (scaler.gain != 0)
        noise *= np.sqrt(scaler.power * IMAGINED / max(np.sum(noise**2), 1e-9))
        x = rng.choice(real, IMAGINED) / 2 + noise
        return np.where(scaler.centre == 0, np.clip(x, 0, 1), x)  # as a column that keeps its zeros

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

    def _look_for_a_jump(
        self, rows: ReplayBuffer, block: ReplayBuffer, outside: NDArray[np.bool_]
    ) -> None:
        """A run of surprises is a change, unless the inputs and the targets are both new.

        Then the stream has only moved on, to another class or range, and the old rows still hold.
        """
        judged = block[:JUDGED]
        errors = self._errors(judged.X, judged.y)
        self.detector_ = detector = self.detector_.after(judged.times, errors, outside[:JUDGED])
        if not detector.alarm:
            return
        self.detector_, self.levels_ = ChangeDetector(detector.changed), None
        before, after = rows[rows.times < detector.onset], rows[rows.times >= detector.onset]
        if len(before) and self._are_alike(before.sample(JUDGED), after.sample(JUDGED)):
            self.detector_ = ChangeDetector(detector.onset)

    def _are_alike(self, these: ReplayBuffer, those: ReplayBuffer) -> bool:
        """In their inputs, or in their targets."""
        inputs = alike(self.scaler_.scaled(these.X), self.scaler_.scaled(those.X))
        return inputs or alike(self._wanted(these.y), self._wanted(those.y))

    def _look_for_stale_rows(self, rows: ReplayBuffer, block: ReplayBuffer) -> None:
        """A slow change shows when old rows, though they are replayed, are answered badly."""
        if not _check_is_due(block):
            return
        since = (rows.times >= self.detector_.changed) & (rows.times < self.updates_)
        old = rows[since & self.mix_.present[rows.classes]]
        if len(old := old.sample(JUDGED)):
            self.detector_ = self.detector_.without_stale(old.times, self._errors(old.X, old.y))

    def _since_the_change(self, rows: ReplayBuffer) -> ReplayBuffer:
        """A class keeps its earlier rows while it is absent, and until it has a later one."""
        changed = self.detector_.changed
        renewed = self.mix_.present & (self.mix_.latest >= max(changed, 0))
        stale = (rows.times < changed) & renewed[rows.classes]
        return rows[~stale] if stale.any() else rows

    def _look_for_creep(self, rows: ReplayBuffer, block: ReplayBuffer) -> ReplayBuffer:
        """A column creeps if it has a trend, and the latest rows make more sense without that."""
        if not _check_is_due(block):
            return rows
        latest = rows[-2 * JUDGED :]
        if trends(latest.times, self._wanted(latest.y)).any():  # then the inputs' trend is real
            self.levels_ = None
            return rows
        levels = np.full(rows.X.shape[1], np.nan) if self.levels_ is None else self.levels_
        slopes = trends(latest.times, latest.X) * np.isnan(levels)
        if not slopes.any():
            return rows
        ages = latest.times[-1] - latest.times
        X = latest.X + np.outer(ages, slopes)  # as if all had come just now
        lags = np.array([0, 0.5, 1]) * ages.mean()  # the weights are somewhat behind
        error = min(self._errors(X - lag * slopes, latest.y).mean() for lag in lags)
        if error >= CLEARLY * self._errors(latest.X, latest.y).mean():
            return rows
        self.levels_ = np.where(slopes != 0, X.mean(axis=0) - LAG * slopes, levels)
        return replace(latest, X=X)

    def _follow_creep(self, rows: ReplayBuffer, block: ReplayBuffer) -> ReplayBuffer:
        """A creeping column's centre, and its kept values, move with its running mean."""
        if self.levels_ is None:
            return rows
        step = np.nan_to_num(block.X.mean(axis=0) - self.levels_) * -np.expm1(-len(block) / LAG)
        self.levels_ = self.levels_ + step
        self.scaler_ = replace(self.scaler_, centre=self.scaler_.centre + step)
        return replace(rows, X=rows.X + step)

    def _draws(self, new: int) -> int:
        most = DRAWS // 2 if self.program_.weight_count > LARGE else DRAWS
        return max(2, int(most * min(1, SHORT / new) ** 0.5))

    def _learn_from(self, rows: ReplayBuffer, block: ReplayBuffer, draws: int) -> None:
        """One draw for each new row follows the block's own classes, and the rest their mix."""
        new, shares = len(block), self.mix_.shares
        due = (draws - 1) * shares + np.bincount(block.classes, minlength=len(shares)) / new
        due *= self._class_weights(shares) + 1e-12  # classes that all weigh 0 weigh alike
        order = rows.draw(new * draws, due, HORIZON + new, self._rng()).reshape(new, draws)

        def samples(chosen: Rows) -> Sequence[Words]:
            drawn = order[chosen].ravel()
            targets = self._targets(rows.y[drawn])(np.arange(len(drawn)))
            return self.scaler_.words(rows.X, drawn), targets

        self.replays_ += order.size - new
        self._learn_more(samples, Schedule(new, 1, (self._stream_rate(),), None))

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


def _check_is_due(block: ReplayBuffer) -> bool:
    return bool((block.times[-1] + 1) // CHECK > block.times[0] // CHECK)
