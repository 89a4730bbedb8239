"""A table of answers as a file, or as JSON."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pandas import DataFrame
from scipy.io import wavfile

from ..errors import InputError
from ..jobs.tasks.base import Sound
from ..outputs import csv_text, write_atomically

_KINDS = ".csv", ".npy", ".wav"


def destination(out: Path) -> Path:
    if out.is_dir() or not out.suffix:
        return out / "predictions.csv"
    if out.suffix.lower() not in _KINDS:
        raise InputError(f"answers are written as {', '.join(_KINDS)}, not as {out.suffix}")
    return out


def write_answers(table: DataFrame, path: Path, sound: Sound | None) -> None:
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
    write_atomically(path, file.getvalue())


def _samples(values: NDArray[Any], kind: Any) -> NDArray[Any]:
    if kind is None:  # they have no units, and players expect floats within ±1
        return (values / (np.abs(values).max() or 1)).astype(np.float32)
    if kind.kind == "f":
        return values.astype(kind)
    return np.clip(np.rint(values), np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)


def answers_json(table: DataFrame) -> dict[str, Any]:
    rows = table.astype(object).where(table.notna(), None).to_numpy()
    answers = rows[:, 0] if table.shape[1] == 1 else rows
    return {"columns": list(table.columns), "predictions": answers.tolist()}
