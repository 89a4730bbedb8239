"""What one cell of a text file means: a number, a gap or a text."""

import re
import unicodedata
from functools import lru_cache

# Gaps in any column, and those that can only be gaps among numbers.
MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "<NA>", "?"]
)
_NO_NUMBER = re.compile(
    r"n/?a|n\.a\.|-?nan|null|none|nil|missing|[-–—.?]*|#(div/0|value|num|ref|null|name)[!?]", re.I
)

_NUMBER = re.compile(
    r"""(?P<sign>[-+(]?) (?P<currency>[$€£¥]?)\ ? (?P<late_sign>-?)
        (?P<digits> [.,]?\d (?: [\d.,] | [ '’](?=\d{3}\b) )* ) (?P<exponent> [eEdD][-+]?\d+ )?
        (?P<end>[-)]?) (?P<unit> \ ?(?:[^\W\d_]|[%°$€£¥])[^\s\d]{0,7}\d? )?""",
    re.VERBOSE,
)
_GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}([. '’]\d{3})+(,\d*)?"),
}


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b")


def is_gap(cell: str) -> bool:
    """Whether a tidy cell stands for a missing number."""
    return cell in MISSING or _NO_NUMBER.fullmatch(cell) is not None


@lru_cache(maxsize=1 << 14)
def read_number(cell: str, decimal: str) -> tuple[float, str] | None:
    """The value and its unit, if the cell is a number when `decimal` is the decimal mark."""
    found = _NUMBER.fullmatch(
        unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")
    )
    if not found or (found["sign"] == "(") != (found["end"] == ")"):
        return None
    digits = found["digits"]
    if _GROUPED[decimal].fullmatch(digits):
        digits = re.sub(rf"[^\d{decimal}]", "", digits)
    if not re.fullmatch(rf"\d*[{decimal}]?\d*", digits):
        return None
    exponent = f"e{found['exponent'][1:]}" if found["exponent"] else ""
    value = float(digits.replace(",", ".") + exponent)
    negative = found["sign"] == "-" or found["late_sign"] or found["end"]
    return -value if negative else value, found["currency"] + (found["unit"] or "")


def is_numeric(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark. "3rd" and "5G" are words."""
    number = read_number(cell, ".") or read_number(cell, ",")
    return number is not None and not (number[1][:1].isalpha() and re.fullmatch(r"\d\w+", cell))
