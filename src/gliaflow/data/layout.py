"""What a user may say about a text file, where the file alone leaves it open."""

from dataclasses import dataclass

from ..errors import InputError

SPACES = " "
_SPOKEN = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Layout:
    """Whatever is None is found from the file."""

    separator: str | None = None  # one character, or "tab"; a space stands for any run of them
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None  # lines above the header, or above the first row if there is none
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SPOKEN.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError(f"separator is {separator!r}; it must be one character, or 'tab'")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal is {self.decimal!r}; it must be '.' or ','")
        if self.skip is not None and self.skip < 0:
            raise InputError(f"skip is {self.skip}; it must be 0 or more lines")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"encoding is {self.encoding!r}, which Python does not know") from None
