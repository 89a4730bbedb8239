"""What each of an estimator's parameters may be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..boards.board import Board
from ..errors import InputError


@dataclass(frozen=True)
class Setting:
    allows: Callable[[Any], bool]
    wanted: str  # completes "it must be ..."

    def check(self, name: str, value: Any) -> None:
        if not self.allows(value):
            raise InputError(f"{name} is {value!r}; it must be {self.wanted}")

    def __or__(self, other: "Setting") -> "Setting":
        return Setting(
            lambda value: self.allows(value) or other.allows(value),
            f"{self.wanted}, or {other.wanted}",
        )


def instance(kind: type | tuple[type, ...], wanted: str) -> Setting:
    return Setting(lambda value: isinstance(value, kind), wanted)


def _within(kind: type, noun: str, least: float, most: float) -> Setting:
    def allows(value: Any) -> bool:
        return isinstance(value, kind) and type(value) is not bool and least <= value <= most  # type: ignore[operator]

    bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
    return Setting(lambda value: allows(value) and value != math.inf, f"{noun} {bounds}")


def whole(least: int, most: float = math.inf) -> Setting:
    return _within(Integral, "a whole number", least, most)


def number(least: float, most: float = math.inf) -> Setting:
    return _within(Real, "a number", least, most)


def one_of(*choices: str) -> Setting:
    return Setting(
        lambda value: isinstance(value, str) and value in choices, " or ".join(map(repr, choices))
    )


def optional(setting: Setting) -> Setting:
    return Setting(lambda value: value is None or setting.allows(value), setting.wanted)


def list_of(item: Setting, wanted: str, least: int = 0) -> Setting:
    def allows(value: Any) -> bool:
        listed = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1
        return listed and len(value) >= least and all(map(item.allows, value))

    return Setting(allows, wanted)


_RATE = Setting(lambda rate: number(0, 1.999).allows(rate) and rate > 0, "above 0 and below 2")
_WEIGHTS = Setting(
    lambda given: isinstance(given, dict) and all(map(number(0).allows, given.values())),
    "a dict from labels to weights of at least 0",
)

COMMON = {
    "hidden": list_of(whole(1), "a list of layer widths, such as [64] or [32, 16]"),
    "epochs": optional(whole(1)),
    "learning_rate": optional(_RATE | list_of(_RATE, "a list of such rates", least=1)),
    "beta": number(0.125, 4),
    "weight_bits": whole(8, 16),
    "weight_fraction": optional(whole(0)),
    "class_weight": optional(one_of("balanced") | _WEIGHTS),
    "warm_start": instance((bool, np.bool_), "True or False"),
    "backend": instance(str, "a backend's name or a serial port") | Setting(callable, "a function"),
    "board": instance((str, Board), "a board's name or a Board"),
    "random_state": optional(
        whole(0, 2**32 - 1) | instance(np.random.RandomState, "a NumPy RandomState")
    ),
}
