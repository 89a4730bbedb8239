"""Reading binary files: NPY, NPZ, IDX and WAV. Unnamed columns are numbered with integers."""

import io
import math
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..errors import InputError
from .limits import check_bytes, check_shape

LONGEST_HEADER = 1 << 16
IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_npy(stream: Any, what: object, room: int, name: str | None = None) -> pd.DataFrame:
    start = io.BytesIO(stream.read(LONGEST_HEADER))
    short = npy.read_magic(start) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(start)
    if kind.hasobject:
        raise InputError(f"{what} holds pickled objects: save it as numbers or as strings")
    _check_size(what, shape, kind, room)
    stream.seek(0)
    return _table(npy.read_array(stream, allow_pickle=False), what, name)


def read_npz(stream: Any, path: Path, key: str | None) -> list[tuple[str, pd.DataFrame]]:
    archive = zipfile.ZipFile(stream)
    keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if not keys or "model.json" in archive.namelist():
        raise InputError(f"{path} is a workbook, a model or an archive, not data: give CSV or NPZ")
    if key is not None and key not in keys:
        raise InputError(f"{path} has no array {key!r}; it has {', '.join(keys)}")
    keys = keys if key is None else [key]
    members = {name: archive.getinfo(f"{name}.npy") for name in keys}
    check_bytes(path, sum(member.file_size for member in members.values()))
    return [
        (what := f"{path}:{name}", read_npy(archive.open(member), what, member.file_size, name))
        for name, member in members.items()
    ]


def read_idx(stream: Any, path: Path, room: int) -> pd.DataFrame:
    _, _, code, dimensions = stream.read(4)
    shape = np.frombuffer(stream.read(4 * dimensions), ">u4", dimensions).tolist()
    kind = np.dtype(IDX_TYPES[code])
    _check_size(path, shape, kind, room)
    data = np.empty(math.prod(shape) * kind.itemsize, np.uint8)
    pieces = np.split(data, range(1 << 24, len(data), 1 << 24))  # gzip copies what it reads
    if sum(map(stream.readinto, pieces)) < len(data) or stream.read(1):
        raise ValueError(f"its size is not that of the {' x '.join(map(str, shape))} in its header")
    return _table(data.view(kind).reshape(shape), path)


def read_wav(stream: Any, path: Path) -> pd.DataFrame:
    """The samples keep the file's own type and scale."""
    from scipy.io import wavfile

    # SciPy would read a gzipped file's packed bytes, and allocate whatever the header claims.
    content = io.BytesIO()
    while piece := stream.read(1 << 24):
        content.write(piece)
        check_bytes(path, content.tell())
    content.seek(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # chunks of titles and tags
        warnings.filterwarnings("error", "Reached EOF prematurely")
        try:
            rate, samples = wavfile.read(content)
        except UnboundLocalError:  # it met no samples
            rate, samples = 0, np.empty(0)
    if not rate or not samples.size:
        raise InputError(
            f"{path} is a WAV file whose header gives no length or no rate, as when a recorder is "
            "not stopped properly: save it again with a sound editor"
        )
    table = _table(samples.copy(), path)
    table.attrs = {"sample_rate": rate, "sample_type": samples.dtype.name}
    return table


def _check_size(what: object, shape: Any, kind: np.dtype[Any], room: int) -> None:
    check_bytes(what, size := math.prod(shape) * kind.itemsize)
    check_shape(what, math.prod(shape[:1]), math.prod(shape[1:]))
    if size > room or not kind.itemsize:
        raise InputError(f"{what} is damaged or cut short: its header claims {size:,} bytes")


def _table(array: NDArray[Any], what: object, name: str | None = None) -> pd.DataFrame:
    """One row for each index of the first axis, so that images are flattened."""
    if array.size == 0:
        raise InputError(f"{what} holds no rows")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.names:
        return pd.DataFrame(array)
    if array.dtype.kind not in "biufSU":
        raise InputError(f"{what} holds {array.dtype} values, not real numbers or text")
    kinds: dict[str, Any] = {"b": np.uint8 if array.ndim > 1 else bool, "S": str}
    array = array.astype(
        np.float32 if array.dtype == np.float16 else kinds.get(array.dtype.kind, array.dtype),
        copy=False,
    )
    rows = np.atleast_1d(array)
    rows = rows.reshape(len(rows), -1)
    return pd.DataFrame(rows, columns=[name] if name and rows.shape[1] == 1 else None, copy=False)
