"""A logic analyser's CSV, with one column a pin.

Saleae's has a header, a time, and a row for each change. sigrok's has a row for each sample. It
names its channels in a comment, and by default its header only says "logic" for each.
"""

import csv
import re
from collections.abc import Collection
from io import StringIO
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import InputError
from .streams import buses, has_role
from .waveform import UNDEFINED, Probe, Steps, Wave, Waveform

_HEAD = 1 << 16  # characters
_LEVELS = {"0": 0, "1": 1, "0.0": 0, "1.0": 1} | dict.fromkeys("xXzZ", UNDEFINED)
_SIGROK_NAMES = re.compile(r'(?i)"?; ?Channels .\d+/\d+.:(.*)')
_TIME = re.compile(r"(?i)time|(?:milli|micro|nano|pico)?seconds|samples")


class Pins(Waveform):
    kind, place = "pins", "line"

    def __init__(self, text: str, separator: str, skip: int, names: list[str], pins: list[int]):
        self._text, self._separator, self._skip, self._width = text, separator, skip, len(names)
        self._time = next((at for at, name in enumerate(names) if _TIME.match(name)), None)
        self.probes = [Probe(names[at], 1, str(at)) for at in pins]

    def read(self, probes: Collection[Probe]) -> dict[Probe, Wave]:
        pins = {probe.key for probe in probes}
        timed = [] if self._time is None else [str(self._time)]
        try:
            table = pd.read_csv(
                StringIO(self._text, None),
                sep=self._separator,
                names=list(map(str, range(self._width))),
                usecols=[*pins, *timed],
                skiprows=self._skip,
                skipinitialspace=True,
                skip_blank_lines=False,
                dtype=dict.fromkeys(pins, "category") | dict.fromkeys(timed, "str"),
            )
        except ValueError as error:
            raise InputError(f"its rows are not a table of pins: {str(error)[:100]}") from error
        table.index += self._skip + 1
        levels = pd.DataFrame({pin: _levels(table[pin]) for pin in pins}, table.index)
        is_row = levels.notna().any(axis=1)  # the others are blank, or remarks
        if len(spoilt := levels.index[is_row & levels.isna().any(axis=1)]):
            raise InputError(f"line {spoilt[0]} has a pin that is not 0, 1 or X")
        self._lines = levels.index[is_row].to_numpy()
        self._times = self._lines.astype(np.float64)
        for column in timed:
            times = pd.to_numeric(table[column][is_row].str.replace(",", "."), errors="coerce")
            if len(gaps := np.diff(times)) and gaps.min() > 0:  # sigrok may write only zeros
                self._times = times.to_numpy(np.float64)
                self.holds_changes_only = gaps.max() > 1.5 * gaps.min()
        return {probe: self._wave(levels[probe.key][is_row].to_numpy()) for probe in probes}

    def _wave(self, levels: NDArray[np.float32]) -> Wave:
        changed = np.diff(levels, prepend=np.nan) != 0
        return Wave(self._lines[changed], levels[changed].astype(np.int64))

    def cycles(self) -> Steps:
        return self._lines

    def times(self, steps: Steps) -> NDArray[np.float64]:
        return self._times[np.searchsorted(self._lines, steps)]


def _levels(column: pd.Series) -> NDArray[np.float32]:
    known = [_LEVELS.get(str(cell).strip(), np.nan) for cell in column.cat.categories]
    return np.array([*known, np.nan], np.float32)[column.cat.codes]


def read_pins(text: str, width: int) -> Pins | None:
    """None if the text is anything else, such as a dead design's rows of `width` zeros."""
    lines = [line.strip(" \n") for line in islice(StringIO(text[:_HEAD], None), 256)]
    lines = lines[:-1] if len(text) > _HEAD else lines
    separator = max(",;\t", key="".join(lines[len(lines) // 2 :]).count)
    rows = [_cells(line, separator) for line in lines]
    is_row = [
        2 * sum(cell in _LEVELS for cell in row) >= max(sum(map(bool, row)), 1) for row in rows
    ]
    if True not in is_row[1:]:
        return None
    skip = is_row.index(True, 1)
    size = len(rows[skip])
    table = [row for row, is_so in zip(rows, is_row, strict=True) if is_so and len(row) == size]
    columns = zip(*table[is_row[0] :], strict=True)
    pins = [at for at, column in enumerate(columns) if set(column) <= set(_LEVELS)]

    # Of the rows above, such as a title or the units, the names differ the most.
    headers = [row for row in rows[:skip] if len(row) == size and not row[0].startswith(";")]
    names = max(headers, key=lambda row: ("logic" in row, len(set(row))), default=[""] * size)
    channels = next(filter(None, map(_SIGROK_NAMES.match, lines[:skip])), None)
    if channels:
        listed = iter(re.findall(r'[^,;\s"](?:[^,;\t"]*[^,;\s"])?', channels[1]))
        nameless = [at for at in pins if names[at].lower() in ("logic", "")]
        names = [next(listed, name) if at in nameless else name for at, name in enumerate(names)]

    pins = [at for at in pins if names[at] and not _TIME.match(names[at])]
    found = Pins(text, separator, skip, names, pins)
    only_pins = len(pins) == sum(map(bool, names)) - 1 and re.match(r"(?i)Time ?\[s\]", names[0])
    has_a_bus = any(len(bus) >= 8 for bus in buses(found.probes).values())
    is_no_answer = len(pins) != width or any(map(has_role, found.probes))
    return found if pins and (channels or only_pins or (has_a_bus and is_no_answer)) else None


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
