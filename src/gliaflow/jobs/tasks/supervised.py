"""Tasks with a teacher: a table in, and labels or numbers out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas import DataFrame

import gliaflow

from ...data.columns import (
    find_column,
    is_label,
    is_number,
    is_unnamed,
    pick,
    split_target,
    suggest_column,
    windows,
)
from ...data.encoding import Encoder
from ...data.layout import Layout
from ...data.names import category_key, column_key, match
from ...data.recipe import Recipe
from ...errors import InputError
from ...estimators.base import GliaEstimator
from ...rules import RULES
from ...wording import either
from ..spec import Spec
from .base import Data, Query, Scores, Task, held_out, numbered, split
from .tables import Reading, layout_of, without

if TYPE_CHECKING:
    TableModel = gliaflow.GliaClassifier | gliaflow.GliaRegressor | gliaflow.CustomRule

# A column that numbers the rows gives the labels away, if the rows are sorted by them.
_ROW_NUMBERS = {"id", "index", "row", "rowid", "rownames", "no", "no.", "#"}


class SupervisedTask(Task["TableModel"]):
    """`mfe` and `lms`. The target decides between a classifier and a regressor."""

    data_keys = frozenset({"target", "task", "ignore", "window", "test_share"})

    def estimator(self, data: Data) -> "TableModel":
        return gliaflow.GliaClassifier() if data.labels else gliaflow.GliaRegressor()

    def example(self, spec: Spec) -> Data:
        from sklearn.datasets import load_digits

        return self._split(spec, *load_digits(return_X_y=True))

    def read(self, spec: Spec) -> Data:
        wanted, reading = spec.data, Reading(layout_of(spec.data))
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
        [inputs] = without([table], [target, *ignored])
        if wanted.window > 1 or column_key(inputs.columns[0]) in _ROW_NUMBERS:
            inputs = reading.without_clock(inputs)
        recipe = Recipe((tuple(inputs.columns),), target, wanted.window)
        # Windows are formed first, as a row with no target still belongs to its neighbours'.
        X = windows(reading.counted(inputs), wanted.window)
        _, y, dropped = split_target(table.iloc[wanted.window - 1 :], target)
        if dropped:
            reading.notes.append(f"{dropped:,} rows are left out: they have no {target!r}")
            X = X.loc[y.index]
        data = self._split(spec, X, y)
        reading.notes += Encoder.fit(data.train[0]).notes
        return replace(data, recipe=recipe, **reading.told())

    def _split(self, spec: Spec, X: Any, y: Any) -> Data:
        labels = is_label(y) if spec.data.task is None else spec.data.task == "classify"
        if not labels and not is_number(pd.Series(y)):
            raise InputError(f"the target, {y.name!r}, holds text, so it cannot be regressed")
        y = np.asarray(y, None if labels else np.float64)
        if labels and y.dtype.kind in "Of":
            y = y.astype(str).astype(object)
        classes = pd.factorize(y)[0] if labels else None
        if classes is not None and not classes.any():
            raise InputError(f"the target is always {y[0]}, so there is nothing to tell apart")
        return split((X, y), held_out(len(y), spec, classes), labels=labels)

    def widths(self, data: Data) -> tuple[int, ...]:
        X, y = data.train
        inputs = len(Encoder.fit(X).inputs) if isinstance(X, DataFrame) else X.shape[1]
        return inputs, len(pd.unique(y)) if data.labels else 1

    def score(self, model: "TableModel", data: Data) -> Scores:
        X, y = data.test
        return grade(model, model.predict(X), y)

    def suited(self, model: "TableModel", data: Data) -> Data:
        return data if model.encoder_ else as_numbers(data, model.input_names is not None)

    def asked(self, data: Data) -> tuple[Any, ...]:
        return data.test[:1]

    def query(self, model: "TableModel", files: Sequence[str], layout: Layout) -> Query:
        recipe, reading = model.recipe_, Reading(layout)
        inputs = table = reading.table(files)
        encoder, targets = model.encoder_, None
        columns = recipe.columns[0] if recipe.columns else ()
        # With no header, a file that lacks the target has its other columns in new positions.
        if is_unnamed(table.columns) and table.shape[1] == len(columns):
            inputs = pick(table, columns)
        elif recipe.target in table.columns:
            targets = table[recipe.target].iloc[recipe.window - 1 :]
        if recipe.window > 1 or (columns and encoder is None):
            inputs = pick(inputs, columns)
        elif encoder is None:
            names = range(model.n_features_in_) if model.input_names is None else model.input_names
            inputs = pick(inputs, list(map(str, names)))
        X: Any = windows(
            reading.counted(inputs.drop(columns=_spare(inputs, columns))), recipe.window
        )
        if encoder is None:
            X = _numbers(X, model.input_names is not None)
        elif unknown := encoder.unknown(X):
            reading.notes.append(f"{unknown:,} cells hold text that is new, and count as missing")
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


def _spare(table: DataFrame, columns: Sequence[str]) -> list[str]:
    """Columns that were not learnt from, where the rest are all there under their own names."""
    known = set(columns)
    return (
        [name for name in table.columns if name not in known]
        if known and known <= set(table)
        else []
    )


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


def grade(model: GliaEstimator, answers: Any, targets: Any) -> Scores:
    """Rows whose target is missing do not count."""
    known = ~pd.isna(np.asarray(targets))
    answers, targets = np.asarray(answers)[known], np.asarray(targets)[known]
    if not known.any():
        return {}
    if (labels := model.class_labels) is not None:
        wanted, got = (match(side, labels, category_key) for side in (targets, answers))
        return {"accuracy": float(np.mean(np.equal(wanted, got)))}
    if not is_number(pd.Series(targets)):
        return {}
    error, spread = np.mean((answers - targets) ** 2), np.var(targets)
    fit = {"r2": float(1 - error / spread)} if spread else {}
    return fit | {"rms_error": float(np.sqrt(error))}
