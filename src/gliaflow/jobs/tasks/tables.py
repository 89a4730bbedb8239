"""From files to the columns that a task learns from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from pandas import DataFrame

from ...data.columns import find_column, missing_cells, signals, time_column
from ...data.files import read_table
from ...data.layout import Layout
from ...errors import InputError
from ..spec import DataSpec


def layout_of(data: DataSpec) -> Layout:
    return Layout(**{key.name: getattr(data, key.name) for key in fields(Layout)})


@dataclass
class Reading:
    """Reads tables, and keeps what the user should be told about them."""

    layout: Layout
    notes: list[str] = field(default_factory=list)
    missing: int = 0
    sample_rate: int | None = None

    def table(self, files: Sequence[str]) -> DataFrame:
        table = read_table(files, self.layout)
        self.notes += table.attrs.get("notes", [])
        self.sample_rate = table.attrs.get("sample_rate", self.sample_rate)
        return table

    def without_clock(self, table: DataFrame) -> DataFrame:
        if (clock := time_column(table)) is None:
            return table
        self.notes.append(f"column {clock!r} is left out: it only counts rows or time")
        return table.drop(columns=clock)

    def counted(self, table: DataFrame) -> DataFrame:
        self.missing += missing_cells(table)
        return table

    def signals(self, table: DataFrame) -> DataFrame:
        """Numbers with no gaps. They keep their names, so that a message can name a channel."""
        return DataFrame(signals(self.counted(table)), columns=table.columns, copy=False)

    def told(self) -> dict[str, Any]:
        return {"missing": self.missing, "notes": tuple(self.notes)}


def has_column(table: DataFrame, key: str) -> bool:
    try:
        find_column(table, key)
    except InputError:
        return False
    return True


def without(tables: Sequence[DataFrame], keys: Sequence[str]) -> list[DataFrame]:
    """Each key leaves every table that has it, and one must have it."""
    for key in keys:
        if not any(has_column(table, key) for table in tables):
            find_column(tables[0], key)
    rest = [t.drop(columns=[find_column(t, k) for k in keys if has_column(t, k)]) for t in tables]
    if any(table.columns.empty for table in rest):
        raise InputError(f"without {', '.join(keys)}, no column is left to learn from")
    return rest
