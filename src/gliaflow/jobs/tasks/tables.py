"""From files to the columns that a task learns from."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from typing import Any

from pandas import DataFrame

from ...data.columns import (
    check_units,
    find_column,
    has_column,
    is_unnamed,
    missing_cells,
    pick,
    signals,
)
from ...data.doubts import refuse_codes, with_gaps, with_spellings
from ...data.files import at_one_depth, check_rates, read_parts
from ...data.joining import Part, joined, named
from ...data.layout import Layout
from ...data.notes import SCREENED
from ...data.order import Clock, clocks, even_step, names_rows, why_no_input
from ...data.recipe import Recipe
from ...errors import InputError
from ..spec import DataSpec


def layout_of(data: DataSpec) -> Layout:
    return Layout(**{key.name: getattr(data, key.name) for key in fields(Layout)})


@dataclass
class Reading:
    """Reads tables as a model's own were read, and keeps what the user should be told."""

    layout: Layout
    learnt: Recipe = field(default_factory=Recipe)
    answering: bool = False  # each row is to get an answer, so an empty one stays
    notes: list[str] = field(default_factory=list)
    missing: int = 0
    rates: dict[str, int | None] = field(default_factory=dict)  # of each file
    sample_type: str | None = None  # of the first WAV file
    _applied: set[str] = field(default_factory=set)  # the declared gaps whose column was found

    def __post_init__(self) -> None:
        declared = dict.fromkeys([*(self.learnt.missing or ()), *self.layout.missing])
        self.layout = replace(self.layout, missing=tuple(declared))

    @property
    def sample_rate(self) -> int | None:
        return next(filter(None, self.rates.values()), None)

    def table(self, files: Sequence[str], needs: Sequence[str] = ()) -> DataFrame:
        return self.joined(self.parts(files), needs)

    def parts(self, files: Sequence[str]) -> list[Part]:
        parts = read_parts(files, self.layout, self.answering)
        for what, table in parts:
            self.rates[what] = table.attrs.get("sample_rate")
            self.sample_type = self.sample_type or table.attrs.get("sample_type")
        check_rates({"the model": self.learnt.sample_rate} | self.rates)
        if self.answering and not self.learnt.sample_type:  # it learnt each file's own counts
            return parts
        return at_one_depth(parts, self.learnt.sample_type or self.sample_type)

    def joined(self, parts: Sequence[Part], needs: Sequence[str] = ()) -> DataFrame:
        """Files go one after another if each has all the columns that a model `needs`."""
        join, spare = self.layout.join, False
        if needs and len(parts) > 1 and not join:
            enough = [holds(table, needs) for _, table in parts]
            # A second file of one unnamed column may be the first one's targets.
            lone = all(t.shape[1] == 1 and is_unnamed(t.columns) for _, t in parts)
            join = "columns" if not enough[0] else "rows" if all(enough) and not lone else None
            spare = self.answering and join is None
        table = joined(parts, join)
        if spare and self.learnt.target not in table.columns[parts[0][1].shape[1] :]:
            raise InputError(
                f"{parts[-1][0]} would be ignored: give --join rows to answer it too, if it has "
                "the model's columns"
            )
        self.notes += table.attrs["notes"]
        columns = {value: value.rpartition("=")[0] for value in self.layout.missing}
        apply = [value for value, key in columns.items() if not key or has_column(table, key)]
        self._applied.update(apply)
        return with_gaps(table, apply)

    def checked(self, table: DataFrame, sensor: int = 0) -> DataFrame:
        """Columns that are used. Only in those does a cell that can mean two things matter."""
        for units in self.learnt.units[sensor : sensor + 1]:
            check_units(units, table, "the model learnt")
        if not self.answering or self.learnt.missing is not None:
            refuse_codes(table, self.layout.missing)
        choice = self.layout.spellings or ("keep" if self.answering else None)
        table, notes = with_spellings(table, choice)
        self.notes += notes
        table.attrs = {SCREENED: True, "units": table.attrs.get("units", {})}
        return table

    def recipe(
        self, parts: Sequence[DataFrame], target: str | None = None, window: int = 1
    ) -> Recipe:
        """For each sensor's columns. Files that are read from now on must agree with it."""
        for declared in set(self.layout.missing) - self._applied - set(self.learnt.missing or ()):
            raise InputError(f"missing has {declared!r}, but the data has no such column")
        units = tuple(
            {k: unit for k, unit in part.attrs.get("units", {}).items() if k in part or k == target}
            for part in parts
        )
        self.learnt = Recipe(
            tuple(tuple(part.columns) for part in parts),
            target,
            window,
            self.learnt.units or units,
            tuple(self.layout.missing),
            self.learnt.sample_rate or self.sample_rate,
            self.learnt.sample_type or self.sample_type,
        )
        return self.learnt

    def without_clock(self, table: DataFrame, keep: Collection[str] = ()) -> DataFrame:
        """A sensor's readings neither count rows nor rise evenly from the first row to the last."""
        kept = {find_column(table, key) for key in keep if has_column(table, key)}
        found = {clock.name for clock in clocks(table)}
        found |= {name for name in table.columns[:1] if even_step(table[name])}
        found |= {n for n in filter(names_rows, table.columns) if why_no_input(n, table[n])}
        names = [name for name in table.columns if name in found - kept]
        if len(names) == table.shape[1]:
            return table
        return self.leaving_out(table, dict.fromkeys(names, "it only counts rows or time"))

    def leaving_out(self, table: DataFrame, reasons: dict[str, str]) -> DataFrame:
        notes = [f"column {name!r} is left out: {why}" for name, why in reasons.items()]
        if len(reasons) == table.shape[1]:
            raise InputError(f"no column can be learnt from: {notes[0]}")
        self.notes += [f"{note}; --keep makes it an input" for note in notes]
        return table.drop(columns=list(reasons)) if reasons else table

    def order(self, table: DataFrame) -> Clock | None:
        """What shows that the rows are in time order, if anything does."""
        return Clock("the sample rate") if self.sample_rate else next(iter(clocks(table)), None)

    def counted(self, table: DataFrame) -> DataFrame:
        self.missing += missing_cells(table)
        return table

    def signals(self, table: DataFrame) -> DataFrame:
        """Numbers with no gaps. They keep their names, so that a message can name a channel."""
        return DataFrame(signals(self.counted(table)), columns=table.columns, copy=False)

    def told(self) -> dict[str, Any]:
        return {"missing": self.missing, "notes": tuple(dict.fromkeys(self.notes))}


def holds(table: DataFrame, columns: Sequence[str]) -> bool:
    with suppress(InputError):
        pick(named(table), columns)
        return True
    return False


def without(tables: Sequence[DataFrame], keys: Sequence[str]) -> list[DataFrame]:
    """Each key leaves every table that has it, and one must have it."""
    for key in keys:
        if not any(has_column(table, key) for table in tables):
            find_column(tables[0], key)
    rest = [t.drop(columns=[find_column(t, k) for k in keys if has_column(t, k)]) for t in tables]
    if any(table.columns.empty for table in rest):
        raise InputError(f"without {', '.join(keys)}, no column is left to learn from")
    return rest
