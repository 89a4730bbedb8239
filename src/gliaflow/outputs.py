"""Writing results without harming what the user has."""

import os
import secrets
import shutil
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from .errors import DataWarning, InputError

if TYPE_CHECKING:
    from pandas import DataFrame


@contextmanager
def drafting(path: str | Path, keep_old: bool = False) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block succeeds.

    With `keep_old`, what was there moves to a numbered name.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with reporting_writes(path):
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if keep_old and target.exists():
                set_aside(target)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def reporting_writes(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def write_atomically(path: str | Path, data: bytes) -> None:
    """A crash or a full disk leaves either the old file or the new one."""
    write_together({Path(path): data})


def write_together(files: Mapping[Path, bytes], keep_old: Collection[Path] = ()) -> None:
    """No file is replaced until all are written. Those in `keep_old` are set aside, not lost."""
    with ExitStack() as drafts:
        for path, data in files.items():
            keep = path in keep_old and path.is_file() and path.read_bytes() != data
            drafts.enter_context(drafting(path, keep)).write_bytes(data)


def set_aside(path: Path) -> None:
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(1))
    kept = path.rename(next(name for name in names if not name.exists()))
    warnings.warn(f"{path.name} held other work, which is now {kept}", DataWarning, stacklevel=2)


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    existing = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in existing):
            raise InputError(f"{output} is an input, and would be overwritten; write elsewhere")


def check_folder(folder: Path) -> None:
    """Refuses at once, and not after the work, if the folder cannot take a file."""
    with reporting_writes(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        TemporaryFile(dir=nearest).close()


def csv_text(table: "DataFrame") -> str:
    """The table as CSV in which a spreadsheet finds no formula."""
    safe = table.rename(columns=_as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].astype(object).map(_as_text)
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(cell: Any) -> Any:
    """A lone sign and a signed number are harmless, and are left as the user wrote them."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell
    return f"'{cell}" if cell[0] in "=@" or cell[1:].strip("0123456789.") else cell
