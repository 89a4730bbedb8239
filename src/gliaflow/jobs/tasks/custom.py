"""The task of a rule that the user wrote. Its target is optional."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from pandas import DataFrame

from ...data.columns import pick, windows
from ...estimators.custom import CustomRule
from ..blind_scores import some_rows, variance_kept
from ..scores import Scores
from ..spec import Spec
from .base import Data, Task
from .supervised import SupervisedTask, as_numbers, graded
from .tables import Reading, without

if TYPE_CHECKING:
    from .supervised import TableModel


class CustomTask(SupervisedTask):
    has_float = False

    def estimator(self, data: Data) -> CustomRule:
        return CustomRule()

    def read(self, spec: Spec, reading: Reading) -> Data:
        wanted = spec.data
        if wanted.target is not None:
            return as_numbers(super().read(spec, reading), named=False)

        def samples(table: DataFrame) -> tuple[Any, ...]:
            return (windows(reading.signals(reading.checked(table)), wanted.window).to_numpy(),)

        [table] = without([reading.table(wanted.files)], wanted.ignore)
        train = samples(table := reading.without_clock(table, wanted.keep))
        data = Data(train, train, reading.recipe([table], None, wanted.window), len(train[0]))
        if wanted.test:
            [columns] = data.recipe.columns
            data = data.tested_on(samples(pick(reading.table(wanted.test, columns), columns)))
        return replace(data, **reading.told())

    def widths(self, data: Data) -> tuple[int, ...]:
        return super().widths(data) if data.train[1:] else (data.train[0].shape[1],)

    def score(self, model: "TableModel", data: Data) -> Scores:
        """What a rule answers is its own affair, unless it gives one of the labels."""
        if data.labels and np.ndim(answers := model.predict(data.test[0])) == 1:
            return graded(model, answers, data.test[1])
        cost = Task.score(self, model, data)
        if not any(entry.name == "answer" for entry in model.program_.entries):
            return cost
        X = some_rows(data.test[0])
        return Scores(cost.values | {"variance_kept": variance_kept(X, model.predict(X))}, len(X))
