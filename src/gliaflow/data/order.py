"""Columns that only place a row: row numbers, dates and clocks. They give a sorted target away."""

import re
import warnings
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from .columns import is_number

Rows = TypeVar("Rows", pd.Series, pd.DataFrame)

SAMPLE = 400
LEAST_ROWS = 8

# These match a name in lower case, with one space between its words.
_ROW_NUMBER = re.compile(
    r"((.* )?id|((row|line|record|sample|serial|case|s|sl|sr) ?)?(idx|index|no|nr|num|number|#)"
    r"|row ?(id|names)?|unnamed)( \d)?"
)
_UNIT = r"( (in )?(s|secs?|seconds|[mnuµ]s|min|minutes|h|hours|days|utc|gmt|local))?( \d)?"
_TIME = re.compile(
    r"((elapsed|unix|epoch|utc|local|gps|system|sample) ?)?(time ?(stamp|step)?|date ?(time)?"
    rf"|ts|elapsed|uptime|clock|epoch|secs?|seconds|millis){_UNIT}"
)
_EVEN_TIME = re.compile(rf".*\btime\b.*|(t|ms|ticks?|samples?|frames?|steps?){_UNIT}")
_CALENDAR = re.compile(r"year|month|week|day|hour|minute|second")
_STAMPS = (19000101, 21001231), (9e8, 4e9), (9e11, 4e12), (9e14, 4e15), (9e17, 4e18)

_YEAR, _WORD = r"(19|20)\d\d", r"[^\W\d_]{3,10}\.?"
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"""({_WORD},?\ )?  # the day of the week
    ( {_YEAR}[-/.年\ ]\ ?(0?[1-9]|1[0-2])([-/.月\ ]\ ?\d\d?)? | {_YEAR}\d{{4}}[T_\ -]\d{{4,6}}
    | \d\d?[-/.\ ]\ ?\d\d?[-/.\ ]\ ?{_YEAR} | \d\d?/{_YEAR} | \d\d?/\d\d?/\d\d
    | \d\d[-.]\d\d[-.]\d\d | {_YEAR}[-\ ]?[QW]\d\d? | Q\d[-\ ]{_YEAR} | {_YEAR}[-/\ ]{_MONTH}
    | {_DAY}[-/\ ]?(de\ )?{_WORD},?[-/\ ]?(de\ )?{_YEAR} | {_DAY}[-/\ ]?{_MONTH}(\d\d)?
    | {_MONTH}[-/\ ]\ ?({_DAY}|{_YEAR}) )
    (?!\d)([-T,/_:.\ 日月].{{0,40}})?""",
    re.VERBOSE | re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?([.,]\d+)?( ?[AP]M)?", re.IGNORECASE)


@dataclass(frozen=True)
class Clock:
    """A column which shows that the rows are in time order."""

    name: str
    backwards: bool = False  # the newest row comes first
    restarts: bool = False  # as it does for each of several recordings
    calendar: bool = False  # a year or an hour, which may well be an input too


def why_no_input(name: str, values: pd.Series) -> str | None:
    """What can be told of a column whatever the order of its rows."""
    if _is_row_number(name, values):
        return "it only names the rows"
    return "it holds dates" if _holds_dates(values) else None


def names_rows(name: str) -> bool:
    return not name.isdecimal() and bool(_ROW_NUMBER.fullmatch(_words(name)))


def _is_row_number(name: str, values: pd.Series) -> bool:
    """It is named as one, and it counts the rows, though they may be shuffled and some be gone."""
    if not names_rows(name) or not is_number(values):
        return names_rows(name) and values.is_unique
    if not values.is_unique:  # in files that were put together, the count starts again
        return bool(values.diff().eq(1).mean() > 0.98)
    numbers = np.sort(values.to_numpy(np.float64, na_value=np.nan))
    if len(numbers) < 2 or np.any(numbers != np.rint(numbers)) or np.ptp(numbers) > 2**53:
        return False
    step = np.gcd.reduce(np.diff(numbers).astype(np.int64))
    return bool(np.ptp(numbers) < 4 * step * len(numbers))


def _holds_dates(values: pd.Series) -> bool:
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    return _spelt_as(_DATE, values)


def may_be_time(name: str, values: pd.Series) -> bool:
    """Such as event_time, which is a clock, or finish_time, by which a race is sorted."""
    named = re.search(r"\b(time|timestamp|stamp|date|sec|seconds|ms)\b", _words(name))
    return bool(named) and is_number(values) and values.dropna().is_monotonic_increasing


def even_step(values: pd.Series) -> float:
    """By how much a column rises from row to row, if it does so evenly; or else 0."""
    if len(values) < LEAST_ROWS or not is_number(values):
        return 0
    steps = np.diff(values.dropna().to_numpy(np.float64))
    if len(steps) < len(values) / 2 or np.mean(steps < 0) > 0.02:
        return 0
    usual = float(np.median(steps))
    return usual if np.mean(np.abs(steps - usual) <= usual / 2) > 0.9 else 0


def ordered_columns(table: pd.DataFrame) -> list[str]:
    """The few columns that may be clocks or counters. Done together, for an image has hundreds."""
    if len(table) < LEAST_ROWS:
        return []
    numbers = _sample(table).select_dtypes("number")
    steps = np.diff(numbers.to_numpy(np.float64, na_value=np.nan), axis=0)
    up, down = np.sum(steps > 0, axis=0), np.sum(steps < 0, axis=0)
    unordered = set(numbers.columns[9 * np.minimum(up, down) >= np.maximum(up, down)])
    return [name for name in table.columns if name not in unordered]


def clocks(table: pd.DataFrame) -> list[Clock]:
    """Columns that run one way, and whose name or cells say that they are times."""
    found = []
    for name in ordered_columns(table):
        if (times := _times(name, table[name])) is None:
            continue
        steps = np.diff(times.to_numpy(np.float64))
        up, down = np.sum(steps > 0), np.sum(steps < 0)
        if 9 * min(up, down) < max(up, down):
            against = np.maximum(steps if down > up else -steps, 0).max()
            restarts = against > np.ptp(times) / 10
            calendar = _CALENDAR.fullmatch(_words(name)) and times.max() < _STAMPS[0][0]
            found.append(Clock(name, bool(down > up), bool(restarts), bool(calendar)))
    return sorted(found, key=lambda clock: clock.restarts)


def _times(name: str, values: pd.Series) -> pd.Series | None:
    """The column, or a sample of its dates, as numbers; if it holds times."""
    sample, words = _sample(values).dropna(), _words(name)
    if len(sample) < LEAST_ROWS:
        return None
    if not is_number(values):
        return _parsed(sample) if _holds_dates(sample) or _spelt_as(_TIME_OF_DAY, sample) else None
    low, high = sample.min(), sample.max()
    stamped = (sample % 1 == 0).all() and any(
        start <= low and high <= min(end, 1.2 * low) for start, end in _STAMPS
    )
    named = _TIME.fullmatch(words) or (_CALENDAR.fullmatch(words) and sample.nunique() > 2)
    # A capital T is a temperature.
    even = _EVEN_TIME.fullmatch(words) and not re.match(r"T\b", name) and even_step(values)
    return values.dropna() if named or even or (stamped and not names_rows(name)) else None


def _parsed(dates: pd.Series) -> pd.Series | None:
    """By whichever of day and month first puts them in better order."""
    text, readings = dates.astype(str), []
    for day_first in False, True:
        with warnings.catch_warnings(action="ignore"):  # of time zones that it does not know
            times = pd.to_datetime(
                text, errors="coerce", format="mixed", dayfirst=day_first, utc=True
            ).dropna()
        if len(times) > 0.9 * len(text):
            readings.append(times.rank())
            if times.is_monotonic_increasing:
                break
    if readings:
        return max(readings, key=lambda ranks: abs(np.sign(ranks.diff()).sum()))
    return pd.Series(pd.factorize(text)[0])  # in another language, dates are taken as they come


def _spelt_as(pattern: re.Pattern[str], values: pd.Series) -> bool:
    if is_number(values):
        return False
    cells = _sample(values).dropna().astype(str).tolist()
    return sum(bool(pattern.fullmatch(cell)) for cell in cells) > 0.9 * len(cells)


def _sample(rows: Rows) -> Rows:
    return rows.iloc[:: 1 + len(rows) // SAMPLE]


def _words(name: str) -> str:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+|#", parted))
