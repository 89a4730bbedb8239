"""Which columns of a table with a target are inputs, and what that target holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas import DataFrame, Series

from ...data.columns import FEW_LABELS, find_column, is_label, is_number, is_whole, split_target
from ...data.joining import as_written
from ...data.layout import NO_OTHER
from ...data.order import (
    Clock,
    Rows,
    clocks,
    even_step,
    may_be_time,
    names_rows,
    ordered_columns,
    why_no_input,
)
from ...errors import InputError
from ..spec import DataSpec
from .tables import Reading

REREAD_CELLS = 1 << 20  # in a larger table, plain whole numbers are taken as they were parsed
FOLLOWS = 0.3  # how alike neighbours' targets are, from 0 for chance to 1
SMOOTH = 0.2  # readings that correlate by 0.8 with the row before
LEAST_READINGS, JUDGED_CELLS = 100, 1 << 20


def inputs_of(
    table: DataFrame, y: Series, labels: bool, wanted: DataSpec, reading: Reading
) -> DataFrame:
    """Without what only places a row. A column that may be a clock or a cause is asked about."""
    kept = {find_column(table, key) for key in wanted.keep}
    if reading.learnt.columns and set(learnt := reading.learnt.columns[0]) <= set(table.columns):
        return table[list(learnt)]
    odd = (
        name for name, kind in table.dtypes.items() if kind.kind not in "iuf" or names_rows(name)
    )
    reasons = {name: why for name in odd if (why := why_no_input(name, table[name]))}
    times = {clock.name: clock for clock in clocks(table)}
    for name in ordered_columns(table) if table.shape[1] - len(reasons) > 1 else ():
        clock, step = times.get(name), even_step(table[name])
        timed = not clock.calendar if clock else may_be_time(name, table[name])
        if name in kept or name in reasons or not (step or timed):
            continue
        if clock and not clock.restarts:
            reasons[name] = "it is a clock"
        elif not _follows(y, table[name], labels):
            if clock or wanted.window > 1:
                reasons[name] = "it only counts rows or time"
        elif (
            labels
            or timed
            or clock
            or wanted.window > 1
            or (step == 1 and table[name].min() in (0, 1))
        ):
            raise InputError(
                f"column {name!r} rises like a clock, and gives {y.name!r} away: if it is a real "
                f"input, give --keep {name!r}; if it counts rows or time, give --ignore {name!r}, "
                "and for time --hold-out end"
            )
    return reading.leaving_out(table, {n: why for n, why in reasons.items() if n not in kept})


def _follows(y: Series, column: Series, labels: bool) -> bool:
    """Whether rows that are neighbours in this column have like targets."""
    return _alike(y.loc[column.loc[y.index].sort_values(kind="stable").index], labels)


def _alike(y: Series, labels: bool) -> bool:
    if not labels:
        return bool(_roughness(y.astype(float)) < 1 - FOLLOWS)
    codes = pd.factorize(y)[0]
    by_chance = 1 - np.sum((np.bincount(codes) / len(y)) ** 2)
    return bool(np.mean(np.diff(codes) != 0) < (1 - FOLLOWS) * by_chance)


def _roughness(values: Rows) -> Any:
    """How far neighbours are apart, where 1 is as far as any two rows."""
    return (values.diff() ** 2).mean() / (2 * values.var())


def unnamed_clock(inputs: DataFrame, y: Series, labels: bool) -> Clock | None:
    """Readings in time show it with no clock: each row is nearly the one before.

    A table that is sorted by its target, or that sweeps an input, only looks like that.
    """
    is_sorted = not labels and (y.is_monotonic_increasing or y.is_monotonic_decreasing)
    if len(y) < LEAST_READINGS or is_sorted or not _alike(y, labels):
        return None
    first = y.iloc[: max(LEAST_READINGS, JUDGED_CELLS // inputs.shape[1])]
    numbers = inputs.loc[first.index].select_dtypes("number").astype(float)
    if numbers.empty or ordered_columns(numbers):
        return None
    if labels:
        numbers -= numbers.groupby(first).transform("mean")
    smooth = _roughness(numbers).median() < SMOOTH
    return Clock("the likeness of neighbours", restarts=True) if smooth else None


def targets_of(
    table: DataFrame, name: str, task: str | None, reading: Reading
) -> tuple[Series, bool]:
    """The targets that are not missing, by their rows' index; and whether they are labels."""
    known = split_target(table, name)[1].index
    y = table[name].loc[known]
    if not is_number(y):
        if task == "regress":
            raise InputError(f"the target, {name!r}, holds text, so it cannot be regressed")
        y = _with_na(table, name, reading.layout.missing) if len(y) < len(table) else y
        return reading.checked(y.astype(object).to_frame())[name], True
    labels = is_label(y) if task is None else task == "classify"
    y = reading.checked(y.to_frame())[name]
    if labels:
        return spelt(table, name).loc[known], True
    if task is None and y.nunique() <= FEW_LABELS:
        spellings = spelt(table, name).loc[known].groupby(y).unique()
        for one, other, *_ in spellings[spellings.map(len) > 1]:
            raise InputError(
                f"the target, {name!r}, has both {one} and {other}: give --task classify if they "
                "are two classes, or --task regress if they are one number"
            )
    return y, False


def _with_na(table: DataFrame, name: str, missing: Sequence[str]) -> Series:
    """Among labels such as EU and AS, NA may be one too."""
    y = table[name].dropna()
    if {"NA", f"{name}=NA"} & set(missing) or not y.astype(str).str.fullmatch("[A-Z]{2}").all():
        return y
    coded = as_written(table, table.columns.get_loc(name)).astype(str).str.strip() == "NA"
    if coded.any() and NO_OTHER not in missing:
        raise InputError(
            f"the target, {name!r}, has NA in {coded.sum():,} rows, beside {y.iloc[0]}: if that "
            f"marks a missing label, give --missing NA; if it is one, give --missing {NO_OTHER}"
        )
    return table[name].mask(coded, "NA").dropna()


def spelt(table: DataFrame, name: str) -> Series:
    """Numbers that are labels. They are text if their spelling says more: 007, or 1.10."""
    y = table[name]
    whole = is_whole(y.dropna()) and y.abs().max() < 2**53
    numbers = y.dropna().astype(np.int64) if whole else y.dropna()
    if whole and table.size > REREAD_CELLS and name not in table.attrs.get("padded", {}):
        return numbers
    cells = as_written(table, table.columns.get_loc(name)).loc[numbers.index].astype(str)
    text = cells.str.strip().str.replace(r"(?<=\d)\.0*$", "", regex=True).astype(object)
    if not text.str.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?").all():
        return numbers
    if text.nunique() > numbers.nunique() or (whole and text.str.match(r"0\d").any()):
        return text
    return numbers if whole or text.str.contains("[eE]").any() else cells.str.strip().astype(object)
