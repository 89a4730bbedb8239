"""Opening a user's file, plain or gzipped, with one clear error for whatever is wrong with it."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ..errors import InputError
from .limits import BOMB_BYTES, BOMB_RATIO, DEFLATE_RATIO, check_bytes


@contextmanager
def open_bytes(path: str | Path) -> Iterator[Any]:
    """A stream that has `peek`."""
    try:
        with Path(path).open("rb") as file:
            if not file.seekable():
                raise InputError(f"{path} is a pipe; save its content to a file first")
            check_bytes(path, Path(path).stat().st_size)
            yield _unpacked(file, path) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged or cut short: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def _unpacked(file: Any, path: str | Path) -> gzip.GzipFile:
    stream, read_ahead = gzip.GzipFile(fileobj=file), 1 << 18
    while stream.read(1 << 20) and stream.tell() > BOMB_RATIO * (file.tell() - read_ahead):
        if stream.tell() > BOMB_BYTES:
            raise InputError(
                f"{path} unpacks to over {BOMB_RATIO} times its size, and to over "
                f"{BOMB_BYTES >> 20} MiB: if it is real data, unpack it first"
            )
    stream.seek(0)
    return stream


def most_bytes(stream: Any) -> int:
    """How much a stream from `open_bytes` can hold, whatever its header claims."""
    size = os.fstat(stream.fileno()).st_size
    return size * DEFLATE_RATIO if isinstance(stream, gzip.GzipFile) else size


@contextmanager
def open_text(path: str | Path, encoding: str | None = None) -> Iterator[TextIO]:
    """Unicode unless `encoding` says otherwise. Every line end reads as a line feed."""
    with open_bytes(path) as stream:
        encoding = encoding or json.detect_encoding(stream.peek(4)[:4])
        try:
            yield io.TextIOWrapper(stream, encoding)
        except UnicodeError as error:
            raise InputError(
                f"{path} is not {encoding} text: save it as UTF-8, or name its encoding, "
                "as in --encoding cp1252 for a file from Excel in western Europe or America"
            ) from error
