"""Watching a labelled stream for jumps, slow changes and creeping sensors."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import Reals
from .drift import ChangeDetector, alike, clearly_less, linear_error, trends
from .replay import ClassMix, ReplayBuffer
from .rescaling import SLACK, RescalingEstimator

# In rows.
JUDGED = 256  # the most that a test is tried on
CHECK = 32  # between the searches for a slow change
LATELY = 128  # that a column's present mean and spread are taken from


class WatchingEstimator(RescalingEstimator):
    """`rows` is all that the stream has kept, and ends with the new `block`."""

    mix_: ClassMix
    detector_: ChangeDetector
    levels_: Reals | None = None  # the running mean of each creeping column, and NaN for others

    def _without_stale(
        self, rows: ReplayBuffer, block: ReplayBuffer, outside: NDArray[np.bool_]
    ) -> ReplayBuffer:
        """Drop the rows from before a change. A class keeps its own until it has a later one."""
        self._look_for_a_jump(rows, block, outside)
        if _check_is_due(block):
            self._look_for_stale_rows(rows)
            self._look_for_fading(rows)
            self._look_for_lost_detail(rows)
        changed = self.detector_.changed
        renewed = self.mix_.present & (self.mix_.latest >= max(changed, 0))
        stale = (rows.times < changed) & renewed[rows.classes]
        return rows[~stale] if stale.any() else rows

    def _follow_creep(self, rows: ReplayBuffer, block: ReplayBuffer) -> ReplayBuffer:
        """A creeping column's centre, and its kept values, move with its running mean."""
        if _check_is_due(block):
            rows = self._look_for_creep(rows)
        if self.levels_ is None:
            return rows
        share = 1 - np.exp(-len(block) / LATELY)
        step = share * np.nan_to_num(block.X.mean(axis=0) - self.levels_)
        self.levels_ = self.levels_ + step
        self.scaler_ = replace(self.scaler_, centre=self.scaler_.centre + step)
        return replace(rows, X=rows.X + step)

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
        before, after = rows[rows.times < detector.onset], rows[rows.times >= detector.onset]
        stale = len(before) and self._are_alike(before.sample(JUDGED), after.sample(JUDGED))
        changed = detector.onset if stale else detector.changed
        self.detector_, self.levels_ = ChangeDetector(changed, self.updates_), None

    def _are_alike(self, these: ReplayBuffer, those: ReplayBuffer) -> bool:
        """In their inputs, or in their targets. A run of one class is like nothing."""
        if self.class_labels is not None and not np.ptp(those.classes):
            return False
        inputs = alike(self._held(these.X), self._held(those.X))
        return inputs or alike(self._wanted(these.y), self._wanted(those.y))

    def _look_for_stale_rows(self, rows: ReplayBuffer) -> None:
        """Old rows are contradicted if they are answered badly, and later inputs are alike."""
        since = (rows.times >= self.detector_.changed) & (rows.times < self.updates_)
        old = rows[since & self.mix_.present[rows.classes]].sample(JUDGED)
        stale = old[: self.detector_.surprises(self._errors(old.X, old.y))] if len(old) else old
        if len(stale) and alike(self._held(stale.X), self._held(rows.X[-2 * JUDGED :])):
            self.detector_ = replace(self.detector_, changed=int(stale.times[-1]) + 1)

    def _look_for_fading(self, rows: ReplayBuffer) -> None:
        """A column has faded if its spread has fallen, and the rows make more sense at the old."""
        latest, usual = rows[-LATELY:], rows.sample(JUDGED).X
        mean, spread = latest.X.mean(axis=0), latest.X.std(axis=0)
        gain = np.divide(usual.std(axis=0), spread, out=np.ones(len(mean)), where=spread > 0)
        in_place = np.abs(mean - usual.mean(axis=0)) < usual.std(axis=0) / 2
        if (faded := in_place & (gain > SLACK)).any():
            X = np.where(faded, mean + gain * (latest.X - mean), latest.X)
            if clearly_less(self._errors(X, latest.y), self._errors(latest.X, latest.y)):
                self.detector_ = ChangeDetector(int(latest.times[0]), self.updates_)

    def _look_for_lost_detail(self, rows: ReplayBuffer) -> None:
        """A stream that has settled far off may be too fine for a scale that holds both ranges.

        It is if a regressor misses half of the variance, and a straight line under a third.
        Then the old range goes.
        """
        if self.class_labels is not None:
            return
        latest, kept = rows[-2 * JUDGED :], rows.sample(JUDGED).X
        apart = np.abs(latest.X.mean(axis=0) - kept.mean(axis=0))
        far = apart > np.maximum(SLACK * latest.X.std(axis=0), kept.std(axis=0) / 2)
        if not far.any() or trends(latest.times, latest.X).any():
            return
        targets, error = self._wanted(latest.y), self._errors(latest.X, latest.y).mean()
        if 3 * linear_error(latest.X, targets) < targets.var(axis=0).sum() < 2 * error:
            self.detector_ = ChangeDetector(int(latest.times[0]), self.updates_)

    def _look_for_creep(self, rows: ReplayBuffer) -> ReplayBuffer:
        """A column creeps if it has a trend, and the latest rows make more sense without that."""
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
        errors = self._errors(latest.X, latest.y)
        lags = np.array([0, 0.5, 1]) * ages.mean()  # the weights are somewhat behind
        if not any(clearly_less(self._errors(X - lag * slopes, latest.y), errors) for lag in lags):
            return rows
        self.levels_ = np.where(slopes != 0, X.mean(axis=0) - LATELY * slopes, levels)
        return replace(latest, X=X)


def _check_is_due(block: ReplayBuffer) -> bool:
    period = max(CHECK, block.X.shape[1])  # a search of wide rows is dear
    return bool((block.times[-1] + 1) // period > block.times[0] // period)
