"""The task of a rule that the user wrote. Its target is optional."""

from typing import TYPE_CHECKING

import numpy as np

from ...data.columns import windows
from ...data.recipe import Recipe
from ...estimators.custom import CustomRule
from ..spec import Spec
from .base import Data, Scores, Task
from .supervised import SupervisedTask, as_numbers, grade
from .tables import Reading, layout_of, without

if TYPE_CHECKING:
    from .supervised import TableModel


class CustomTask(SupervisedTask):
    has_float = False

    def estimator(self, data: Data) -> CustomRule:
        return CustomRule()

    def read(self, spec: Spec) -> Data:
        if spec.data.target is not None:
            return as_numbers(super().read(spec), named=False)
        reading = Reading(layout_of(spec.data))
        [table] = without([reading.table(spec.data.files)], spec.data.ignore)
        table = reading.signals(reading.without_clock(table))
        recipe = Recipe((tuple(table.columns),), None, spec.data.window)
        inputs = (windows(table, recipe.window).to_numpy(),)
        return Data(inputs, inputs, recipe, len(inputs[0]), **reading.told())

    def widths(self, data: Data) -> tuple[int, ...]:
        return super().widths(data) if data.train[1:] else (data.train[0].shape[1],)

    def score(self, model: "TableModel", data: Data) -> Scores:
        """What a rule answers is its own affair, unless it gives one of the labels."""
        if data.labels and np.ndim(answers := model.predict(data.test[0])) == 1:
            return grade(model, answers, data.test[1])
        return Task.score(self, model, data)
