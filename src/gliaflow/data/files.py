"""From a user's files to one table. A file's kind is told by its content, not by its name."""

import struct
import zipfile
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import pandas as pd

from ..errors import InputError
from .arrays import IDX_TYPES, read_idx, read_npy, read_npz, read_wav
from .doubts import refuse_codes, with_gaps, with_spellings
from .joining import Part, joined, side_by_side
from .kinds import START, foreign_kind
from .layout import Layout
from .notes import warn
from .sound import rescaled
from .source import most_bytes, open_bytes
from .text import read_text

_DAMAGE = (
    *(ValueError, UserWarning, struct.error, zipfile.BadZipFile, TokenError, ArithmeticError),
    *(SyntaxError, TypeError, RuntimeError),
)


def read_table(
    paths: str | Path | Sequence[str | Path], layout: Layout | None = None
) -> pd.DataFrame:
    """The files as one table, with NaN for a missing cell.

    Columns that have no name are "0", "1" and so on. `attrs` has the columns' "units", the
    "sample_rate" of a WAV file, and "notes" on what was left out, which are also DataWarnings.
    """
    layout = layout or Layout()
    parts = read_parts([paths] if isinstance(paths, str | Path) else paths, layout)
    table = with_gaps(joined(at_one_depth(parts), layout.join), layout.missing)
    table.attrs.pop("written", None)
    refuse_codes(table, layout.missing)
    table, notes = with_spellings(table, layout.spellings)
    table.attrs["notes"] += notes
    warn(table.attrs["notes"])
    return table


def read_parts(paths: Sequence[str | Path], layout: Layout, empty_rows: bool = False) -> list[Part]:
    """A table for each file. With `empty_rows`, a line of bare separators is a row of gaps."""
    if not paths:
        raise InputError("no data file was given")
    parts = [(str(path), _read(Path(path), layout, empty_rows)) for path in paths]
    check_rates({what: table.attrs.get("sample_rate") for what, table in parts})
    return parts


def check_rates(rates: dict[str, int | None]) -> None:
    if len(set(filter(None, rates.values()))) > 1:
        sizes = ", ".join(f"{what} has {rate:,} Hz" for what, rate in rates.items() if rate)
        raise InputError(f"the recordings must have one sample rate, but {sizes}")


def at_one_depth(parts: Sequence[Part], sample_type: str | None = None) -> list[Part]:
    """Every WAV file in the counts of `sample_type`, or else in those of the first."""
    converted = []
    for what, table in parts:
        if own := table.attrs.get("sample_type"):
            sample_type, attrs = sample_type or own, table.attrs
            table = rescaled(table, own, sample_type).copy(deep=False)
            table.attrs = attrs | {"sample_type": sample_type}
        converted.append((what, table))
    return converted


def file_of(path: str | Path) -> tuple[Path, str | None]:
    """The file that a path stands for, and the array that `data.npz:key` picks from it."""
    file, _, key = str(path).rpartition(":")
    picks = file.lower().endswith(".npz") and not Path(path).exists()
    return (Path(file), key) if picks else (Path(path), None)


def _read(path: Path, layout: Layout, empty_rows: bool) -> pd.DataFrame:
    path, key = file_of(path)
    with open_bytes(path) as stream:
        start = stream.read(START)
        stream.seek(0)
        try:
            if start.startswith(b"\x93NUMPY"):
                return read_npy(stream, path, most_bytes(stream))
            if start.startswith(b"PK\x03\x04"):
                return side_by_side(read_npz(stream, path, key))
            if start[:4] in (b"RIFF", b"RIFX", b"RF64") and start[8:12] == b"WAVE":
                return read_wav(stream, path)
            if len(start) > 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES and start[3]:
                return read_idx(stream, path, most_bytes(stream))
        except InputError:
            raise
        except MemoryError as error:
            raise InputError(f"{path} needs more memory than this computer has") from error
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or in a form that is not read: {error}"
            ) from error
    if kind := foreign_kind(start, layout.encoding):
        raise InputError(f"{path} is {kind}, which is not read: save it as CSV, NPY, NPZ or WAV")
    return read_text(path, layout, empty_rows)
