"""A spec with its data read and its network planned: all that is checked before any tool runs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..backends import BackendChoice
from ..boards.catalogue import DEFAULT_BOARD, find_board
from ..data.names import category_key, match
from ..errors import InputError
from ..estimators.base import GliaEstimator, Progress
from ..estimators.resumable import ResumableEstimator
from ..golden_model.program import Program
from .fit_check import check_fit
from .scores import Scores
from .spec import ModelSpec, Spec
from .tasks import task_for
from .tasks.base import Data, Task
from .warm_start import keep_shape, prepare


@dataclass(frozen=True)
class Job:
    spec: Spec
    task: Task[Any]
    data: Data
    start: ResumableEstimator | None = None  # a fitted model to go on from
    file: Path | None = None  # the spec's own

    @classmethod
    def of(cls, spec: Spec, file: Path | None = None, on_board: bool | None = None) -> "Job":
        """`on_board` says whether the network must fit; by default, if the spec names a board."""
        board = find_board(spec.board or DEFAULT_BOARD)
        job = cls(*prepare(spec), file)
        settings = job.estimator().get_params()
        if spec.board is not None if on_board is None else on_board:
            check_fit(board, job.plan, settings if job.start is None else {})
        else:
            job.plan({})
        return job

    @property
    def name(self) -> str:
        """What results are named after: the spec's file, or else the first of the data."""
        first = self.file or self.spec.paths()[0]
        return Path(first.name.removesuffix(".gz")).stem.removesuffix(".used")

    @property
    def board(self) -> str:
        return self.spec.board or DEFAULT_BOARD

    @property
    def inputs(self) -> list[Path]:
        """Every file that the job reads."""
        return [*self.spec.paths(), *filter(None, [self.file])]

    @cached_property
    def program(self) -> Program:
        return self.plan({})

    @cached_property
    def _widths(self) -> tuple[int, ...]:
        return self.task.widths(self.data)

    @property
    def learns(self) -> bool:
        """With no epochs, a model to start from is only scored and saved."""
        return self.start is None or self.spec.model.epochs != 0

    def plan(self, settings: Mapping[str, Any]) -> Program:
        if self.start is not None:
            return self.start.program_
        return self.estimator().set_params(**settings).plan(*self._widths).program()

    def defaults(self) -> dict[str, Any]:
        """The estimator's own values for the keys of [model] that its rule has."""
        known = (self.start or self.task.estimator(self.data)).get_params()
        return {key: known[key] for key in ModelSpec.model_fields if key in known}

    def estimator(self, backend: BackendChoice = "golden") -> ResumableEstimator:
        model, given, defaults = self.spec.model, self.spec.model.parameters(), self.defaults()
        for key in given.keys() - defaults.keys():
            keys = ", ".join(name for name in defaults if name != "rule")
            raise InputError(f"rule {model.rule!r} has no setting {key!r}; it has {keys}")
        if "rule" in defaults and "rule" in model.model_fields_set:
            given["rule"] = model.rule
        if isinstance(weights := given.get("class_weight"), dict):
            labels = pd.unique(self.data.train[1]).tolist()  # a spec's keys are always text
            found = zip(weights.items(), match(weights, labels, category_key), strict=True)
            given["class_weight"] = {labels[at] if at >= 0 else key: w for (key, w), at in found}
        if self.start is None:
            estimator = self.task.estimator(self.data)
        else:
            estimator = deepcopy(self.start)
            keep_shape(given, defaults, model.start)
            given["epochs"] = given.get("epochs") or None
        estimator.set_params(**given, backend=backend, board=self.board)
        estimator.random_state, estimator.recipe_ = self.spec.seed, self.data.recipe
        return estimator

    def learn(
        self, model: ResumableEstimator, progress: Progress | None = None, **watch: Any
    ) -> ResumableEstimator:
        """Fit one of this job's estimators, or finish one of its checkpoints."""
        if not self.learns:
            return model
        with model.watch(progress, **watch), refusing_bad_data():
            if model.unfinished_ is not None:
                return model.resume(*self.data.train)
            return (model.fit if self.start is None else model.fit_further)(*self.data.train)

    def fitted(self) -> ResumableEstimator:
        return self.learn(self.estimator())

    def exercise(self, backend: BackendChoice, progress: Progress | None = None) -> None:
        """Learn on a backend, and answer the held-out rows there."""
        self.task.answer(self.learn(self.estimator(backend), progress), self.task.asked(self.data))

    @property
    def test_data(self) -> tuple[Any, Any]:
        X, y, *_ = *self.data.test, None
        return X, y

    def score(self, model: GliaEstimator) -> Scores:
        with refusing_bad_data():
            return self.data.judge(model) if self.data.judge else self.task.score(model, self.data)

    def varied(self, settings: Mapping[str, Any], seed: int) -> "Job":
        """The same data and split, with other keys under [model] and another seed."""
        changes = {f"model.{key}": value for key, value in settings.items()}
        spec = self.spec.changed(**changes, seed=seed)
        old, new = self.spec.model, spec.model
        if task_for(old.rule).entry != task_for(new.rule).entry or old.start != new.start:
            raise InputError("a sweep keeps to one kind of task, and to one model to start from")
        return replace(self, spec=spec)


@contextmanager
def refusing_bad_data() -> Iterator[None]:
    """scikit-learn's checks of the data raise plain ValueErrors."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"the data cannot be used: {' '.join(str(error).split())}") from error
