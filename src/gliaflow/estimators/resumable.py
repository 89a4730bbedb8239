"""A `fit` that keeps checkpoints, and can be taken up again with the same bits."""

import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..errors import InputError
from ..golden_model.network import Network
from .base import Data, GliaEstimator, Progress, Samples, fitted_attributes
from .persistence import save, stored_parameters
from .schedule import Schedule, in_batches

CHECKPOINT_SHARE = 0.05  # of a run's time, at most: reading weights back over a UART is slow
_FREE_TO_CHANGE = {"backend", "board", "random_state"}  # the seed has been drawn already


@dataclass(frozen=True)
class Checkpoints:
    path: str | Path | None = None
    every: float = 2.0

    def pause(self, spent: float) -> float:
        """Seconds from one checkpoint to the next. An `every` of 0 asks for one each batch."""
        return self.every and max(self.every, spent / CHECKPOINT_SHARE)


@dataclass(frozen=True)
class Unfinished:
    """Where a `fit` stopped, and enough to tell whether it is given the same job again."""

    schedule: Schedule
    done: int
    digest: int  # of the samples' words
    settings: dict[str, Any]


class ResumableEstimator(GliaEstimator):
    """A checkpoint is the fitted attributes, with `unfinished_` among them.

    It holds the scaling, the program and the schedule, so resuming chooses none of them again.
    """

    unfinished_: Unfinished | None = None
    _checkpoints = Checkpoints()

    @contextmanager
    def watch(
        self,
        progress: Progress | None = None,
        checkpoint: str | Path | None = None,
        every: float = Checkpoints.every,
    ) -> Iterator[Self]:
        """Inside this block, learning calls `progress(updates done, updates in all)`.

        `fit` also saves the model to `checkpoint` about `every` so many seconds, and on a failure.
        """
        self._progress, self._checkpoints = progress, Checkpoints(checkpoint, every)
        try:
            yield self
        finally:
            del self._progress, self._checkpoints

    def resume(self, X: Any, y: Any = None) -> Self:
        """Finish an interrupted `fit`, given the same data, as if nothing had happened."""
        if (unfinished := self.unfinished_) is None:
            raise InputError("there is nothing to resume: this model's fit was not interrupted")
        self._check_settings()
        settings, schedule = stored_parameters(self), unfinished.schedule
        for name in unfinished.settings.keys() - _FREE_TO_CHANGE:
            if not np.array_equal(settings[name], unfinished.settings[name]):
                raise _another_job("settings")
        try:
            data = self._take(X, y, reset=False)
            samples = self._samples(data)
        except ValueError as error:
            raise _another_job("data") from error
        if len(data[0]) != schedule.rows:
            raise _another_job(f"data, of {schedule.rows:,} rows")
        if _digest(samples, schedule) != unfinished.digest:
            raise _another_job("data")
        return self._fit_schedule(data, schedule, unfinished.done)

    def _fit_schedule(self, data: Data, schedule: Schedule, done: int = 0) -> Self:
        """All of `fit` after its preparation. A failure leaves the model at its last checkpoint."""
        samples, checkpoints = self._samples(data, schedule.epochs), self._checkpoints

        def keep(attributes: dict[str, Any], updates: int) -> None:
            self._restore(attributes)
            digest = _digest(samples, schedule)
            self.unfinished_ = Unfinished(schedule, updates, digest, stored_parameters(self))
            if checkpoints.path is not None:
                save(self, checkpoints.path, checkpoint=True)

        last = fitted_attributes(self), done
        try:
            with self._open() as backend:
                due = time.monotonic() + checkpoints.every
                for updates in self._follow(backend, samples, schedule, done):
                    now = time.monotonic()
                    if now >= due and updates < schedule.updates and not self._stub:
                        self._read_back(backend)
                        last = fitted_attributes(self), updates
                        if checkpoints.path is not None:
                            keep(*last)
                        due = now + checkpoints.pause(time.monotonic() - now)
                self._read_back(backend)
        except BaseException:
            if last[1]:
                keep(*last)
            else:  # nothing is learnt yet, so an earlier run's checkpoint file is left alone
                self._give_up(last[0])
            raise
        self._conclude()
        self.stream_rate_ = self._stream_rate()
        self._finish(data)
        return self

    def _start(self, network: Network) -> None:
        super()._start(network)
        self.unfinished_ = None

    def _conclude(self) -> None:
        self.unfinished_ = None
        super()._conclude()


def _digest(samples: Samples, schedule: Schedule) -> int:
    digest = 0
    for rows in in_batches(schedule.rows):
        for words in samples(rows):
            digest = zlib.crc32(np.ascontiguousarray(words).data, digest)
    return digest


def _another_job(what: str) -> InputError:
    return InputError(f"to resume, give the interrupted run's own {what}; or fit afresh")
