"""From a log's text to the fields of its lines, without what the tools put around them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

Line = tuple[int, list[str]]  # its number, and its fields in lower case

_DUMP = re.compile(r"^[0-9a-f]{8}(?:: (.*?)  .*|  (.*?) *\|.*\|)$")  # xxd and hexdump -C
_NO_DATA = re.compile(
    r"""\x1b\[[\d;?]*[a-z]                                    # a terminal's colours
      | //.* | ^\s*@\w+                                       # $writememh's comments and addresses
      | ^\#(?=\s)                                             # ModelSim's transcript
      | \[[^]]*:[^]]*\]                                       # a time in brackets
      | (?:\d{4}-\d\d-\d\d[ t])?\b\d\d?:\d\d:\d\d(?:[.:]\d+)?z?(?:\ ->)?
      | (?<![^\s,;])[^\s,;"=:]*\ ?[=:]                        # a label, as in y=12
    """,
    re.VERBOSE,
)
_MAY_BE_DECORATED = re.compile(r"[\x1b/@#:=]")
_HANDSHAKE = re.compile(r"(?:valid|ready)\b")

# A comma or a space parts two fields, unless it is a decimal comma or a thousands mark.
SPLITTERS = [
    re.compile(rf'"([^"]*)"|([^{marks}\t;|"()\[\]{{}}\ufeff\ufffd]+)')
    for marks in (r",\s", r"\s", "")
]


def text_lines(data: bytes) -> list[tuple[int, str]]:
    """Numbered lines. Numbers are ASCII, so dropping NULs reads UTF-16 as well as line noise."""
    lines = (
        unicodedata.normalize("NFKC", line.decode(errors="replace"))
        for line in data.replace(b"\0", b"").splitlines()
    )
    numbered = [(n, line.lower().replace("\u2212", "-")) for n, line in enumerate(lines, 1)]
    return _transfers([(n, line) for n, line in numbered if line.strip()])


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
    rows = ((number, line, line.split(",")) for number, line in lines[1:])
    return [
        (number, line)
        for number, line, cells in rows
        if len(cells) == len(names) and all(cells[at].strip('" ') == "1" for at in gates)
    ]
