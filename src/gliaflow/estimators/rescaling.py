"""Changing the scale under a network that has learnt, when new rows have left it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..golden_model.formats import SIGNAL, Reals
from .column_stats import ColumnStats
from .saturation import RANGE, reach, saturated
from .scaling import Scaler, power
from .supervised import SupervisedEstimator

SLACK = 2.5  # a scale stands until the right one is this many times, or this many units, away


class RescalingEstimator(SupervisedEstimator):
    def _scale_targets(self, y: NDArray[Any]) -> None:
        """Choose the targets' scale afresh, if they have one."""

    def _rescale_targets(self, y: NDArray[Any], narrow: bool) -> None:
        """Follow the targets' scale, if they have one."""

    def _targets_outside(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        return np.zeros(len(y), np.bool_)

    def _outside(self, X: NDArray[Any], y: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows saturate."""
        return saturated(self.scaler_.words(X, np.arange(len(X)))) | self._targets_outside(y)

    def _woken(self, X: NDArray[Any]) -> bool:
        """Whether a column that was constant has moved."""
        still = self.scaler_.gain == 0
        centre = self.scaler_.centre[still]
        return bool(np.any(np.abs(X[:, still] - centre) > 1e-12 * np.abs(centre)))

    def _make_room(self, X: NDArray[Any], y: NDArray[Any]) -> None:
        if self._outside(X, y).any() or self._woken(X):
            self._rescale(X, y, narrow=False)

    def _rescale(self, X: NDArray[Any], y: NDArray[Any], narrow: bool) -> None:
        """Follow these rows' scale. The weights undo the change, so that the answers stay."""
        stats, old = ColumnStats.of(X), self.scaler_
        self.scaler_ = new = following(old, Scaler.of(stats), stats, (-RANGE, RANGE), narrow)
        self.reach_ = reach(stats, new, self.reach_ * (new.gain == old.gain))
        if new is not old:
            self._change_network(self._network(self.network_.widths))
            self._set_layer(0, carried_inputs(self._layers()[0], old, new, self._weight_limit))
        self._rescale_targets(y, narrow)

    def _errors(self, X: NDArray[Any], y: NDArray[Any]) -> Reals:
        """Each row's squared error, in the units of the outputs."""
        return np.sum((self._estimate(self._held(X)) - self._wanted(y)) ** 2, axis=1)

    def _held(self, X: NDArray[Any]) -> Reals:
        return np.clip(self.scaler_.scaled(X), -RANGE, RANGE)

    def _wanted(self, y: NDArray[Any]) -> Reals:
        return SIGNAL.real(self._targets(y)(np.arange(len(y))))

    def _set_layer(self, index: int, values: Reals) -> None:
        weights, form = list(self.weights_), self.network_.weight_format
        weights[index] = values if weights[index].dtype.kind == "f" else form.quantise(values)
        self.state_ = replace(self.state_, weights=weights)

    @property
    def _weight_limit(self) -> float:
        form = self.network_.weight_format
        return float(form.real(form.highest))


def following(
    old: Scaler, wanted: Scaler, stats: ColumnStats, span: tuple[float, float], narrow: bool
) -> Scaler:
    """`old`, with `wanted`'s scale for the columns that pass `span` or are far from it.

    Without `narrow` a scale only widens: a signal that has gone quiet may well come back.
    """
    size = np.abs(old.gain)
    gain = wanted.gain if narrow else np.minimum(size, wanted.gain)
    gain = np.where(size == 0, wanted.gain, np.where(gain == 0, size, gain))
    ends = old.scaled(np.array([stats.low, stats.high]))
    moves = (size == 0) | (ends.min(axis=0) < span[0]) | (ends.max(axis=0) > span[1])
    if narrow:
        moves |= (size > SLACK * gain) | (gain > SLACK * size)
        moves |= (np.abs(wanted.centre - old.centre) * gain > SLACK) & (wanted.gain > 0)
    # A column that is still constant stays as it was, so that its move can be seen.
    moves &= gain > 0
    if not moves.any():
        return old
    # A new constant, outside the span, is brought to the centre.
    centre = np.where(moves, np.where(wanted.gain > 0, wanted.centre, stats.mean), old.centre)
    gain = np.where(moves, gain, old.gain)
    whole = None if old.whole is None else old.whole & (stats.whole | ~moves)
    return Scaler(centre, gain, power(stats, centre, gain), whole)


def carried_inputs(layer: Reals, old: Scaler, new: Scaler, limit: float) -> Reals:
    """The first layer that gives the same dendrites under the new scale.

    Weights end at ±`limit`. A column that would need far more keeps the weights that it has.
    """
    ratio = np.divide(old.gain, new.gain, out=np.ones(len(old.gain)), where=new.gain != 0)
    shift, weights = new.scaled(old.centre), layer[:, :-1]
    fits = np.sqrt(np.mean(weights**2, axis=0)) * np.abs([ratio, ratio * shift]).max(axis=0) < limit
    weights = np.clip(weights * np.where(fits, ratio, 1), -limit, limit)
    return np.column_stack([weights, layer[:, -1] - np.sum(weights * shift * fits, axis=1)])


def carried_outputs(layer: Reals, old: Scaler, new: Scaler, limit: float) -> Reals:
    """The same for a linear last layer, and the scale of its targets."""
    ratio = np.divide(new.gain, old.gain, out=np.zeros(len(old.gain)), where=old.gain != 0)
    carried = layer * ratio[:, None]
    carried[:, -1] += (old.centre - new.centre) * new.gain
    return np.where(np.abs(carried).max(axis=1, keepdims=True) < limit, carried, layer)
