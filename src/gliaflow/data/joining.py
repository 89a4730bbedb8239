"""Making one table of several: one after another, or side by side."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, combinations, count
from typing import Any

import pandas as pd

from ..errors import InputError
from .columns import check_units, is_unnamed
from .names import column_key, match

Part = tuple[str, pd.DataFrame]  # a table, and what messages call it


def joined(parts: Sequence[Part], join: str | None) -> pd.DataFrame:
    if len(parts) > 1 and (join or _usual_join(parts)) == "rows":
        return _stacked([(what, named(table)) for what, table in parts])
    return named(side_by_side(parts))


def _usual_join(parts: Sequence[Part]) -> str:
    tables = [table for _, table in parts]
    lengths = {len(table) for table in tables}
    names = {frozenset(map(column_key, named(table).columns)) for table in tables}
    first, files = tables[0], " and ".join(what for what, _ in parts)
    cure = "give --join rows to put them one after another, or --join columns for side by side"
    if len(names) == 1 and first.shape[1] > 1 and "sample_rate" not in first.attrs:
        if is_unnamed(first.columns) and len(lengths) == 1:
            raise InputError(f"{files} have one shape, and no names for their columns: {cure}")
        return "rows"
    labelled = [named(table) for table in tables if not is_unnamed(table.columns)]
    for one, other in combinations(labelled if len(names) > 1 else [], 2):
        for name in one.columns.intersection(other.columns):
            if not name.isdecimal() and not one[name].equals(other[name]):
                raise InputError(f"{files} share only some columns, and differ in {name!r}: {cure}")
    return "columns"


def side_by_side(parts: Sequence[Part]) -> pd.DataFrame:
    tables = [table for _, table in parts]
    if len(tables) == 1:
        return tables[0]
    if len({len(table) for table in tables}) > 1:
        sizes = ", ".join(f"{what} has {len(table):,}" for what, table in parts)
        raise InputError(f"only parts with equally many rows can go side by side, but {sizes}")
    starts = [0, *accumulate(table.shape[1] for table in tables)]

    def written(at: int) -> pd.Series:
        part = bisect_right(starts, at) - 1
        return as_written(tables[part], at - starts[part])

    whole = pd.concat(tables, axis=1)
    whole.attrs = _merged(tables) | {"written": written}
    return whole


def _stacked(parts: Sequence[Part]) -> pd.DataFrame:
    (first_file, first), tables = parts[0], list[pd.DataFrame]()
    for what, table in parts:
        unnamed = is_unnamed(table.columns) or is_unnamed(first.columns)
        if unnamed and set(table.columns) != set(first.columns):
            raise InputError(f"{what} cannot follow {first_file}: give both the same header")
        for earlier in tables:
            check_units(earlier.attrs.get("units", {}), table, f"a file before {what} has")
        found = match(table.columns, first.columns, column_key)
        names = [first.columns[at] if at >= 0 else table.columns[n] for n, at in enumerate(found)]
        tables.append(table.set_axis(names, axis=1) if len(set(names)) == len(names) else table)
    whole = pd.concat(tables, ignore_index=True)

    def written(at: int) -> pd.Series:
        name = whole.columns[at]
        pieces = (
            as_written(t, list(t.columns).index(name)) if name in t else pd.Series(index=t.index)
            for t in tables
        )
        return pd.concat(pieces, ignore_index=True)

    whole.attrs = _merged(tables) | {"written": written}
    whole.attrs["notes"].append(f"the rows of the other files follow those of {first_file}")
    return whole


def as_written(table: pd.DataFrame, at: int) -> pd.Series:
    """A column's cells as a text file spells them. That reads the file again."""
    return table.attrs["written"](at) if "written" in table.attrs else table.iloc[:, at]


def _merged(tables: Sequence[pd.DataFrame]) -> dict[Any, Any]:
    attrs = {key: value for table in tables for key, value in table.attrs.items()}
    attrs["notes"] = [note for table in tables for note in table.attrs.get("notes", ())]
    for key in "padded", "units":
        attrs[key] = {k: v for table in tables[::-1] for k, v in table.attrs.get(key, {}).items()}
    return attrs


def named(table: pd.DataFrame) -> pd.DataFrame:
    """With names that all differ: 0, 1, 2 for those that it lacks, and x, x.1, x.2 for repeats."""
    numbers = map(str, count())
    wanted = [name if isinstance(name, str) else next(numbers) for name in table.columns]
    times, taken = Counter(wanted), set(wanted)
    names: list[str] = []
    repeated: dict[str, list[str]] = {}
    for name in wanted:
        if name in repeated:
            fresh = (f"{name}.{n}" for n in count(len(repeated[name])))
            names.append(next(other for other in fresh if other not in taken))
            taken.add(names[-1])
        else:
            names.append(name)
        if times[name] > 1:
            repeated.setdefault(name, []).append(names[-1])
    table = table.copy(deep=False)
    table.columns = pd.Index(names)
    table.attrs = {"notes": []} | table.attrs | {"repeated": repeated}
    return table
