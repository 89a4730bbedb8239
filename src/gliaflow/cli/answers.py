"""A table of answers as a file, or as JSON."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame, array
from scipy.io import wavfile

from ..errors import InputError
from ..jobs.tasks.base import Query, Sound
from ..outputs import csv_text, write_together

_KINDS = ".csv", ".npy", ".wav"


def destination(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / "predictions.csv"
    if out.suffix.lower() not in _KINDS:
        raise InputError(f"answers are written as {', '.join(_KINDS)}, not as {out.suffix}")
    return out


def beside_their_rows(table: DataFrame, query: Query, window: int) -> DataFrame:
    """A row that is empty, or that completes no window, keeps its place with an empty answer."""
    table = query.sound.in_own_counts(table) if query.sound else table
    if window == 1 and query.empty is None:
        return table
    table = table.apply(lambda column: array(column.to_numpy()))  # so 1 stays 1, not 1.0
    answered = table if query.empty is None else table[~query.empty]
    return answered.reindex(range(1 - window, len(table)))


def write_answers(table: DataFrame, path: Path, sound: Sound | None, keep_old: bool) -> None:
    kind, file = path.suffix.lower(), io.BytesIO()
    if kind == ".csv":
        file.write(csv_text(table).encode())
    elif table.select_dtypes("number").shape != table.shape:
        raise InputError(f"these answers hold text, so they go in a .csv file, not in {kind}")
    else:
        values = table.to_numpy(float, na_value=np.nan) if table.isna().any(axis=None) else table
        values = np.asarray(values)[:, 0] if table.shape[1] == 1 else np.asarray(values)
        if kind == ".npy":
            np.save(file, values)
        elif sound:
            wavfile.write(file, sound.sample_rate, _samples(values, sound.sample_type))
    write_together({path: file.getvalue()}, [path] * keep_old)


def _samples(values: NDArray[Any], sample_type: str | None) -> NDArray[Any]:
    if sample_type is None:  # they have no units, and players expect floats within ±1
        return (values / (np.abs(values).max() or 1)).astype(np.float32)
    if (kind := np.dtype(sample_type)).kind == "f":
        return values.astype(kind)
    return np.clip(np.rint(values), np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)


def answers_json(table: DataFrame) -> dict[str, Any]:
    rows = table.astype(object).where(table.notna(), None).to_numpy()
    answers = rows[:, 0] if table.shape[1] == 1 else rows
    return {"columns": list(table.columns), "predictions": answers.tolist()}
