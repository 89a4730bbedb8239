"""Reading CSV, TSV and space-separated tables as people save them."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import MISSING, is_numeric
from .dialect import find_decimal, find_separator, records, split
from .heading import Heading, find_heading
from .layout import NO_OTHER, SPACES, Layout
from .limits import check_shape
from .source import open_text
from .values import interpret

HEAD_LINES = 200
MOST_BLANK_LINES = 100_000  # among those
HEAD_CHARACTERS = 1 << 18  # fewer lines are enough when they are long
LONGEST_LINE = 1 << 22
CHUNK_CELLS = 1 << 22
_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average", re.I)


@dataclass(frozen=True)
class _Plan:
    path: Path
    encoding: str | None
    separator: str
    decimal: str | None
    heading: Heading
    missing: frozenset[str]
    first_line: int


def read_text(path: Path, layout: Layout, empty_rows: bool = False) -> pd.DataFrame:
    """Columns that the file does not name are numbered with integers."""
    try:
        plan = _plan(path, layout, empty_rows)
        notes = _notes_on_heading(plan.heading)
        table = _without_other_lines(_parse(plan), plan, notes, empty_rows)
        return _finish(table, plan, notes)
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error


def _plan(path: Path, layout: Layout, empty_rows: bool) -> _Plan:
    skip = layout.skip or 0
    with open_text(path, layout.encoding) as file:
        lines = _head(_after(file, skip))
    if not any(line.strip() for line in lines):
        raise InputError(f"it is empty{f' after line {skip}' if skip else ''}")
    if spoilt := next((at for at, line in enumerate(lines, 1) if "\0" in line), 0):
        raise InputError(f"line {skip + spoilt} holds a NUL byte, so it is not a table of text")
    separator = layout.separator or find_separator(lines)
    found = records(lines, separator, skip + 1)
    check_shape("it", 1, max((len(record.cells) for record in found), default=0))
    # A declared word must not make its column text, or its row a header.
    words = frozenset(v for v in layout.missing if v != NO_OTHER and not is_numeric(v))
    found[1:] = [replace(r, cells=["NA" if c in words else c for c in r.cells]) for r in found[1:]]
    heading = find_heading(found, layout)
    cells = ((row.line, cell) for row in heading.rows for cell in row.cells)
    decimal = layout.decimal or find_decimal(cells, separator)
    first = heading.rows[0].line
    while empty_rows and first > skip + 1 and _is_empty_row(lines[first - skip - 2], separator):
        first -= 1
    return _Plan(path, layout.encoding, separator, decimal, heading, MISSING | words, first)


def _is_empty_row(line: str, separator: str) -> bool:
    return separator != SPACES and separator in line and not line.strip(f'{separator}" \n')


def _after(file: TextIO, lines: int) -> TextIO:
    while lines and (piece := file.readline(LONGEST_LINE)):
        lines -= piece.endswith("\n")
    return file


def _head(file: TextIO) -> list[str]:
    lines: list[str] = []
    filled = size = 0
    while filled < HEAD_LINES and (size < HEAD_CHARACTERS or filled < 12):
        if not (line := file.readline(LONGEST_LINE)):
            break
        if len(line) == LONGEST_LINE:
            raise InputError(f"it has a line of over {LONGEST_LINE:,} characters, the limit")
        lines.append(line)
        if len(lines) - filled > MOST_BLANK_LINES:
            raise InputError(f"it starts with over {MOST_BLANK_LINES:,} lines that hold no data")
        if line.strip() and line[0] not in "#%":
            filled, size = filled + 1, size + len(line)
    return lines


def _notes_on_heading(heading: Heading) -> list[str]:
    top = (heading.header or heading.rows[0]).line
    notes = [f"the table starts at line {top}"] if top > 1 else []
    if heading.header and heading.rows[0].line > top + 1:
        notes.append(f"its rows start at line {heading.rows[0].line}")
    return notes


def _parse(plan: _Plan, spelt: int | None = None) -> pd.DataFrame:
    """Indexed by line; column `spelt` is as written. A spare one catches a row's excess."""
    heading = plan.heading
    width = max(heading.width, *(len(row.cells) for row in heading.rows)) + 1
    texts = {
        at
        for at in range(heading.width)
        if any(row.cells[at : at + 1] != [""] for row in heading.rows)
    } - set(heading.numeric)
    chunks, rows = [], 0
    with open_text(plan.path, plan.encoding) as file:
        reader = pd.read_csv(
            _after(file, plan.first_line - 1),
            sep=r"\s+" if plan.separator == SPACES else plan.separator,
            decimal=plan.decimal or ".",
            names=range(width),
            dtype=dict.fromkeys(texts if spelt is None else texts | {spelt}, object),
            na_values=list(plan.missing) if spelt is None else [""],
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            chunksize=CHUNK_CELLS // width,
        )
        try:
            for chunk in reader:
                chunk.index = pd.RangeIndex(len(chunk)) + plan.first_line + rows
                rows += len(chunk)
                check_shape("it", rows, heading.width)
                if chunk.iloc[:, heading.width :].notna().any(axis=None):
                    _check_lengths(plan)
                chunks.append(_narrowed(chunk.iloc[:, : heading.width], rows * width))
        except pd.errors.ParserError as error:
            _check_lengths(plan)
            raise InputError("a quote is never closed, or a row has stray separators") from error
    return pd.concat(chunks)


def _narrowed(chunk: pd.DataFrame, cells: int) -> pd.DataFrame:
    """In a large file, pixels take one byte each and not eight."""
    if cells < CHUNK_CELLS / 2:
        return chunk
    whole = chunk.select_dtypes(np.int64)
    if whole.empty:
        return chunk
    values = whole.to_numpy()
    kind = np.result_type(np.min_scalar_type(values.min()), np.min_scalar_type(values.max()))
    narrow = pd.DataFrame(values.astype(kind), whole.index, whole.columns, copy=False)
    return pd.concat([narrow, chunk.drop(columns=whole.columns)], axis=1)[chunk.columns]


def _check_lengths(plan: _Plan) -> dict[int, int]:
    """A row with a cell too few or too many has its others in the wrong columns.

    Returns each empty row's number of cells: pandas tells neither it nor a short one from gaps.
    """
    width, empty = plan.heading.width, {}
    with open_text(plan.path, plan.encoding) as file:
        rows = split(_after(file, plan.first_line - 1), plan.separator, plan.first_line)
        for row, (line, cells) in enumerate(rows):
            if not any(map(str.strip, cells)):
                empty[row] = len(cells)
            uneven = len(cells) < width or any(map(str.strip, cells[width:]))
            if uneven and any(map(str.strip, cells[1:])) and cells[0][:1] != "#":
                raise InputError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns; "
                    "mend it, or check --separator and --skip"
                )
    return empty


def _without_other_lines(
    table: pd.DataFrame, plan: _Plan, notes: list[str], empty_rows: bool
) -> pd.DataFrame:
    """Drop empty rows, comments, repeats of the header, and notes or totals below the table."""
    first = table[0]
    other = np.zeros(len(table), np.bool_)
    if table.iloc[:, -1].isna().any():
        empty = (row for row, n in _check_lengths(plan).items() if n < 2 or not empty_rows)
        other[[row for row in empty if row < len(table)]] = True
        if table.shape[1] == 1:  # an empty line is a gap in a lone column, until the data ends
            other = np.logical_and.accumulate(other[::-1])[::-1].copy()
    if first.dtype.kind not in "iuf":
        text = first.astype(str).str.strip()
        other |= (text.str.match(r"#( |$)") | (text == "```")).to_numpy(bool, na_value=False)
        if header := plan.heading.header:
            names = pd.Series(header.cells).reindex(table.columns)
            again = (text == names[0]).to_numpy(bool, na_value=False)
            other[again] = (table[again].astype(str) == names).all(axis=1)
        for at in np.flatnonzero(~other)[:0:-1][:20]:
            cell = first.iloc[at]
            if not isinstance(cell, str) or np.sum(text == cell.strip()) > 1:
                break
            alone = table.shape[1] > 2 and table.iloc[at, 1:].isna().all()
            if not alone and not _SUMMARY.fullmatch(cell.strip(" :")):
                break
            other[at] = True
            notes.append(f"line {table.index[at]} is left out: it is a note or a total")
    if (inside := other & np.logical_or.accumulate(~other[::-1])[::-1]).any():
        notes.append(
            f"{inside.sum():,} lines among the rows hold no data, and are left out; "
            f"the first is line {table.index[int(inside.argmax())]}"
        )
    return table[~other] if other.any() else table


def _finish(table: pd.DataFrame, plan: _Plan, notes: list[str]) -> pd.DataFrame:
    heading = plan.heading
    given = dict(enumerate(heading.header.cells)) if heading.header else {}
    names = [given.get(at) or at for at in range(heading.width)]
    padded = {}
    below = heading.units.cells if heading.units else []
    units = {at: cell.strip("[()] ") for at, cell in enumerate(below) if at in heading.numeric}
    for at, kind in enumerate(table.dtypes):
        if kind.kind not in "iuf":
            table[at], unit = interpret(table[at], names[at], plan.decimal)
            units[at] = unit or units.get(at, "")
        if (values := table[at].to_numpy()).dtype.kind == "f":
            if (infinite := np.isinf(values)).any():
                line = table.index[int(infinite.argmax())]
                raise InputError(f"line {line} has infinity in column {names[at]!r}")
            if np.all((values == np.rint(values)) & (np.abs(values) < 2**53)):
                table[at] = values.astype(np.int64)  # an empty row had made them real
        cells = {cell for row in heading.rows for cell in row.cells[at : at + 1]}
        if any(cell.isdigit() and cell[0] == "0" != cell for cell in cells):
            padded[str(names[at])] = min(len(cell) for cell in cells if cell.isdigit())

    filled = [at for at in range(heading.width) if given.get(at) or table[at].notna().any()]
    if not filled or table.empty:
        raise InputError("it holds no rows")
    kept = filled if heading.header else list(range(filled[-1] + 1))
    if heading.header and not given.get(kept[0]) and table[kept[0]].dropna().is_unique:
        kept = kept[1:]
        notes.append("the first column is left out: it has no name, and only names the rows")
    lines = table.index

    def written(at: int) -> Any:
        return _parse(plan, kept[at])[kept[at]].loc[lines].reset_index(drop=True)

    table = table.drop(columns=table.columns.difference(kept)).reset_index(drop=True)
    table.columns = pd.Index(np.array([names[at] for at in kept], object))
    table.attrs = {
        "notes": [f"{plan.path}: {note}" for note in notes],
        "padded": padded,
        "units": {str(names[at]): unit for at, unit in units.items() if unit.strip("-–—")},
        "written": written,
    }
    return table
