"""Cells that can mean two things: a code for "missing", and another spelling of a word."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from .cells import read_number
from .columns import find_column, is_number
from .layout import NO_OTHER

RARE = 0.05
MOST_WORDS = 2000
NEIGHBOURS = 8  # the values that show how a column thins out towards its end
# Nines, other runs of one digit, the ends of 16- and 32-bit integers, and netCDF's fill values.
_CODE = re.compile(r"-?(99+(\.9+|\.25)?|9\.99+|(\d)\3{3,}|3276[78]|65535|214748364[78]|4294967295)")
_HUGE = 1e20


def with_gaps(table: pd.DataFrame, missing: Sequence[str]) -> pd.DataFrame:
    """With NaN for each declared value: VALUE in any column, or COLUMN=VALUE in one."""
    table = table.copy(deep=False)
    for declared in missing:
        key, _, value = declared.rpartition("=")
        if declared == NO_OTHER:
            continue
        number = read_number(value, ".") or read_number(value, ",")
        for name in [find_column(table, key)] if key else table.columns:
            cells = table[name]
            wanted = number[0] if number and is_number(cells) else value
            with np.errstate(over="ignore"):
                gaps = cells == wanted
            if gaps.any():
                table[name] = cells.mask(gaps)
    return table


def refuse_codes(table: pd.DataFrame, missing: Sequence[str]) -> None:
    """Stop at a number such as −9999 that stands far from all the others in its column."""
    if NO_OTHER in missing or "sample_rate" in table.attrs:
        return
    numbers = table.select_dtypes("number", exclude="uint8")
    for name, *ends in zip(numbers.columns, numbers.min(), numbers.max(), strict=True):
        if not any(map(_may_be_code, ends)):
            continue
        values, counts = np.unique(numbers[name].dropna().to_numpy(), return_counts=True)
        for way in slice(None), slice(None, None, -1):
            if _starts_with_code(values[way], counts[way]):
                code = _spelt(values[way][0])
                raise InputError(
                    f"column {name!r} has {code} in {counts[way][0]:,} rows, far from its other "
                    f"values: if that marks a missing value, give --missing {code}; "
                    f"if it is a reading, give --missing {NO_OTHER}"
                )


def _spelt(value: Any) -> str:
    return str(value).removesuffix(".0")


def _is_usual_code(value: Any) -> bool:
    return bool(abs(float(value)) >= _HUGE or _CODE.fullmatch(_spelt(value)))


def _may_be_code(value: Any) -> bool:
    """Zero and other positive numbers are too often real: a device that is off, or a short."""
    return _is_usual_code(round(value, 2)) or value < -99 or (value < 0 and value % 1 == 0)


def _starts_with_code(values: NDArray[Any], counts: NDArray[Any]) -> bool:
    """Whether up to three codes lie beyond a gap, at the start of a column's distinct values."""
    for last in range(min(3, len(values) - 2)):
        code, rest = values[last], values[last + 1 :].astype(np.float64)
        if not _may_be_code(code):
            break
        gap, edge = abs(rest[0] - code), np.ptp(rest[:NEIGHBOURS])
        if not _is_usual_code(code):
            stands_out = counts[last] > 2 and len(rest) >= NEIGHBOURS and gap > 5 * edge
        elif counts[last] > (1 if abs(float(code)) >= 999 else max(2, counts.sum() / 1000)):
            stands_out = gap > 2 * edge
        else:
            stands_out = abs(float(code)) >= 999 and gap > 2 * np.ptp(rest)
        if stands_out:
            return True
    return False


def with_spellings(table: pd.DataFrame, choice: str | None) -> tuple[pd.DataFrame, list[str]]:
    """Words that differ only in case or in a full stop, joined or kept apart; and notes on them.

    With no choice they stay apart, unless one is so rare that it may be a slip.
    """
    table, notes = table.copy(deep=False), []
    texts = [name for name, kind in table.dtypes.items() if kind.kind == "O" and choice != "keep"]
    for name in texts:
        counts = table[name].value_counts()
        usual: dict[str, Any] = {}
        others = {}
        for word, count in counts.items() if len(counts) <= MOST_WORDS else ():
            key = str(word).casefold().removesuffix(".")
            if (common := usual.setdefault(key, word)) == word:
                continue
            others[word] = common
            if (
                not choice
                and len(key) > 1
                and count <= max(1, RARE * counts[common]) < counts[common]
            ):
                raise InputError(
                    f"column {name!r} has {word!r} in {count:,} rows and {common!r} in "
                    f"{counts[common]:,}: give --spellings keep if they differ in meaning, "
                    "or --spellings join if they are one"
                )
        if others:
            word, common = next(iter(others.items()))
            done = "joined" if choice else "kept apart; --spellings join makes them one"
            notes.append(
                f"in column {name!r}, spellings such as {word!r} and {common!r} are {done}"
            )
        if others and choice:
            table[name] = table[name].replace(others)
    return table, notes
