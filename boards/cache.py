"""The user's cache of tools, simulators and builds."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from gliaflow.errors import ToolError
from gliaflow.outputs import write_atomically

_LEAST_FREE = 1 << 20  # bytes


def cache_root() -> Path:
    return Path(os.environ.get("GLIAFLOW_CACHE") or user_cache_path("gliaflow")).absolute()


def _mark(kind: str, contents: object) -> Path:
    """The file that lists a whole folder. Contents are hashed through their repr."""
    digest = hashlib.sha256(repr(contents).encode()).hexdigest()[:16]
    return cache_root() / kind / digest / ".finished"


def is_cached(kind: str, contents: object) -> bool:
    mark = _mark(kind, contents)
    return mark.exists() and set(mark.read_text().splitlines()) <= _listing(mark.parent)


def cached(kind: str, contents: object, make: Callable[[Path], object]) -> Path:
    """The folder that `make` filled for these contents.

    Runs that race take turns. A folder counts once `make` has returned, and until one of its files
    is lost or cut short.
    """
    mark = _mark(kind, contents)
    folder = mark.parent
    with reporting_cache_faults():
        if is_cached(kind, contents):  # with no lock, so a cache that is read-only still serves
            return folder
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not is_cached(kind, contents):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                make(folder)
                write_atomically(mark, "\n".join(_listing(folder)).encode())
    return folder


@contextmanager
def reporting_cache_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ToolError(
            f"cannot use the cache, {cache_root()}: {error.strerror or error}. "
            "Set GLIAFLOW_CACHE to a folder that you can write to, with room"
        ) from error


def check_space(folder: Path) -> None:
    """Some tools do not notice a full disk, and leave a file cut short."""
    if shutil.disk_usage(folder).free < _LEAST_FREE:
        raise ToolError(f"the disk of {folder} is full: make room, or set GLIAFLOW_CACHE")


def _listing(folder: Path) -> set[str]:
    return {f"{path.name} {path.is_file() and path.stat().st_size}" for path in folder.iterdir()}
