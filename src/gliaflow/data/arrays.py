"""Reading binary files: NPY, NPZ, IDX and WAV. Unnamed columns are numbered with integers."""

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

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_npy(stream: Any, what: object, name: str | None = None) -> pd.DataFrame:
    short = npy.read_magic(stream) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(stream)
    if kind.hasobject:
        raise InputError(f"{what} holds pickled objects: save it as numbers or as strings")
    _check_size(what, shape, kind)
    stream.seek(0)
    return _table(npy.read_array(stream, allow_pickle=False), what, name)


def read_npz(stream: Any, path: Path, key: str | None) -> dict[str, pd.DataFrame]:
    archive = zipfile.ZipFile(stream)
    keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
    if not keys or "model.json" in archive.namelist():
        raise InputError(f"{path} is a workbook, a model or an archive, not data: give CSV or NPZ")
    if key is not None and key not in keys:
        raise InputError(f"{path} has no array {key!r}; it has {', '.join(keys)}")
    keys = keys if key is None else [key]
    check_bytes(path, sum(archive.getinfo(f"{name}.npy").file_size for name in keys))
    return {
        f"{path}:{name}": read_npy(archive.open(f"{name}.npy"), f"{path}:{name}", name)
        for name in keys
    }


def read_idx(stream: Any, path: Path) -> pd.DataFrame:
    _, _, code, dimensions = stream.read(4)
    shape = np.frombuffer(stream.read(4 * dimensions), ">u4", dimensions).tolist()
    kind = np.dtype(IDX_TYPES[code])
    _check_size(path, shape, kind)
    data = np.empty(math.prod(shape) * kind.itemsize, np.uint8)
    pieces = np.split(data, range(1 << 24, len(data), 1 << 24))  # gzip copies what it reads
    if sum(map(stream.readinto, pieces)) < len(data) or stream.read(1):
        raise ValueError(f"its size is not that of the {' x '.join(map(str, shape))} in its header")
    return _table(data.view(kind).reshape(shape), path)


def read_wav(stream: Any, path: Path) -> pd.DataFrame:
    """The samples keep the file's own type and scale."""
    from scipy.io import wavfile

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", wavfile.WavFileWarning)  # chunks of titles and tags
        warnings.filterwarnings("error", "Reached EOF prematurely")
        rate, samples = wavfile.read(stream)
    table = _table(samples, path)
    table.attrs["sample_rate"] = rate
    return table


def _check_size(what: object, shape: Any, kind: np.dtype[Any]) -> None:
    check_bytes(what, math.prod(shape) * kind.itemsize)
    check_shape(what, math.prod(shape[:1]), math.prod(shape[1:]))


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
