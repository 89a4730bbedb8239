"""Tasks with no teacher: paired sensors, mixtures and noisy recordings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pandas import DataFrame

from ...data.columns import find_column, has_column, pick
from ...data.layout import Layout
from ...data.order import Clock
from ...errors import InputError
from ..blind_scores import MOST_ROWS, dependence, estimated_snrs, some_rows
from ..scores import Scores, grade
from ..spec import Spec
from .base import OPTIONAL_KEYS, Data, Model, Query, Sound, Task, numbered, split
from .splitting import held_out
from .tables import Reading, holds, without

if TYPE_CHECKING:
    from gliaflow import PairedDenoiser, PairedSensors, SourceSeparator


class SensorTask(Task[Model]):
    """Learns from the readings of one sensor or two. Two come in a file each, or share one."""

    sensors: ClassVar[int] = 2
    keeps_units: ClassVar[bool] = False  # its answers are in those of the first sensor

    def example(self, spec: Spec) -> Data:
        from ...examples import unsupervised

        made = getattr(unsupervised, str(self.entry.example))(spec.seed)
        return Data(
            made.inputs,
            made.inputs,
            rows=len(made.inputs[0]),
            truth=made.truth,
            judge=lambda model: Scores(made.score(model), made.tested, made.constant),
        )

    def read(self, spec: Spec, reading: Reading) -> Data:
        wanted = spec.data
        tables = self._tables(reading, wanted.files, wanted.sensors)
        if wanted.sensors:
            if len(wanted.sensors) != 2:
                raise InputError(f"give the columns of 2 sensors, not {len(wanted.sensors)}")
            parts = [
                table[[find_column(table, key) for key in keys]]
                for table, keys in zip((tables[0], tables[-1]), wanted.sensors, strict=True)
            ]
        else:
            used = without(tables, [*wanted.ignore, *filter(None, [wanted.target])])
            parts = self._shared_out([reading.without_clock(t, wanted.keep) for t in used])
        inputs, labels = self._signals(parts, reading), _labels(tables, wanted.target)
        data = self._split(spec, inputs, labels, reading.order(tables[0]))
        data = replace(data, recipe=reading.recipe(parts))
        if wanted.test:
            tables = self._tables(reading, wanted.test, data.recipe.columns)
            data = data.tested_on(self._as_learnt(tables, reading))
            if labels is not None:
                data = replace(data, truth=[labels, _labels(tables, wanted.target)])
        return replace(data, **reading.told())

    def query(self, model: Model, files: Sequence[str], layout: Layout) -> Query:
        recipe = model.recipe_
        reading, sound = Reading(layout, recipe, answering=True), None
        inputs = self._as_learnt(self._tables(reading, files, recipe.columns), reading)
        if model.input_names is None:
            inputs = tuple(part.to_numpy() for part in inputs)
        if reading.sample_rate:
            own = reading.sample_type if self.keeps_units else None
            sound = Sound(reading.sample_rate, own, recipe.sample_type)
        return Query(inputs, sound=sound, **reading.told())

    def _tables(
        self, reading: Reading, files: Sequence[str], columns: Sequence[Sequence[str]]
    ) -> list[DataFrame]:
        """One for each sensor, or one for all. `columns` are each sensor's, if they are known."""
        parts, join = reading.parts(files), reading.layout.join
        needs = [name for names in columns for name in names]
        whole = len(set(needs)) == len(needs) > 0 and all(holds(t, needs) for _, t in parts)
        if len(files) != self.sensors or join == "rows" or (whole and not join):
            return [reading.joined(parts, needs)]
        return [reading.joined([part]) for part in parts]

    def _as_learnt(self, tables: list[DataFrame], reading: Reading) -> tuple[Any, ...]:
        columns = reading.learnt.columns
        if not columns:
            return self._signals(
                self._shared_out(list(map(reading.without_clock, tables))), reading
            )
        if len(tables) < len(columns) and set(columns[0]) & set(columns[1]):
            raise InputError("this model learnt from a file for each sensor: give it two files")
        return self._signals(list(map(pick, (tables[0], tables[-1]), columns)), reading)

    def _signals(self, parts: list[DataFrame], reading: Reading) -> tuple[DataFrame, ...]:
        checked = map(reading.checked, self._checked(parts), range(len(parts)))
        return tuple(map(reading.signals, checked))

    def _shared_out(self, tables: list[DataFrame]) -> list[DataFrame]:
        if len(tables) == self.sensors:
            return tables
        if tables[0].shape[1] != 2:
            raise InputError(
                f"this rule needs two sensors, and the data has {tables[0].shape[1]} channels: "
                "give a file for each, or name each one's columns with --sensor A,B --sensor C,D"
            )
        return [tables[0].iloc[:, :1], tables[0].iloc[:, 1:]]

    def _checked(self, parts: list[DataFrame]) -> list[DataFrame]:
        if len(parts[0]) != len(parts[-1]):
            raise InputError(
                f"the sensors have {len(parts[0]):,} and {len(parts[-1]):,} rows; "
                "each row of one must pair with a row of the other"
            )
        return parts

    def _split(
        self, spec: Spec, inputs: tuple[DataFrame, ...], labels: Any, clock: Clock | None
    ) -> Data:
        return Data(inputs, inputs, rows=len(inputs[0]))


def _labels(tables: Sequence[DataFrame], target: str | None) -> Any:
    if target is None:
        return None
    holder = next((table for table in tables if has_column(table, target)), tables[0])
    return holder[find_column(holder, target)].to_numpy()


class AgreeTask(SensorTask["PairedSensors"]):
    data_keys = OPTIONAL_KEYS - {"task", "window"}

    def _split(
        self, spec: Spec, inputs: tuple[DataFrame, ...], labels: Any, clock: Clock | None
    ) -> Data:
        rows = held_out(len(inputs[0]), spec, None, clock)
        data = split(inputs, rows)
        if labels is None or not data.held_out:
            return data
        return replace(data, truth=[labels[chosen] for chosen in rows])

    def widths(self, data: Data) -> tuple[int, ...]:
        return tuple(part.shape[1] for part in data.train)

    def score(self, model: "PairedSensors", data: Data) -> Scores:
        """Labels, which the learner never sees, show how much of them sensor A's outputs hold."""
        scores = Scores({"correlation": float(model.score(*data.test))}, len(data.test[0]))
        if data.truth is None:
            return scores
        from sklearn.linear_model import LogisticRegression

        learnt, tested = (
            (model.transform(part[0])[pd.notna(y)], y[pd.notna(y)].astype(str))
            for part, y in zip((data.train, data.test), data.truth, strict=True)
        )
        if not 1 < len(set(learnt[1])) <= len(learnt[1]) / 2 or not len(tested[1]):
            return scores
        reader = LogisticRegression(max_iter=1000).fit(*learnt)
        read = grade(reader.predict(tested[0]), tested[1], reader.classes_)
        return replace(read, values=scores.values | read.values, rows=scores.rows)

    def answer(self, model: "PairedSensors", inputs: tuple[Any, ...]) -> DataFrame:
        return pd.concat(map(numbered, model.transform(*inputs), "AB"), axis=1)


class SeparateTask(SensorTask["SourceSeparator"]):
    data_keys = frozenset({"ignore", "keep", "test"})
    sensors = 1

    def widths(self, data: Data) -> tuple[int, ...]:
        return (data.train[0].shape[1],)

    def score(self, model: "SourceSeparator", data: Data) -> Scores:
        mixed = some_rows(data.test[0])
        found = dependence(model.transform(mixed)), dependence(mixed)
        values = dict(zip(("dependence", "input_dependence"), found, strict=True))
        return Scores(values | super().score(model, data).values, len(mixed))

    def answer(self, model: "SourceSeparator", inputs: tuple[Any, ...]) -> DataFrame:
        return numbered(model.transform(*inputs), "source")

    def signals(self, model: "SourceSeparator", data: Data) -> dict[str, Any]:
        return {"Mixed channels": data.train[0], "Separated sources": model.transform(*data.train)}


class DenoiseTask(SensorTask["PairedDenoiser"]):
    data_keys = frozenset({"ignore", "keep", "sensors", "test"})
    keeps_units = True

    def _checked(self, parts: list[DataFrame]) -> list[DataFrame]:
        if (widest := max(part.shape[1] for part in parts)) > 1:
            raise InputError(
                f"the denoiser takes one channel of each sensor, not {widest}: "
                "name them with --sensor A --sensor B"
            )
        return super()._checked(parts)

    def widths(self, data: Data) -> tuple[int, ...]:
        return ()

    def score(self, model: "PairedDenoiser", data: Data) -> Scores:
        centre, gain = model.scaler_.centre, model.scaler_.gain
        readings = np.column_stack([part[-MOST_ROWS:] for part in data.test])

        def clean(*sensors: Any) -> Any:
            return (model.transform(*(np.transpose(sensors) / gain + centre).T) - centre[0]) * gain[
                0
            ]

        a, b = ((readings - centre) * gain).T
        found = estimated_snrs(clean, a, b, 0 if data.held_out else 2 * model.window)
        values = dict(zip(("estimated_snr_db", "mean_snr_db"), found, strict=True))
        return Scores(values | super().score(model, data).values, len(readings))

    def answer(self, model: "PairedDenoiser", inputs: tuple[Any, ...]) -> DataFrame:
        return DataFrame({"clean": model.transform(*inputs)})

    def signals(self, model: "PairedDenoiser", data: Data) -> dict[str, Any]:
        return {"Sensors": np.column_stack(data.train), "Denoised": model.transform(*data.train)}
