"""The ways in which a log may spell a word."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..golden_model.formats import HIGHEST, LOWEST, ONE

UNKNOWN = 1 << 20  # equals no word: a simulator's x or z, or a spoilt field

Values = tuple[int, ...] | None  # None if the field is no word in this spelling

_NUMBER = re.compile(r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,2}[.,' ]\d{3}")
_HEX = re.compile(r"(?:0x|\$|\d*'s?h)?([0-9a-fxz]+)h?")
_BITS = re.compile(r"(?:0b|16's?b)?([01xz]{16})")
_UNDEFINED = re.compile(r"[xz]+|nan")


def as_word(value: float) -> Values:
    """Logs show a word with or without its sign, and printf widens a negative one to 32 bits."""
    if 2**32 + LOWEST <= value < 2**32:
        value -= 2**32
    if not LOWEST <= value <= 0xFFFF or value != int(value):
        return None
    return (int(value) - 0x10000 if value > HIGHEST else int(value),)


def _digits(digits: str, base: int) -> Values:
    if "x" in digits or "z" in digits:
        return (UNKNOWN,)
    return as_word(int(digits, base))


def _signed(field: str) -> str:
    """Accountants' spreadsheets show -123 as (123)."""
    return "-" + field[1:-1].removeprefix("-") if field.startswith("(") else field


def decimal(field: str) -> Values:
    if _NUMBER.fullmatch(field := _signed(field).replace(",", ".")):
        return as_word(float(field))
    return (UNKNOWN,) if _UNDEFINED.fullmatch(field) else None


def grouped(field: str) -> Values:
    field = _signed(field)
    return decimal(field[:-4] + field[-3:] if _GROUPED.fullmatch(field) else field)


def bracketed(field: str) -> Values:
    """Where every number is in brackets, they need not be signs."""
    return decimal(field[1:-1]) if field.startswith("(") else None


def real(field: str) -> Values:
    if not _NUMBER.fullmatch(field := _signed(field).replace(",", ".")):
        return decimal(field)
    return as_word(round(float(field) * ONE)) if -8 <= float(field) < 8 else None


def hex_word(field: str) -> Values:
    return _digits(found[1], 16) if (found := _HEX.fullmatch(field.strip("()"))) else None


def bits(field: str) -> Values:
    return _digits(found[1], 2) if (found := _BITS.fullmatch(field)) else None


def hex_bytes(field: str) -> Values:
    if not (found := _HEX.fullmatch(field.strip("()"))):
        return None
    digits = found[1].zfill(2)
    return tuple(value for pair in re.findall("..?", digits) for value in _digits(pair, 16) or ())


@dataclass(frozen=True)
class Numeral:
    name: str
    parse: Callable[[str], Values]
    byte_order: str = ""  # "<" or ">" if the values are bytes


REAL = Numeral("real numbers", real)
NUMERALS = (
    Numeral("decimal words", decimal),
    Numeral("hex words", hex_word),
    REAL,
    Numeral("decimal words with a thousands mark", grouped),
    Numeral("decimal words in brackets", bracketed),
    Numeral("binary digits", bits),
    Numeral("hex bytes, low byte first", hex_bytes, "<"),
    Numeral("hex bytes, high byte first", hex_bytes, ">"),
    Numeral("decimal bytes, low byte first", decimal, "<"),
)
