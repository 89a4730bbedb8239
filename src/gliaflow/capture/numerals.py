"""The ways in which a log may spell a word."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..golden_model.formats import HIGHEST, ONE

UNKNOWN = 1 << 20  # equals no word: a simulator's x or z, a spoilt field, a number out of range

Values = tuple[int, ...] | None  # None if the field is no number of this kind

_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?\d{1,2}[.,' ]\d{3}")
_HEX = re.compile(r"(?:0x|\$|\d*'s?h)?([0-9a-fxz]+)h?")
_BITS = re.compile(r"(?:0b|16's?b)?([01xz]{16})")
_UNDEFINED = re.compile(r"[xz]+|nan")


def _word(value: float) -> Values:
    """Logs show a word with or without its sign."""
    if not -HIGHEST - 1 <= value <= 0xFFFF or value != int(value):
        return (UNKNOWN,)
    return (int(value) - 0x10000 if value > HIGHEST else int(value),)


def _digits(digits: str, base: int) -> Values:
    if "x" in digits or "z" in digits:
        return (UNKNOWN,)
    value = int(digits, base)
    # printf("%x") widens a negative word to 32 bits.
    return _word(value & 0xFFFF if value >> 15 == 0x1FFFF else value)


def decimal(field: str) -> Values:
    if _NUMBER.fullmatch(field := field.replace(",", ".")):
        return _word(float(field))
    return (UNKNOWN,) if _UNDEFINED.fullmatch(field) else None


def grouped(field: str) -> Values:
    return decimal(field[:-4] + field[-3:] if _GROUPED.fullmatch(field) else field)


def real(field: str) -> Values:
    if not _NUMBER.fullmatch(field := field.replace(",", ".")):
        return decimal(field)
    return _word(round(float(field) * ONE)) if -8 <= float(field) < 8 else (UNKNOWN,)


def hex_word(field: str) -> Values:
    return _digits(found[1], 16) if (found := _HEX.fullmatch(field)) else None


def bits(field: str) -> Values:
    return _digits(found[1], 2) if (found := _BITS.fullmatch(field)) else None


def hex_bytes(field: str) -> Values:
    if not (found := _HEX.fullmatch(field)):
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
    Numeral("binary digits", bits),
    Numeral("hex bytes, low byte first", hex_bytes, "<"),
    Numeral("hex bytes, high byte first", hex_bytes, ">"),
    Numeral("decimal bytes, low byte first", decimal, "<"),
)
