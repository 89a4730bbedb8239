"""Windows that remember their rows, so that each row is encoded and stored only once."""

from typing import Any, ClassVar

import pandas as pd

from .columns import windows


class Windows(pd.DataFrame):
    """`windows(rows, length)`, never to be edited. Any part of it is a plain DataFrame."""

    _metadata: ClassVar[list[str]] = ["rows", "length"]
    rows: pd.DataFrame
    length: int

    def __reduce__(self) -> tuple[Any, ...]:
        return slid, (self.rows, self.length)


def slid(rows: pd.DataFrame, length: int) -> pd.DataFrame:
    if length == 1:
        return rows
    table = Windows(windows(rows, length), copy=False)
    table.rows, table.length, table.attrs = rows, length, rows.attrs
    return table
