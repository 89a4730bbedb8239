"""Finding a text file's separator and decimal mark from its first lines."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..errors import InputError
from .cells import is_numeric, read_number, tidy
from .layout import SPACES

_SEPARATORS = "\t;|,"  # the rarer in running text, the sooner tried


@dataclass(frozen=True)
class Record:
    line: int  # where it starts, counted from 1
    cells: list[str]
    comment: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """How many cells it has, up to the last that is filled."""
        return max((at + 1 for at, cell in enumerate(self.cells) if cell), default=0)


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, list[str]]]:
    """Each record's line and cells."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line} has a quote that is never closed, or a huge cell") from error


def records(lines: list[str], separator: str, first: int) -> list[Record]:
    """The records that hold anything. A comment loses its mark, for it may be the header."""
    comments = {at for at, line in enumerate(lines) if line.startswith(("# ", "% ", "#\n", "##"))}
    bare = [line.lstrip("#% ") if at in comments else line for at, line in enumerate(lines)]
    found = (
        Record(line, list(map(tidy, cells)), line - first in comments)
        for line, cells in split(bare, separator, first)
    )
    return [record for record in found if record.filled]


def find_separator(lines: list[str]) -> str:
    """The one that cuts the later lines into equally many cells, and frees the most numbers."""
    if lines[0].strip('"\n').lower()[:-1] == "sep=":  # a hint that Excel reads
        return lines[0].strip('"\n')[-1]
    filled = [line for line in lines if line.strip() and not line.startswith("#")]
    later = filled[len(filled) // 3 :][:20]
    numbers, texts = {}, {}
    for separator in _SEPARATORS + SPACES:
        try:
            rows = [cells for _, cells in split(later, separator)]
        except InputError:
            continue
        widths = Counter(map(len, rows))
        if sum(count for width, count in widths.items() if width > 1) > len(rows) / 2:
            cells = [
                tidy(cell) for row in rows[len(rows) > 1 :] for cell in row[:64] if cell.strip()
            ]
            numbers[separator] = sum(map(is_numeric, cells))
            texts[separator] = len(cells) - numbers[separator]
    marks = [separator for separator in numbers if separator != SPACES]
    best = max(marks, key=numbers.__getitem__, default=None)
    if SPACES in numbers and (best is None or texts[SPACES] == 0 < texts[best]):
        return SPACES
    return best or ","


def find_decimal(cells: Iterable[tuple[int, str]], separator: str) -> str | None:
    """The mark that the numbers show, or None if they have none. 1,234 alone shows neither."""
    votes: Counter[str] = Counter()
    doubtful = None
    for line, cell in cells:
        if "." in cell or "," in cell:
            point, comma = read_number(cell, "."), read_number(cell, ",")
            if (point is None) != (comma is None):
                votes["," if point is None else "."] += 1
            # Only where semicolons part the cells is a point often a thousands mark.
            elif point != comma and ("," in cell or separator == ";"):
                doubtful = doubtful or (line, cell)
    if doubtful and not votes:
        raise InputError(
            f"line {doubtful[0]} has {doubtful[1]}, where the mark may be for decimals or for "
            "thousands: give --decimal . or --decimal ,"
        )
    return votes.most_common(1)[0][0] if votes else None
