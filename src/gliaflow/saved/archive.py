"""Saved models: a zip of one JSON file and NumPy arrays. Opening one runs none of its content."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ..errors import InputError
from .migrations import VERSION, migrated
from .names import class_named, estimator_named, name_of

MAX_BYTES = 1 << 32  # unpacked; twice what the most weights take as real numbers
_INDEX = "model.json"


@dataclass(frozen=True)
class Contents:
    estimator: type
    parameters: dict[str, Any]
    fitted: dict[str, Any]


def pack_archive(contents: Contents) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        index = {
            "gliaflow": VERSION,
            "estimator": name_of(contents.estimator),
            "parameters": _pack_each(contents.parameters, archive),
            "fitted": _pack_each(contents.fitted, archive),
        }
        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(index), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def is_archive(path: str | Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return _INDEX in archive.namelist()
    return False


@contextmanager
def read_archive(path: str | Path) -> Iterator[Contents]:
    """A fault that the block finds in the contents is reported as damage too."""
    try:
        with Path(path).open("rb") as file:
            try:
                yield _read(zipfile.ZipFile(file))
            except _Newer:
                raise InputError(f"{path} was saved by a newer gliaflow: upgrade") from None
            except DAMAGE as error:
                raise InputError(f"{path} is damaged, or not a gliaflow model: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


class _Newer(Exception):
    pass


# What reading a damaged zip of JSON and NumPy arrays can raise.
DAMAGE = (
    *(zipfile.BadZipFile, lzma.LZMAError, TokenError, SyntaxError),
    *(zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


def _read(archive: zipfile.ZipFile) -> Contents:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_BYTES >> 30} GB")
    index = json.loads(archive.read(_INDEX))
    if index["gliaflow"] > VERSION:
        raise _Newer
    index = migrated(index)
    parameters, fitted = (_unpack_each(index[part], archive) for part in ("parameters", "fitted"))
    return Contents(estimator_named(index["estimator"]), parameters, fitted)


def _pack_each(values: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    return {name: _pack(value, archive) for name, value in values.items()}


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    """JSON's own values stay as they are; any other becomes an object that says what it is."""
    match value:
        case Enum():
            return {"enum": name_of(type(value)), "value": value.value}
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case Path():
            return str(value)
        case list() | range():
            return [_pack(item, archive) for item in value]
        case tuple():
            return {"tuple": _pack(list(value), archive)}
        case dict():
            return {"dict": [_pack(list(pair), archive) for pair in value.items()]}
        case np.ndarray() if value.dtype == object:
            return {"objects": _pack(value.tolist(), archive)}
        case np.ndarray():
            name = f"{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.save(member, np.asarray(value, order="C"), allow_pickle=False)
            return {"array": name}
    if not is_dataclass(value):
        raise InputError(f"a model that holds a {type(value).__name__} cannot be saved")
    given = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
    return {"class": name_of(type(value)), "fields": _pack_each(given, archive)}


def _unpack_each(values: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    return {name: _unpack(value, archive) for name, value in values.items()}


def _unpack(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case list():
            return [_unpack(item, archive) for item in value]
        case {"tuple": items}:
            return tuple(_unpack(items, archive))
        case {"dict": pairs}:
            return dict(_unpack(pairs, archive))
        case {"objects": items}:
            return np.array(_unpack(items, archive), object)
        case {"array": name}:  # read whole, so that the zip's checksum is checked
            return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"enum": name, "value": member} if issubclass(kind := class_named(name), Enum):
            return kind(member)
        case {"class": name, "fields": given} if is_dataclass(kind := class_named(name)):
            return kind(**_unpack_each(given, archive))
        case dict():
            raise ValueError(f"it holds an unknown kind of value, {str(value)[:60]}")
    return value
