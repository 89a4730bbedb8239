"""Refusing a network that is too big for its board, with what would fit."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Any

from ..boards.board import Board
from ..boards.catalogue import boards_holding
from ..errors import InputError
from ..golden_model.program import Program

# The program that these settings, in place of the user's, would give.
Planner = Callable[[Mapping[str, Any]], Program]

_WIDEST = 1 << 16


def check_fit(board: Board, plan: Planner, settings: Mapping[str, Any]) -> None:
    try:
        program = plan({})
    except InputError as error:  # perhaps beyond even the golden model
        if smaller := _largest(board, plan, settings):
            raise InputError(f"{error}. On {board.name}, {smaller}") from error
        raise
    if not (shortage := board.shortage(program)):
        return
    advice = [_largest(board, plan, settings) or "no smaller setting helps: use fewer inputs"]
    if roomy := boards_holding(program):
        advice.append(f"as it is, it fits {' and '.join(roomy)}")
    told = "; ".join(advice)
    raise InputError(
        f"the network does not fit {board.name}: {shortage}. {told[0].upper()}{told[1:]}"
    )


def _largest(board: Board, plan: Planner, settings: Mapping[str, Any]) -> str | None:
    """The first of the size settings that can be lowered until the network fits."""

    def too_big(key: str, value: Any) -> bool:
        try:
            return board.shortage(plan({key: value})) is not None
        except InputError:
            return True

    def most(key: str, least: int, now: int, value: Callable[[int], Any]) -> Any:
        sizes = range(least, min(now, _WIDEST))
        count = bisect_left(sizes, True, key=lambda size: too_big(key, value(size)))
        return value(sizes[count - 1]) if count else None

    if hidden := settings.get("hidden"):
        least = settings.get("n_components") or 1
        if found := most("hidden", least, max(hidden), lambda n: [min(w, n) for w in hidden]):
            return f"the widest hidden layer that fits is {max(found)}: hidden = {found}"
        for depth in reversed(range(1, min(len(hidden), 32))):
            if not too_big("hidden", hidden[:depth]):
                return f"{depth} of the hidden layers fit: hidden = {list(hidden[:depth])}"
    for key in "n_components", "window":
        if settings.get(key) and (found := most(key, 1, settings[key], int)):
            return f"the most that fits is {key} = {found}"
    return None
