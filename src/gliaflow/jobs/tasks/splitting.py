"""Which rows are held out for the score."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...data.order import Clock
from ...errors import InputError
from ..spec import Spec

Split = tuple[NDArray[np.intp], NDArray[np.intp]]  # the rows to learn, and the rows to test


def held_out(count: int, spec: Spec, labels: Any = None, clock: Clock | None = None) -> Split:
    """Rows in time order are held out from the end; of others each class gives its share."""
    wanted = spec.data
    share, in_time = 0 if wanted.test else wanted.test_share, clock or wanted.window > 1
    way = wanted.hold_out or ("end" if in_time else "random")
    codes, names = pd.factorize(np.zeros(count) if labels is None else np.asarray(labels))
    by_age = np.arange(count)[:: -1 if clock and clock.backwards and not clock.restarts else 1]
    if way == "random":
        if wanted.window > 1:
            raise InputError("windows overlap, so they cannot be held out at random")
        return _parted(_at_random(codes, share, spec.seed), 1)
    if way == "end":
        learnt, tested = _parted(_ends(by_age, np.zeros(count, int), share), wanted.window)
        untaught = np.setdiff1d(codes[tested], codes[learnt])
        if spec.model.start or not len(untaught):
            return learnt, tested
        # A clock that restarts shows separate recordings, which may well be sorted by class.
        if wanted.hold_out or not (clock and clock.restarts):
            why = f", as {clock.name} shows" if clock else ""
            raise InputError(
                f"the rows are in time order{why}, so the last {share:.0%} are held out, but class "
                f"{str(names[untaught[0]])!r} is only among those and would never be taught: "
                "give --hold-out class-ends, or a separate recording as --test FILE"
            )
    return _parted(_ends(by_age, codes, share), wanted.window)


def _at_random(codes: NDArray[np.intp], share: float, seed: int) -> NDArray[np.bool_]:
    """Each class keeps a row."""
    order = np.random.default_rng(seed).permutation(len(codes))
    order = order[np.argsort(codes[order], kind="stable")]
    test = np.diff(np.floor(np.arange(len(codes) + 1) * share)) > 0
    _, firsts, sizes = np.unique(codes[order], return_index=True, return_counts=True)
    test[firsts[np.add.reduceat(test.astype(int), firsts) == sizes]] = False
    return test[np.argsort(order)]


def _ends(by_age: NDArray[np.intp], codes: NDArray[Any], share: float) -> NDArray[np.bool_]:
    """The newest rows of each class."""
    newer = pd.Series(by_age).groupby(codes[by_age]).cumcount(ascending=False).to_numpy()
    test = np.empty(len(codes), np.bool_)
    test[by_age] = newer < (np.bincount(codes) * share).astype(int)[codes[by_age]]
    return test


def _parted(test: NDArray[np.bool_], window: int) -> Split:
    """No window that is learnt shares a row with one that is tested."""
    near = pd.Series(test).rolling(2 * window - 1, min_periods=1, center=True).max().to_numpy() > 0
    if near.all():
        return np.arange(len(test)), np.arange(0)
    return np.flatnonzero(~near), np.flatnonzero(test)
