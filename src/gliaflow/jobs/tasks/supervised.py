"""Tasks with a teacher: a table in, and labels or numbers out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas import DataFrame

import gliaflow

from ...data.columns import find_column, is_number, is_unnamed, pick, suggest_column
from ...data.encoding import Encoder
from ...data.layout import Layout
from ...data.names import category_key, match
from ...data.order import Clock
from ...data.sliding import slid
from ...errors import InputError
from ...estimators.base import GliaEstimator
from ...rules import RULES
from ...wording import either
from ..scores import Scores, grade
from ..spec import Spec
from .base import OPTIONAL_KEYS, Data, Query, Task, held_as, numbered, split
from .screening import inputs_of, spelt, targets_of, unnamed_clock
from .splitting import Split, held_out
from .tables import Reading, without

if TYPE_CHECKING:
    TableModel = gliaflow.GliaClassifier | gliaflow.GliaRegressor | gliaflow.CustomRule


class SupervisedTask(Task["TableModel"]):
    """`mfe` and `lms`. The target decides between a classifier and a regressor."""

    data_keys = OPTIONAL_KEYS - {"sensors"}

    def estimator(self, data: Data) -> "TableModel":
        return gliaflow.GliaClassifier() if data.labels else gliaflow.GliaRegressor()

    def example(self, spec: Spec) -> Data:
        from sklearn.datasets import load_digits

        X, y = load_digits(return_X_y=True)
        labels = spec.data.task != "regress"
        y = _as_array(y, labels)
        return split((X, y), _rows(spec, y, labels), labels=labels)

    def read(self, spec: Spec, reading: Reading) -> Data:
        wanted, window = spec.data, spec.data.window
        table = reading.table(wanted.files)
        if wanted.target is None:
            others = either(name for name, rule in RULES.items() if not rule.needs_target)
            raise InputError(
                f"name the column to predict with --target; {suggest_column('', table)}. "
                f"With no target, choose --rule {others}"
            )
        target = find_column(table, wanted.target)
        ignored = [find_column(table, key) for key in wanted.ignore]
        if target in ignored:
            raise InputError(f"column {target!r} is the target, so it cannot be ignored")
        y, labels = targets_of(table, target, wanted.task, reading)
        clock = reading.order(without([table], [target])[0])
        [inputs] = without([table], [target, *ignored])
        inputs = reading.counted(reading.checked(inputs_of(inputs, y, labels, wanted, reading)))
        recipe = reading.recipe([inputs], target, window)
        clock = clock or (unnamed_clock(inputs, y, labels) if window == 1 else None)

        y = _answerable(y, len(table), window, reading)
        learnt, tested = rows = _rows(spec, y.to_numpy(), labels, clock)
        train = _samples(inputs, y.iloc[learnt], window, labels)
        test = _samples(inputs, y.iloc[tested], window, labels) if len(tested) else train
        data = Data(train, test, recipe, len(y), held_as(rows), labels=labels)
        if wanted.test:
            data = data.tested_on(self._test(wanted.test, reading, train[1], labels))
        encoder = Encoder.fit(train[0])
        reading.notes += encoder.notes
        reading.notes += encoder.notes_on_text(
            data.test[0] if wanted.test else slid(inputs, window)
        )
        return replace(data, **reading.told())

    def _test(
        self, files: Sequence[str], reading: Reading, taught: Any, labels: bool
    ) -> tuple[Any, ...]:
        recipe = reading.learnt
        table = reading.table(files, recipe.columns[0])
        target = find_column(table, str(recipe.target))
        y, _ = targets_of(table, target, "classify" if labels else "regress", reading)
        inputs = reading.counted(reading.checked(pick(table, recipe.columns[0])))
        seen = pd.unique(y) if labels else []
        for label, at in zip(seen, match(seen, pd.unique(taught), category_key), strict=True):
            if at < 0:
                reading.notes.append(f"class {str(label)!r} of the test rows is never taught")
        y = _answerable(y, len(table), recipe.window, reading)
        return _samples(inputs, y, recipe.window, labels)

    def widths(self, data: Data) -> tuple[int, ...]:
        X, y = data.train
        inputs = len(Encoder.fit(X).inputs) if isinstance(X, DataFrame) else X.shape[1]
        return inputs, len(pd.unique(y)) if data.labels else 1

    def score(self, model: "TableModel", data: Data) -> Scores:
        X, y = data.test
        return graded(model, model.predict(X), y)

    def suited(self, model: "TableModel", data: Data) -> Data:
        return data if model.encoder_ else as_numbers(data, model.input_names is not None)

    def asked(self, data: Data) -> tuple[Any, ...]:
        return data.test[:1]

    def query(self, model: "TableModel", files: Sequence[str], layout: Layout) -> Query:
        recipe, encoder = model.recipe_, model.encoder_
        reading, columns = Reading(layout, recipe, answering=True), _needed(model)
        table, targets = reading.table(files, columns), None
        # With no header, a file that lacks the target has its other columns in new positions.
        bare = is_unnamed(table.columns) and table.shape[1] == len(columns)
        if recipe.target in table.columns and not bare:
            targets = _targets(table, model, reading).iloc[recipe.window - 1 :]
        if encoder and recipe.window == 1 and not bare:  # a column that it left out may be absent
            used = encoder.used(table)
        else:
            used = pick(table, columns)
        X: Any = slid(reading.counted(reading.checked(used)), recipe.window)
        if encoder is None:
            X = _numbers(X, model.input_names is not None)
        else:
            reading.notes += encoder.notes_on_text(X)
        if reading.missing and recipe.window == 1 and (empty := table.isna().all(axis=1)).any():
            reading.missing -= int(empty.sum()) * used.shape[1]
            reading.notes.append(f"{empty.sum():,} rows are empty, and so are their answers")
            return Query((X,), targets, empty=empty.to_numpy(), **reading.told())
        return Query((X,), targets, **reading.told())

    def answer(self, model: "TableModel", inputs: tuple[Any, ...]) -> DataFrame:
        answers, name = model.predict(*inputs), model.recipe_.target
        name = "prediction" if name is None or name.isdecimal() else name
        return DataFrame({name: answers}) if answers.ndim == 1 else numbered(answers, name)


class SpikingTask(SupervisedTask):
    def estimator(self, data: Data) -> "TableModel":
        if not data.labels:
            raise InputError(
                "the spiking mode only classifies; for numbers as labels, add --task classify"
            )
        return gliaflow.SpikingClassifier()


def _rows(spec: Spec, y: Any, labels: bool, clock: Clock | None = None) -> Split:
    if labels and len(pd.unique(y)) == 1:
        raise InputError(f"the target is always {y[0]}, so there is nothing to tell apart")
    return held_out(len(y), spec, y if labels else None, clock)


def _answerable(y: pd.Series, rows: int, window: int, reading: Reading) -> pd.Series:
    """The targets of the rows that end a window."""
    if y.index[-1] < window - 1:
        raise InputError(f"window is {window}; it must be from 1 to the {y.index[-1] + 1:,} rows")
    y = y.loc[window - 1 :]
    if dropped := rows - window + 1 - len(y):
        reading.notes.append(f"{dropped:,} rows are left out: they have no {y.name!r}")
    return y


def _samples(inputs: DataFrame, y: pd.Series, window: int, labels: bool) -> tuple[Any, ...]:
    """The windows that end at y's rows. A row with no target still belongs to its neighbours'."""
    first, last = y.index[0], y.index[-1]
    X = slid(inputs.iloc[first - window + 1 : last + 1], window, y.index - first)
    return X, _as_array(y, labels)


def _as_array(y: Any, labels: bool) -> Any:
    y = np.asarray(y, None if labels else np.float64)
    return y.astype(str).astype(object) if labels and y.dtype.kind in "Of" else y


def _needed(model: "TableModel") -> Sequence[str]:
    """The columns that a model takes, whether it learnt from files or in Python."""
    if model.recipe_.columns:
        return model.recipe_.columns[0]
    names = range(model.n_features_in_) if model.input_names is None else model.input_names
    return list(map(str, names))


def _targets(table: DataFrame, model: "TableModel", reading: Reading) -> pd.Series:
    name = str(model.recipe_.target)
    if model.class_labels is None:
        return reading.checked(table[[name]])[name]
    if not is_number(table[name]) or table[name].isna().all():
        return table[name]
    return spelt(table, name).astype(object).reindex(table.index)


def as_numbers(data: Data, named: bool) -> Data:
    if not isinstance(data.train[0], DataFrame):
        return data
    return data.mapped(lambda X, y: (_numbers(X, named), y))


def _numbers(table: DataFrame, named: bool) -> Any:
    """The table for a model that learnt from bare numbers, and so cannot fill a gap."""
    for name, values in table.items():
        if not is_number(values) or values.hasnans:
            raise InputError(f"column {name!r} has text or gaps, and this model takes only numbers")
    return table if named else table.to_numpy()


def graded(model: GliaEstimator, answers: Any, targets: Any) -> Scores:
    weighted = model.get_params().get("class_weight") is not None
    return grade(answers, targets, model.class_labels, weighted)
