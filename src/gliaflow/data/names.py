"""When two spellings mean one column or one category."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress


def category_key(value: object) -> str:
    text = unicodedata.normalize("NFKC", str(value)).strip()
    with suppress(ValueError):  # one file's text "07" is another's number 7.0
        if math.isfinite(number := float(text)):
            return repr(number)
    return text.casefold().removesuffix(".")


def column_key(name: object) -> str:
    return re.sub(r"[\s_()\[\]]|-(?!\d)", "", unicodedata.normalize("NFKC", str(name)).casefold())


def match(
    wanted: Iterable[object], known: Iterable[object], key: Callable[[object], str]
) -> list[int]:
    """Where each is among the known: as it is spelt, or else by a key that only one has; or -1."""
    names, known = list(wanted), list(known)
    exact = {str(name): index for index, name in reversed(list(enumerate(known)))}
    loose: dict[str, int] = {}
    if any(str(name) not in exact for name in names):
        for index, spelt in enumerate(map(key, known)):
            loose[spelt] = -1 if spelt in loose else index
    return [exact[str(name)] if str(name) in exact else loose.get(key(name), -1) for name in names]
