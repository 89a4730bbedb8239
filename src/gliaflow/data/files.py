"""From a user's files to one table. A file's kind is told by its content, not by its name."""

import struct
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from tokenize import TokenError

import pandas as pd

from ..errors import InputError
from .arrays import IDX_TYPES, read_idx, read_npy, read_npz, read_wav
from .layout import Layout
from .source import open_bytes
from .text import read_text

_DAMAGE = (ValueError, UserWarning, struct.error, zipfile.BadZipFile, TokenError, ArithmeticError)


def read_table(
    paths: str | Path | Sequence[str | Path], layout: Layout | None = None
) -> pd.DataFrame:
    """The files' columns side by side, with NaN for a missing cell.

    Columns that have no name are "0", "1" and so on. `attrs` has "notes" on what was left out,
    and the "sample_rate" of a WAV file.
    """
    listed = [paths] if isinstance(paths, str | Path) else paths
    parts = [part for path in listed for part in _read(Path(path), layout or Layout()).items()]
    if not parts:
        raise InputError("no data file was given")
    if len({len(table) for _, table in parts}) > 1:
        sizes = ", ".join(f"{what} has {len(table):,}" for what, table in parts)
        raise InputError(f"only parts with equally many rows can go side by side, but {sizes}")
    rates = {what: rate for what, table in parts if (rate := table.attrs.get("sample_rate"))}
    if len(set(rates.values())) > 1:
        sizes = ", ".join(f"{what} has {rate:,} Hz" for what, rate in rates.items())
        raise InputError(f"the recordings must have one sample rate, but {sizes}")

    tables = [table for _, table in parts]
    joined = pd.concat(tables, axis=1) if len(tables) > 1 else tables[0].copy(deep=False)
    names, repeated = _names(joined.columns.tolist())
    joined.columns = pd.Index(names)
    joined.attrs = {
        "notes": [
            f"{what}: {note}" for what, table in parts for note in table.attrs.get("notes", ())
        ],
        "padded": {
            name: n for table in tables for name, n in table.attrs.get("padded", {}).items()
        },
        "repeated": repeated,
    } | ({"sample_rate": max(rates.values())} if rates else {})
    return joined


def file_of(path: str | Path) -> tuple[Path, str | None]:
    """The file that a path stands for, and the array that `data.npz:key` picks from it."""
    file, _, key = str(path).rpartition(":")
    picks = file.lower().endswith(".npz") and not Path(path).exists()
    return (Path(file), key) if picks else (Path(path), None)


def _read(path: Path, layout: Layout) -> dict[str, pd.DataFrame]:
    path, key = file_of(path)
    with open_bytes(path) as stream:
        start = stream.peek(12)[:12]
        try:
            if start.startswith(b"\x93NUMPY"):
                return {str(path): read_npy(stream, path)}
            if start.startswith(b"PK\x03\x04"):
                return read_npz(stream, path, key)
            if start[:4] in (b"RIFF", b"RIFX", b"RF64") and start[8:] == b"WAVE":
                return {str(path): read_wav(stream, path)}
            if len(start) > 4 and start[:2] == b"\0\0" and start[2] in IDX_TYPES:
                return {str(path): read_idx(stream, path)}
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or in a form that is not read: {error}"
            ) from error
    return {str(path): read_text(path, layout)}


def _names(given: Sequence[str | int]) -> tuple[list[str], dict[str, list[str]]]:
    """Names that all differ, and what became of each that the files repeat: x, x.1, x.2."""
    numbers = map(str, count())
    wanted = [name if isinstance(name, str) else next(numbers) for name in given]
    times, taken = Counter(wanted), set(wanted)
    names: list[str] = []
    repeated: dict[str, list[str]] = {}
    for name in wanted:
        if name in repeated:
            fresh = (f"{name}.{n}" for n in count(len(repeated[name])))
            names.append(next(other for other in fresh if other not in taken))
            taken.add(names[-1])
        else:
            names.append(name)
        if times[name] > 1:
            repeated.setdefault(name, []).append(names[-1])
    return names, repeated
