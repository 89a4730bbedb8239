"""Tasks with no teacher: paired sensors, mixtures and noisy recordings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from pandas import DataFrame

from ...data.columns import find_column, pick
from ...data.layout import Layout
from ...data.recipe import Recipe
from ...errors import InputError
from ..spec import Spec
from .base import Data, Model, Query, Scores, Sound, Task, held_out, numbered, split
from .tables import Reading, has_column, layout_of, without

if TYPE_CHECKING:
    from gliaflow import PairedDenoiser, PairedSensors, SourceSeparator


class SensorTask(Task[Model]):
    """Learns from the readings of one sensor or two. Two come in a file each, or share one."""

    sensors: ClassVar[int] = 2
    keeps_units: ClassVar[bool] = False  # its answers are in those of the first sensor

    def example(self, spec: Spec) -> Data:
        from ...examples import unsupervised

        made = getattr(unsupervised, str(self.entry.example))(spec.seed)
        rows = len(made.inputs[0])
        return Data(
            made.inputs,
            made.inputs,
            rows=rows,
            judged=made.tested,
            truth=made.truth,
            judge=made.score,
        )

    def read(self, spec: Spec) -> Data:
        wanted, reading = spec.data, Reading(layout_of(spec.data))
        tables, labels = self._tables(reading, wanted.files), None
        if wanted.target is not None:
            holder = next((t for t in tables if has_column(t, wanted.target)), tables[0])
            labels = holder[find_column(holder, wanted.target)].to_numpy()
        if wanted.sensors:
            if len(wanted.sensors) != 2:
                raise InputError(f"give the columns of 2 sensors, not {len(wanted.sensors)}")
            parts = [
                table[[find_column(table, key) for key in keys]]
                for table, keys in zip((tables[0], tables[-1]), wanted.sensors, strict=True)
            ]
        else:
            unused = [*wanted.ignore, *filter(None, [wanted.target])]
            parts = self._shared_out([reading.without_clock(t) for t in without(tables, unused)])
        inputs = tuple(map(reading.signals, self._checked(parts)))
        recipe = Recipe(tuple(tuple(part.columns) for part in parts))
        return replace(self._split(spec, inputs, labels), recipe=recipe, **reading.told())

    def query(self, model: Model, files: Sequence[str], layout: Layout) -> Query:
        reading, columns = Reading(layout), model.recipe_.columns
        tables = self._tables(reading, files)
        if not columns:
            parts = self._shared_out(list(map(reading.without_clock, tables)))
        elif len(tables) < len(columns) and set(columns[0]) & set(columns[1]):
            raise InputError("this model learnt from a file for each sensor: give it two files")
        else:
            parts = list(map(pick, (tables[0], tables[-1]), columns))
        inputs: tuple[Any, ...] = tuple(map(reading.signals, self._checked(parts)))
        if model.input_names is None:
            inputs = tuple(part.to_numpy() for part in inputs)
        sample_type = parts[0].dtypes.iloc[0] if self.keeps_units else None
        sound = Sound(reading.sample_rate, sample_type) if reading.sample_rate else None
        return Query(inputs, sound=sound, **reading.told())

    def _tables(self, reading: Reading, files: Sequence[str]) -> list[DataFrame]:
        if len(files) == self.sensors:
            return [reading.table([file]) for file in files]
        return [reading.table(files)]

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

    def _split(self, spec: Spec, inputs: tuple[DataFrame, ...], labels: Any) -> Data:
        return Data(inputs, inputs, rows=len(inputs[0]))


class AgreeTask(SensorTask["PairedSensors"]):
    data_keys = frozenset({"target", "ignore", "sensors", "test_share"})

    def _split(self, spec: Spec, inputs: tuple[DataFrame, ...], labels: Any) -> Data:
        rows = held_out(len(inputs[0]), spec)
        data = split(inputs, rows)
        if labels is None or not data.held_out:
            return data
        return replace(data, truth=[labels[chosen] for chosen in rows])

    def widths(self, data: Data) -> tuple[int, ...]:
        return tuple(part.shape[1] for part in data.train)

    def score(self, model: "PairedSensors", data: Data) -> Scores:
        """Labels, which the learner never sees, show how much of them sensor A's outputs hold."""
        scores = {"correlation": float(model.score(*data.test))}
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
        return scores | {"accuracy": float(reader.score(*tested))}

    def answer(self, model: "PairedSensors", inputs: tuple[Any, ...]) -> DataFrame:
        return pd.concat(map(numbered, model.transform(*inputs), "AB"), axis=1)


class SeparateTask(SensorTask["SourceSeparator"]):
    data_keys = frozenset({"ignore"})
    sensors = 1

    def widths(self, data: Data) -> tuple[int, ...]:
        return (data.train[0].shape[1],)

    def answer(self, model: "SourceSeparator", inputs: tuple[Any, ...]) -> DataFrame:
        return numbered(model.transform(*inputs), "source")

    def signals(self, model: "SourceSeparator", data: Data) -> dict[str, Any]:
        return {"Mixed channels": data.train[0], "Separated sources": model.transform(*data.train)}


class DenoiseTask(SensorTask["PairedDenoiser"]):
    data_keys = frozenset({"ignore", "sensors"})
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

    def answer(self, model: "PairedDenoiser", inputs: tuple[Any, ...]) -> DataFrame:
        return DataFrame({"clean": model.transform(*inputs)})

    def signals(self, model: "PairedDenoiser", data: Data) -> dict[str, Any]:
        return {"Sensors": np.column_stack(data.train), "Denoised": model.transform(*data.train)}
