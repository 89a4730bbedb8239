"""Finding where a table starts, below any title, and which line names its columns."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import pairwise

from ..errors import InputError
from .cells import is_gap, is_numeric, read_number
from .dialect import Record
from .layout import Layout


@dataclass(frozen=True)
class Heading:
    header: Record | None
    rows: list[Record]  # the first of the data
    width: int
    numeric: list[int]  # the columns that hold numbers
    units: Record | None = None  # a line between the header and the rows


def find_heading(records: list[Record], layout: Layout) -> Heading:
    plain = [record for record in records if not record.comment]
    if not plain:
        raise InputError("it holds no rows")
    later = plain[len(plain) // 3 or len(plain) > 1 :]
    later = [record for record in later if record.filled > 1] or later
    length = Counter(len(record.cells) for record in later).most_common(1)[0][0]
    width = max(record.reach for record in later if len(record.cells) == length)
    numeric = [at for at in range(width) if _holds_numbers(later, at)]

    if layout.skip is None:
        header, start = _search(records, width, numeric, layout.header)
    else:
        named = _is_header(records, numeric) if layout.header is None else layout.header
        header, start = records[0] if named else None, int(named)
    rows = [record for record in records[start:] if not record.comment]
    if not rows:
        raise InputError("it has a header but no rows")
    if header is None:
        return Heading(None, rows, length, numeric)
    if len(header.cells) == width - 1 and _have_names(rows, numeric):  # as R writes a table
        header = replace(header, cells=["", *header.cells])
    elif len(header.cells) < width and (header is records[0] or len(header.cells) == width - 1):
        raise _too_few_names(header, width)
    between = (r for r in records[:start] if r.line > header.line and not r.comment)
    units = next((record for record in between if not _is_rule(record)), None)
    return Heading(header, rows, max(width, header.reach), numeric, units)


def _have_names(rows: list[Record], numeric: list[int]) -> bool:
    """Whether each row starts with a word or a whole number of its own."""
    names = {row.cells[0] for row in rows}
    return len(names) == len(rows) and (0 not in numeric or all(map(str.isdecimal, names)))


def _holds_numbers(records: list[Record], at: int) -> bool:
    cells = [cell for record in records[:24] for cell in record.cells[at : at + 1]]
    votes = [is_numeric(cell) for cell in cells if not is_gap(cell)]
    return sum(votes) > len(votes) / 2


def _count(record: Record, numeric: list[int]) -> tuple[int, int]:
    """How many numbers, and how many words, a record has in the columns of numbers."""
    cells = [record.cells[at] for at in numeric if at < len(record.cells)]
    numbers = sum(map(is_numeric, cells))
    return numbers, sum(not is_gap(cell) for cell in cells) - numbers


def _search(
    records: list[Record], width: int, numeric: list[int], named: bool | None
) -> tuple[Record | None, int]:
    """The header, and the index of the first record of data."""

    def is_row(record: Record) -> bool:
        full = len(record.cells) >= width and record.filled > width / 2
        return (
            full and not record.comment and not _is_rule(record) and not _count(record, numeric)[1]
        )

    first = next((at for at, record in enumerate(records) if is_row(record)), len(records))
    headers = [
        at
        for at, record in enumerate(records[:first])
        if record.filled > width / 2
        and not (record.comment and record.reach != width)
        and _is_header(records[at:], numeric)
    ]
    if named is not False and headers:
        at = _best_header(records, headers, numeric)
        header, start = records[at], at + 1
        while start < first and _is_units(records[start:], numeric):
            start += 1
        return header, start
    if first < len(records) and (named or (named is None and _is_header(records[first:], numeric))):
        return records[first], first + 1
    # With no header, a row that is sparse or spoilt still belongs to the table.
    while (
        first and len(records[first - 1].cells) >= width and _count(records[first - 1], numeric)[0]
    ):
        first -= 1
    # A lone column with decimal commas looks like a title above two columns.
    if named is None and width == 2 and first == 1 and not records[0].comment:
        raise _too_few_names(records[0], width)
    return None, first


def _too_few_names(header: Record, width: int) -> InputError:
    return InputError(
        f"line {header.line} names {header.reach} of the {width} columns. "
        f"Check --separator; or, if it is a title, give --skip {header.line}"
    )


def _is_units(records: list[Record], numeric: list[int]) -> bool:
    numbers, words = _count(records[0], numeric)
    worded = words > 0 == numbers and not _recurring(records, numeric)
    return worded or records[0].comment or _is_rule(records[0])


def _is_rule(record: Record) -> bool:
    """Dashes alone: a line under the names, or columns that have no unit."""
    return not "".join(record.cells).strip("-=–—")


def _recurring(records: list[Record], numeric: list[int]) -> int:
    """How many of the first record's texts come again below, as a category does and no name."""
    top, skipped = records[0], set(numeric)
    below = [row.cells for row in records[1:] if row.cells != top.cells or not numeric]
    texts = ((at, cell) for at, cell in enumerate(top.cells) if cell and at not in skipped)
    return sum(any(cells[at : at + 1] == [cell] for cells in below) for at, cell in texts)


def _best_header(records: list[Record], headers: list[int], numeric: list[int]) -> int:
    """Groups above the names, and units below them, have gaps or repeats, or are short."""

    def merit(at: int) -> tuple[bool, int, bool, int]:
        cells = set(records[at].cells) - {""}
        units = all(len(cell) <= 4 or cell[0] in "[(" for cell in cells)
        under_another = at - 1 in headers and records[at - 1].line + 1 == records[at].line
        like_data = _count(records[at], numeric)[0] or _recurring(records[at:], numeric)
        return not like_data, len(cells), not (units and under_another), at

    return max(headers, key=merit)


def _is_header(records: list[Record], numeric: list[int]) -> bool:
    top, below = records[0], records[1:]
    if not numeric:
        return _recurring(records, numeric) <= top.filled / 2
    numbers, words = _count(top, numeric)
    if _recurring(records, numeric) and words <= numbers:
        return False
    if words >= max(numbers, 1):
        return True
    steps = _even_steps(top)
    if steps < 2 or any(_even_steps(row) >= steps for row in below[:8]):
        return False
    if steps >= 4 or words or (steps == 3 and top.filled > numbers):
        return steps >= len(numeric) - 2
    counts = [cell for cell in top.cells if cell][:steps] == list(map(str, range(steps)))
    if not counts or steps < len(numeric) - 1 or any(row.cells[0].isdigit() for row in below):
        return False
    if steps == 2:
        raise InputError(f"line {top.line} may be a header or data: give --header or --no-header")
    return True


def _even_steps(record: Record) -> int:
    """How many of a record's first numbers rise evenly, as numbered columns or wavelengths do."""
    found = (read_number(cell, ".") for cell in record.cells)
    values = [number[0] for number in found if number]
    steps = [after - before for before, after in pairwise(values)]
    uneven = (at for at, step in enumerate(steps) if not abs(step - steps[0]) < steps[0] / 100)
    return 1 + next(uneven, len(steps))
