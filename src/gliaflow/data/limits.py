"""How large the data may be."""

from ..errors import InputError

MAX_BYTES = 1 << 33  # of a file, and of an array once it is unpacked
DEFLATE_RATIO = 1032  # the most that gzip can pack into one byte
# Real data does not pack so well for so long, so such a file is refused before it fills the memory.
BOMB_RATIO, BOMB_BYTES = 200, 1 << 28
MAX_CELLS = 1 << 31
MAX_COLUMNS = 1 << 16  # the most inputs that a layer takes, and a target
MAX_CLASSES = 4096


def check_bytes(what: object, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{what} holds {size / 2**30:,.1f} GiB; the limit is {MAX_BYTES >> 30} GiB"
        )


def check_shape(what: object, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{what} has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{what} has {rows * columns:,} cells; the limit is {MAX_CELLS:,}")
