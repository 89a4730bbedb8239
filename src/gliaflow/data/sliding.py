"""Windows that remember their rows, so that each row is encoded and stored only once."""

from typing import Any, ClassVar

import pandas as pd

from .columns import is_number, windows


class Windows(pd.DataFrame):
    """`windows(rows, length)`, never to be edited. Any part of it is a plain DataFrame."""

    _metadata: ClassVar[list[str]] = ["rows", "length"]
    rows: pd.DataFrame
    length: int

    def __reduce__(self) -> tuple[Any, ...]:
        return slid, (self.rows, self.length)


def slid(rows: pd.DataFrame, length: int, chosen: Any = None) -> pd.DataFrame:
    """The windows of these rows. If only some are `chosen`, those are copied."""
    if chosen is not None and len(chosen) <= len(rows) - length:
        every = windows(rows, length)
        if length > 1 and all(is_number(values) for _, values in rows.items()):
            # `take` would lay them out by columns, and learning would have to copy them again.
            some = pd.DataFrame(every.to_numpy()[chosen], columns=every.columns, copy=False)
        else:
            some = every.take(chosen)
        some.attrs = rows.attrs
        return some
    if length == 1:
        return rows
    table = Windows(windows(rows, length), copy=False)
    table.rows, table.length, table.attrs = rows, length, rows.attrs
    return table
