"""From a table with text and gaps to a matrix of numbers, the same way every time."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .columns import (
    as_slice,
    check_units,
    is_number,
    lagged_name,
    missing_cells,
    pick,
    sliding_rows,
)
from .names import category_key, match
from .notes import SCREENED, on_gaps, warn
from .order import names_rows, why_no_input
from .sliding import Windows

MOST_CATEGORIES = 256
OFTEN_MISSING = 0.02  # beyond this share, that a cell is missing is an input of its own
SAMPLE_ROWS = 1024
BLOCK_ROWS = 1 << 16


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] = ()  # text has one input for each; a number has none
    fill: float = 0.0  # the median, which stands in for a missing number
    flag: bool = False  # a second input says that the number was missing
    unit: str = ""

    @property
    def inputs(self) -> list[str]:
        if self.categories:
            return [f"{self.name}={category}" for category in self.categories]
        return [self.name, f"{self.name} is missing"][: 1 + self.flag]


@dataclass(frozen=True)
class Encoder:
    columns: tuple[Column, ...]
    width: int  # of the table that it was fitted on
    missing: int = 0  # cells, in the columns that it uses
    notes: tuple[str, ...] = ()  # the columns that it leaves out, and why

    @classmethod
    def fit(cls, table: pd.DataFrame) -> Self:
        """What it leaves out is told in a DataWarning, as are the gaps that `matrix` fills."""
        if isinstance(table, Windows):
            each = cls.fit(table.rows)
            return replace(each, columns=_lagged(each.columns, table.length), width=table.shape[1])
        if table.empty:
            raise InputError(f"there is nothing to learn from in a table of shape {table.shape}")
        names = [str(name) for name in table.columns]
        if len(set(names)) < len(names):
            raise InputError(f"two columns are named {max(names, key=names.count)!r}")
        fills = _medians_without_gaps(table)
        columns, notes, missing = [], [], 0
        screened, units = SCREENED in table.attrs, table.attrs.get("units", {})
        for index, name in enumerate(names):
            if index in fills and not names_rows(name):
                columns.append(Column(name, fill=fills[index], unit=units.get(name, "")))
            elif isinstance(found := _column(name, table.iloc[:, index], screened), Column):
                columns.append(replace(found, unit=units.get(name, "")))
                missing += int(table.iloc[:, index].isna().sum())
            else:
                notes.append(f"column {name!r} is left out: {found}")
        if not columns:
            raise InputError(f"no column can be learnt from: {notes[0]}")
        warn([] if screened else notes)
        return cls(tuple(columns), len(names), missing, tuple(notes))

    @property
    def inputs(self) -> list[str]:
        """What each column of the matrix means."""
        return [name for column in self.columns for name in column.inputs]

    @property
    def is_plain(self) -> bool:
        """Whether the table's columns are the matrix's."""
        return len(self.columns) == self.width and not self._adds_inputs

    @property
    def _adds_inputs(self) -> bool:
        return any(column.categories or column.flag for column in self.columns)

    def matrix(self, table: pd.DataFrame) -> NDArray[Any]:
        """A table of nothing but numbers is not copied, and no row of Windows is repeated."""
        if isinstance(table, Windows) and (each := self._for_one_row(table)):
            return sliding_rows(each.matrix(table.rows), table.length)
        if table.attrs.get("units"):
            check_units({c.name: c.unit for c in self.columns if c.unit}, table, "the model learnt")
        screened, table = SCREENED in table.attrs, self.used(table)
        kinds = {kind if isinstance(kind, np.dtype) else np.dtype(object) for kind in table.dtypes}
        if not self._adds_inputs and all(kind.kind in "iuf" for kind in kinds):
            matrix = table.to_numpy()
            if matrix.dtype.kind != "f" or np.isfinite(matrix.sum()):
                return matrix
        number_kinds = (
            kind if isinstance(kind, np.dtype) and kind.kind in "iuf" else np.float64
            for column, kind in zip(self.columns, table.dtypes, strict=True)
            if not column.categories
        )
        matrix = np.zeros((len(table), len(self.inputs)), np.result_type("f4", *set(number_kinds)))
        at = 0
        for column, (_, values) in zip(self.columns, table.items(), strict=True):
            if column.categories:
                codes = _codes(values, column)
                matrix[np.flatnonzero(codes >= 0), at + codes[codes >= 0]] = 1
            else:
                numbers = _numbers(values, column)
                matrix[:, at] = np.where(np.isnan(numbers), column.fill, numbers)
                if column.flag:
                    matrix[:, at + 1] = np.isnan(numbers)
            at += len(column.inputs)
        if not screened:
            warn([*on_gaps(missing_cells(table)), *self.notes_on_text(table)])
        return matrix

    def notes_on_text(self, table: pd.DataFrame) -> list[str]:
        """On text that has no input of its own."""
        if not any(column.categories for column in self.columns):
            return []
        if isinstance(table, Windows) and (each := self._for_one_row(table)):
            return each.notes_on_text(table.rows)
        table, notes = self.used(table), []
        for column in (column for column in self.columns if column.categories):
            counts = table[column.name].value_counts()
            found = np.array(match(counts.index, column.categories, category_key), int)
            if (new := counts[(found < 0) & (counts > 0)]).size:
                notes.append(
                    f"in column {column.name!r}, {new.sum():,} cells hold text that is new or "
                    f"rare, such as {str(new.index[0])!r}, and count as missing"
                )
            notes += [
                f"in column {column.name!r}, {text!r} is read as {column.categories[at]!r}"
                for text, at in zip(counts.index, found, strict=True)
                if at >= 0 and isinstance(text, str) and text != column.categories[at]
            ][:3]
        return notes

    def _for_one_row(self, table: Windows) -> Self | None:
        """The encoder that this one repeats for each row of a window, if it does."""
        last = self.columns[-(len(self.columns) // table.length) :]
        columns = tuple(replace(column, name=column.name.removesuffix("[0]")) for column in last)
        if _lagged(columns, table.length) != self.columns:
            return None
        return replace(self, columns=columns, width=self.width // table.length)

    def used(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table's columns that it takes, under its own names for them."""
        names = [column.name for column in self.columns]
        numbered = list(map(str, table.columns)) == list(map(str, range(self.width)))
        return pick(table, names, in_order=numbered and len(names) == self.width)


def _lagged(columns: tuple[Column, ...], length: int) -> tuple[Column, ...]:
    lags = range(1 - length, 1)
    return tuple(
        replace(each, name=lagged_name(each.name, lag)) for lag in lags for each in columns
    )


def _medians_without_gaps(table: pd.DataFrame) -> dict[int, float]:
    """For the columns of numbers that have no gap. Done together, for an image has hundreds."""
    kinds = [kind.kind if isinstance(kind, np.dtype) else "O" for kind in table.dtypes]
    numbers = np.flatnonzero(np.isin(kinds, list("iuf"))).tolist()
    if not numbers:
        return {}
    table = table.iloc[:, as_slice(numbers)]
    whole = np.ones(len(numbers), np.bool_)
    if "f" in kinds:
        for at in range(0, len(table), BLOCK_ROWS):
            whole &= table.iloc[at : at + BLOCK_ROWS].notna().all().to_numpy()
    medians = np.median(table.iloc[:: -(-len(table) // SAMPLE_ROWS)].to_numpy(float), axis=0)
    return {numbers[at]: float(medians[at]) for at in np.flatnonzero(whole)}


def _column(name: str, values: pd.Series, screened: bool) -> Column | str:
    """The column's encoding, or why it has none."""
    gaps = int(values.isna().sum())
    if gaps == len(values):
        return "it is empty"
    if not screened and (reason := why_no_input(name, values)):
        return reason
    if is_number(values):
        fill = float(np.nanmedian(values.to_numpy(float, na_value=np.nan)))
        return Column(name, fill=fill, flag=gaps > max(1, OFTEN_MISSING * len(values)))
    categories = _categories(values)
    return Column(name, categories) if categories else "its text seldom repeats"


def _categories(values: pd.Series) -> tuple[str, ...]:
    """The commonest texts; none if most cells hold a text of their own, as names do."""
    counts = values.dropna().astype(str).value_counts().sort_index()
    common = counts.nlargest(MOST_CATEGORIES)
    repeated = common[common > 1]
    if len(counts) > 8 and repeated.sum() < counts.sum() / 4:
        return ()
    return tuple(sorted(common.index if len(counts) <= 8 else repeated.index))


def _codes(values: pd.Series, column: Column) -> NDArray[np.intp]:
    codes, seen = pd.factorize(values)
    return np.array([*match(seen, column.categories, category_key), -1])[codes]


def _numbers(values: pd.Series, column: Column) -> NDArray[np.float64]:
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (bad := ~np.isfinite(numbers) & values.notna().to_numpy()).any():
        raise InputError(
            f"column {column.name!r} must hold finite numbers, "
            f"but its row {bad.argmax() + 1} has {str(values.iloc[bad.argmax()])!r}"
        )
    return numbers
