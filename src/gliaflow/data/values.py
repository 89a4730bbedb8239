"""Deciding what a column holds when pandas could not read it as plain numbers."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import MISSING, is_gap, is_numeric, read_number, tidy

FEW = 12  # a column with so few different values may be categories, even if some are numbers
RARE = 0.05
SAMPLE = 2000


def interpret(cells: pd.Series, name: object, decimal: str | None) -> tuple[pd.Series, str]:
    """Numbers or tidy text, with NaN for gaps; and their unit. The index holds each cell's line."""
    codes, seen = pd.factorize(cells)
    counts = np.bincount(codes[codes >= 0], minlength=len(seen))
    values = [tidy(str(cell)) if isinstance(cell, str | bool) else cell for cell in seen.tolist()]
    column = _numbers(values, counts, decimal)
    if isinstance(column, int):
        line = cells.index[int(np.argmax(codes == column))]
        advice = "check --decimal" if is_numeric(values[column]) else "declare it with --missing"
        raise InputError(
            f"line {line} has {values[column]!r} in column {name!r}, unlike the numbers around it: "
            f"mend the cell, or {advice}"
        )
    if column is None:
        texts = [np.nan if value in MISSING else str(value) for value in values]
        return pd.Series(np.array([*texts, np.nan], object)[codes], cells.index), ""
    numbers, unit = column
    return pd.Series(np.array([*numbers, np.nan], float)[codes], cells.index), unit


def _numbers(
    values: list[Any], counts: Any, decimal: str | None
) -> tuple[list[float], str] | int | None:
    """The numbers and their unit; or None for text; or the index of the value that spoils them."""
    filled = (at for at, v in enumerate(values) if not (isinstance(v, str) and is_gap(v)))
    present = list(islice(filled, SAMPLE))
    if not present:
        return [np.nan] * len(values), ""
    looks = {at: not isinstance(values[at], str) or is_numeric(values[at]) for at in present}
    if len(present) > FEW:  # then 12mm is a length, where among a few it may be a name
        looks = {at: look or bool(_read(values[at], decimal)) for at, look in looks.items()}
    words = sum(counts[at] for at, look in looks.items() if not look) / counts[list(looks)].sum()
    if words > (0.5 if sum(looks.values()) > FEW else RARE):
        return None
    present += filled
    read = {at: _read(values[at], decimal) for at in present}
    units = pd.Series(
        {at: number[1].strip() for at, number in read.items() if number and number[1]}
    )
    usual = units.mode()[0] if len(units) > len(present) / 2 else ""
    odd = [at for at, number in read.items() if not number or number[1].strip() not in ("", usual)]
    if odd:  # "1 day", "2 weeks" and "1 year" are categories
        return None if len(present) <= FEW and units.nunique() > 1 else odd[0]
    return [(read.get(at) or (np.nan,))[0] for at in range(len(values))], usual


def _read(value: Any, decimal: str | None) -> tuple[float, str] | None:
    if not isinstance(value, str):
        return value, ""
    if decimal is None and "," in value:  # nothing above it showed what a comma means
        return None if read_number(value, ".") else read_number(value, ",")
    return read_number(value, decimal or ".")
