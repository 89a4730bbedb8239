"""From a capture of any kind to its words."""

import json
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from dataclasses import replace
from io import TextIOWrapper
from pathlib import Path

import numpy as np

from ..data.source import open_bytes
from ..errors import InputError
from .log import EXCERPT, Judge, Log
from .text import read_text
from .waves.pins import read_pins
from .waves.vcd import Vcd, is_vcd
from .waves.words import read_waveform

_PUTTY_BANNER = re.compile(rb"\A=~=~=.*\n")
_CONTROL = re.compile(rb"[\0-\x06\x0e-\x1a]")  # which bytes soon hold, and ASCII text never


def read_capture(path: Path, judge: Judge, encoding: str | None, signals: Mapping[str, str]) -> Log:
    """Refuses what it cannot read, so that a difference is always the hardware's or the line's."""
    with open_bytes(path) as file:
        start = file.read(EXCERPT)
        file.seek(0)
        if start.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
            encoding = json.detect_encoding(start)
        encoding = encoding or "utf-8"
        try:
            if is_vcd(start.decode(encoding, "replace")):  # it may be far larger than its words
                return read_waveform(Vcd(TextIOWrapper(file, encoding, "replace")), judge, signals)
            return _read_log(file.read(), encoding, judge, signals)
        except (InputError, UnicodeError) as error:
            raise InputError(f"cannot read {path}: {error}") from error


def _read_log(data: bytes, encoding: str, judge: Judge, signals: Mapping[str, str]) -> Log:
    text = data.decode(encoding, "replace").replace("\0", "")  # a serial line's noise
    if pins := read_pins(text, judge.width):
        return read_waveform(pins, judge, signals)
    if signals:
        raise InputError("--signal is for a VCD, or a CSV with one column a pin, and it is neither")

    data = _PUTTY_BANNER.sub(b"", data)
    raw = judge.as_bytes(np.frombuffer(data, np.uint8).astype(np.int32), "binary")
    start = replace(raw, units=raw.units[:EXCERPT])
    is_binary = _CONTROL.search(data[:EXCERPT])
    if judge(start).merit > len(start.units) // 8 or (
        is_binary and len(data) == judge.expected.nbytes
    ):
        return raw
    return read_text(text, judge)
