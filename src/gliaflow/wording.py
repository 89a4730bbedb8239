"""Small pieces of messages."""

from collections.abc import Iterable
from difflib import get_close_matches


def nearest(word: object, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    folded = {each.casefold(): each for each in known}
    return next((folded[key] for key in get_close_matches(str(word).casefold(), folded, 1)), None)


def suggest(word: object, known: Iterable[object], lead: str = "choose from") -> str:
    """The end of a message about an unknown word."""
    choices = [str(each) for each in known]
    if close := nearest(word, choices):
        return f"did you mean {close!r}?"
    shown = choices if len(choices) <= 12 else [*choices[:8], "...", *choices[-3:]]
    return f"{lead} {', '.join(shown)}"


def either(choices: Iterable[str]) -> str:
    """As in "a, b or c"."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last
