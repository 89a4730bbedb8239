"""From a log's text to the fields of its lines, without what the tools put around them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from .waves.streams import CLOCK

Line = tuple[int, list[str]]  # its number, and its fields in lower case

_DUMP = re.compile(r"^[0-9a-f]{8}(?:: (.*?)  .*|  ([^|]*)\|.*\|)$")  # xxd and hexdump -C
_NO_DATA = re.compile(
    r"""\x1b\[[\d;?]*[a-z]                                    # a terminal's colours
      | //.* | ^\s*@\w+                                       # $writememh's comments and addresses
      | np\.u?int\d+\((?=-?\d)                                # NumPy's scalars, in a list
      | ^\#(?=\s)                                             # ModelSim's transcript
      | \[[^][:]*:[^][]*\]                                    # a time in brackets
      | (?:\d{4}-\d\d-\d\d[ t])?\b\d\d?:\d\d:\d\d(?:[.:]\d+)?z?(?:\ ->)?
      | (?<![^\s,;])[^\s,;"=:]*\ ?[=:]                        # a label, as in y=12
    """,
    re.VERBOSE,
)
_MAY_BE_DECORATED = re.compile(r"[\x1b/@#:=]|np\.")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_LINE_END = re.compile(r"\r\n?|\n")
_HANDSHAKE = re.compile(r"(?:valid|ready)\b")


def _splitter(marks: str) -> re.Pattern[str]:
    """A field is quoted, or bare, or one number with its brackets, which may be its sign."""
    bare = rf'[^{marks}\t;|"()\[\]{{}}\ufeff\ufffd]'
    return re.compile(rf'"([^"]*)"|((?<!\w)\((?=-?\d){bare}+\)|{bare}+)')


# A comma or a space parts two fields, unless it is a decimal comma or a thousands mark.
SPLITTERS = [_splitter(marks) for marks in (r",\s", r"\s", "")]


@cache
def _plain(character: str) -> str:
    return "-" if character in "\u2212\u2013" else unicodedata.normalize("NFKC", character)


def text_lines(text: str) -> list[tuple[int, str]]:
    """Numbered lines, in lower case."""
    text = _NOT_ASCII.sub(lambda found: _plain(found[0]), text).lower()
    return _transfers(
        [(n, line) for n, line in enumerate(_LINE_END.split(text), 1) if line.strip()]
    )


def split(lines: Iterable[tuple[int, str]], splitter: re.Pattern[str]) -> Iterator[Line]:
    dumped = False
    for number, line in lines:
        if dump := _DUMP.match(line):
            line, dumped = dump[1] or dump[2] or "", True
        elif dumped and len(line) == 8:  # the offset of the end
            continue
        elif _MAY_BE_DECORATED.search(line):
            line = _NO_DATA.sub(" ", line)
        fields = (quoted.strip() or bare.strip(", ") for quoted, bare in splitter.findall(line))
        if kept := [field for field in fields if field]:
            yield number, kept


def _transfers(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Drop a header of column numbers, and an analyser's cycles in which no word moved."""
    if not lines:
        return lines
    names = [name.strip('" \ufeff') for name in lines[0][1].split(",")]
    numbers = [name for name in names if name]
    if len(names) > 1 and numbers == list(map(str, range(len(numbers)))):
        return lines[1:]
    gates = [at for at, name in enumerate(names) if len(names) > 1 and _HANDSHAKE.search(name)]
    gates = [at for at in gates if "m_axis" in names[at]] or gates
    if not gates:
        return lines
    split_lines = ((number, line, line.split(",")) for number, line in lines[1:])
    rows = [row for row in split_lines if len(row[2]) == len(names)]

    def high(row: tuple[int, str, list[str]], at: int) -> bool:
        return row[2][at].strip('" ') == "1"

    for at in (at for at, name in enumerate(names) if CLOCK.search(name)):
        if edges := [row for row, then in pairwise(rows) if high(then, at) and not high(row, at)]:
            rows = edges  # the analyser sampled by a clock of its own
            break
    return [row[:2] for row in rows if all(high(row, at) for at in gates)]
