"""What a user may say about data files, where the files alone leave it open."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..wording import either

SPACES = " "
NO_OTHER = "none"  # among the values that mean "missing": every other number is a reading
_CHOICES = {"decimal": ".,", "spellings": ("keep", "join"), "join": ("rows", "columns")}
_SPOKEN = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Layout:
    """Whatever is None is found from the file."""

    separator: str | None = None  # one character, or "tab"; a space stands for any run of them
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the header, or above the first row if there is none
    encoding: str | None = None
    missing: Sequence[str] = ()  # each is VALUE, or COLUMN=VALUE
    spellings: str | None = None  # "keep" or "join", for words such as "male" and "MALE"
    join: str | None = None  # several files by "rows", one after another, or by "columns"

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SPOKEN.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError(f"separator is {separator!r}; it must be one character, or 'tab'")
            object.__setattr__(self, "separator", separator)
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} is {value!r}; it must be {either(map(repr, choices))}")
        missing = [self.missing] if isinstance(self.missing, str | int | float) else self.missing
        object.__setattr__(self, "missing", tuple(str(value).strip() for value in missing))
        if self.skip is not None and self.skip < 0:
            raise InputError(f"skip is {self.skip}; it must be 0 or more lines")
        try:
            b"a".decode(self.encoding or "utf-8", "replace")
        except (LookupError, ValueError):
            raise InputError(f"encoding is {self.encoding!r}, which Python does not know") from None
