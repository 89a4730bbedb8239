"""Telling a Python caller what was done to the data."""

import warnings
from collections.abc import Iterable

from ..errors import DataWarning

# A table whose `attrs` have this key comes from a command, which has chosen its columns and has
# told the user about them.
SCREENED = "screened"


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=3)


def on_gaps(count: int) -> list[str]:
    return [f"{count:,} cells are missing, and are filled in from the others"] if count else []
