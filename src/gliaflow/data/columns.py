"""Taking a table apart: its target, its signals, and windows of time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..errors import InputError
from ..wording import suggest
from .limits import check_shape
from .names import column_key, match

FEW_LABELS = 20


def is_number(values: pd.Series) -> bool:
    if values.dtype == object:
        held = pd.api.types.infer_dtype(values)
        return held in ("integer", "floating", "mixed-integer-float", "decimal")
    return values.dtype.kind in "iuf"


def find_column(table: pd.DataFrame, key: str | int) -> str:
    """By name, or else by position: 0 is the first and -1 the last."""
    [index] = [-1] if isinstance(key, int) else match([key], table.columns, column_key)
    if index >= 0:
        if (name := table.columns[index]) in table.attrs.get("repeated", {}):
            raise InputError(
                f"several columns are named {name!r}: give a position, such as -1 for the last, "
                f"or one of the names {table.attrs['repeated'][name]}"
            )
        return name
    try:
        return table.columns[int(key)]
    except (ValueError, IndexError):
        raise InputError(f"there is no column {key!r}; {suggest_column(key, table)}") from None


def has_column(table: pd.DataFrame, key: str) -> bool:
    try:
        find_column(table, key)
    except InputError:
        return False
    return True


def check_units(wanted: Mapping[str, str], table: pd.DataFrame, whose: str) -> None:
    """Bare numbers are taken to be in the wanted unit."""
    units = table.attrs.get("units", {})
    for (name, unit), at in zip(units.items(), match(units, wanted, column_key), strict=True):
        other = list(wanted.values())[at] if at >= 0 else unit
        if normalize("NFKC", other) != normalize("NFKC", unit):
            raise InputError(f"column {name!r} is in {unit}, but {whose} {other}: convert it")


def suggest_column(name: object, table: pd.DataFrame) -> str:
    return suggest(name, table.columns, "the columns are")


def is_unnamed(names: Iterable[object]) -> bool:
    return all(str(name).isdecimal() for name in names)


def pick(table: pd.DataFrame, names: Sequence[str], in_order: bool = True) -> pd.DataFrame:
    """The columns that a model learnt from: by name, or `in_order` if a side has no names."""
    found = match(names, table.columns, column_key)
    if -1 not in found:
        table = table.iloc[:, as_slice(found)]
    elif in_order and is_unnamed(names) and len(names) != table.shape[1]:
        raise InputError(f"the model needs {len(names)} columns, and there are {table.shape[1]}")
    elif not (
        in_order and len(names) == table.shape[1] and any(map(is_unnamed, (names, table.columns)))
    ):
        lost = names[found.index(-1)]
        raise InputError(f"the model needs a column {lost!r}; {suggest_column(lost, table)}")
    picked = table.copy(deep=False)
    picked.columns = pd.Index(names)
    return picked


def as_slice(positions: list[int]) -> Any:
    """A slice of a table is a view, where a list of its columns is a copy."""
    run = range(positions[0], positions[0] + len(positions))
    return slice(run.start, run.stop) if positions == list(run) else positions


def split_target(table: pd.DataFrame, key: str | int) -> tuple[pd.DataFrame, pd.Series, int]:
    """The other columns, the target, and how many rows were left out for having no target."""
    name = find_column(table, key)
    known = table[name].notna().to_numpy()
    if not known.any():
        raise InputError(f"the target column, {name!r}, is empty")
    if table.shape[1] == 1:
        raise InputError(f"{name!r} is the only column, so there is nothing to learn it from")
    if not known.all():
        table = table[known]
    y = table[name]
    if not is_number(y):
        y = y.astype(object)
    elif is_whole(y):
        y = y.astype(np.int64)
        if (digits := table.attrs.get("padded", {}).get(name)) and is_label(y):
            y = y.astype(str).str.zfill(digits).astype(object)  # labels such as 007
    return table.drop(columns=name), y, int(np.sum(~known))


def is_label(y: Any) -> bool:
    """Text is a label. So are whole numbers that are few, or that count classes of like size."""
    y = pd.Series(y)
    if not is_number(y):
        return True
    if not is_whole(y):
        return False
    counts = y.value_counts()
    if len(counts) <= FEW_LABELS:
        return len(counts) <= max(2, len(y) / 2)
    counted = counts.index.min() in (0, 1) and np.ptp(counts.index) == len(counts) - 1
    return bool(counted and counts.min() >= max(10, counts.max() / 3))


def is_whole(y: pd.Series) -> bool:
    values = y.to_numpy(np.float64)
    return bool(np.all((values == np.rint(values)) & (np.abs(values) < 2.0**63)))


def missing_cells(table: pd.DataFrame) -> int:
    can_miss = table.select_dtypes(exclude=["integer", "bool"]) if len(table.columns) else table
    step = 1 + (1 << 24) // max(1, table.shape[1])
    blocks = (can_miss.iloc[start : start + step] for start in range(0, len(table), step))
    return sum(int(block.isna().to_numpy().sum()) for block in blocks)


def signals(table: pd.DataFrame) -> NDArray[Any]:
    """Numbers in time order. A missing one lies on the line between its neighbours."""
    for name, values in table.items():
        if not is_number(values):
            raise InputError(f"column {name!r} holds text, and a sensor's readings are numbers")
    if not missing_cells(table):
        return table.to_numpy()
    if (empty := table.isna().all()).any():
        raise InputError(f"column {empty.idxmax()!r} is empty")
    return table.interpolate(limit_direction="both").to_numpy()


def lagged_name(name: str, lag: int) -> str:
    return f"{name}[{lag}]"


def sliding_rows(rows: NDArray[Any], size: int) -> NDArray[Any]:
    width = rows.shape[1]
    return sliding_window_view(np.ascontiguousarray(rows).ravel(), size * width)[::width]


def windows(table: pd.DataFrame, size: int) -> pd.DataFrame:
    """Row i holds the table's rows i to i + size − 1. Numbers of one type are not copied."""
    if not 1 <= size <= len(table):
        raise InputError(f"window is {size}; it must be from 1 to the {len(table):,} rows")
    if size == 1:
        return table
    count, width = len(table) - size + 1, table.shape[1]
    check_shape(f"a window of {size:,}", count, size * width)
    names = [lagged_name(name, lag) for lag in range(1 - size, 1) for name in table.columns]
    if all(is_number(values) for _, values in table.items()):
        slid = pd.DataFrame(sliding_rows(table.to_numpy(), size), copy=False)
    else:
        lagged = [table.iloc[at : at + count].reset_index(drop=True) for at in range(size)]
        slid = pd.concat(lagged, axis=1)
    slid.columns, slid.index = pd.Index(names), table.index[size - 1 :]
    return slid
