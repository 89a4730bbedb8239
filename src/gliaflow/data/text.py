"""Reading CSV, TSV and space-separated tables as people save them."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from ..errors import InputError
from .cells import MISSING
from .dialect import find_decimal, find_separator, records, split
from .heading import Heading, find_heading
from .layout import SPACES, Layout
from .limits import check_shape
from .source import open_text
from .values import interpret

HEAD_LINES = 200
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

    @property
    def first_line(self) -> int:
        return self.heading.rows[0].line


def read_text(path: Path, layout: Layout) -> pd.DataFrame:
    """Columns that the file does not name are numbered with integers."""
    try:
        plan = _plan(path, layout)
        notes = _notes_on_heading(plan.heading)
        table = _without_other_lines(_parse(plan), plan, notes)
        return _finish(table, plan, notes)
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error


def _plan(path: Path, layout: Layout) -> _Plan:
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
    heading = find_heading(found, layout)
    cells = ((row.line, cell) for row in heading.rows for cell in row.cells)
    decimal = layout.decimal or find_decimal(cells, separator)
    return _Plan(path, layout.encoding, separator, decimal, heading)


def _after(file: TextIO, lines: int) -> TextIO:
    for _ in islice(iter(file.readline, ""), lines):
        pass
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
        if line.strip() and line[0] not in "#%":
            filled, size = filled + 1, size + len(line)
    return lines


def _notes_on_heading(heading: Heading) -> list[str]:
    top = (heading.header or heading.rows[0]).line
    notes = [f"the table starts at line {top}"] if top > 1 else []
    if heading.header and heading.rows[0].line > top + 1:
        notes.append(f"its rows start at line {heading.rows[0].line}")
    return notes


def _parse(plan: _Plan) -> pd.DataFrame:
    """Indexed by line. A spare column catches what a row has too much."""
    heading = plan.heading
    width = max(heading.width, *(len(row.cells) for row in heading.rows)) + 1
    texts = {
        at
        for at in range(heading.width)
        if any(row.cells[at : at + 1] != [""] for row in heading.rows)
    }
    chunks, rows = [], 0
    with open_text(plan.path, plan.encoding) as file:
        reader = pd.read_csv(
            _after(file, plan.first_line - 1),
            sep=r"\s+" if plan.separator == SPACES else plan.separator,
            decimal=plan.decimal or ".",
            names=range(width),
            dtype=dict.fromkeys(texts - set(heading.numeric), object),
            na_values=list(MISSING),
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


def _check_lengths(plan: _Plan) -> list[int]:
    """A row with a cell too few or too many has its others in the wrong columns.

    Returns which rows are empty. pandas tells neither those nor short ones from a row of gaps.
    """
    width, empty = plan.heading.width, []
    with open_text(plan.path, plan.encoding) as file:
        rows = split(_after(file, plan.first_line - 1), plan.separator, plan.first_line)
        for row, (line, cells) in enumerate(rows):
            if not any(map(str.strip, cells)):
                empty.append(row)
            uneven = len(cells) < width or any(map(str.strip, cells[width:]))
            if uneven and any(map(str.strip, cells[1:])) and cells[0][:1] != "#":
                raise InputError(
                    f"line {line} has {len(cells)} cells, but the table has {width} columns; "
                    "mend it, or check --separator and --skip"
                )
    return empty


def _without_other_lines(table: pd.DataFrame, plan: _Plan, notes: list[str]) -> pd.DataFrame:
    """Drop empty rows, comments, repeats of the header, and notes or totals below the table."""
    first = table[0]
    other = np.zeros(len(table), np.bool_)
    if table.iloc[:, -1].isna().any():
        other[[row for row in _check_lengths(plan) if row < len(table)]] = True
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
    return table[~other] if other.any() else table


def _finish(table: pd.DataFrame, plan: _Plan, notes: list[str]) -> pd.DataFrame:
    heading = plan.heading
    given = dict(enumerate(heading.header.cells)) if heading.header else {}
    names = [given.get(at) or at for at in range(heading.width)]
    padded = {}
    for at, kind in enumerate(table.dtypes):
        if kind.kind not in "iuf":
            table[at] = interpret(table[at], names[at], plan.decimal)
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
    if heading.header and not given.get(kept[0]) and table[kept[0]].is_unique:
        kept = kept[1:]
        notes.append("the first column is left out: it has no name, and only names the rows")
    table = table.drop(columns=table.columns.difference(kept)).reset_index(drop=True)
    table.columns = pd.Index(np.array([names[at] for at in kept], object))
    table.attrs = {"notes": notes, "padded": padded}
    return table
