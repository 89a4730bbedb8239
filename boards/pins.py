"""The pins of a platform that a design uses."""

from dataclasses import dataclass
from typing import Any, Self

from amaranth.build import Attrs, Pins, Resource, ResourceError, Subsignal

from gliaflow.errors import InputError

from .board import Board


@dataclass(frozen=True)
class BoardPins:
    """Amaranth's ports. The button and the LEDs are None if they are absent, or the UART's."""

    oscillator: Any
    oscillator_hz: int
    uart: Any
    button: Any
    leds: tuple[Any, Any]

    @classmethod
    def request(cls, platform: Any, board: Board) -> Self:
        if (platform.default_clk, 0) not in platform.resources:
            raise InputError(f"the default_clk of {board.name} must be an oscillator on a pin")
        return cls(
            platform.request(platform.default_clk, dir="-"),
            round(platform.default_clk_frequency),
            _uart(platform, board),
            _optional(platform, "button", 0),
            (_optional(platform, "led", 0), _optional(platform, "led", 1)),
        )


def _uart(platform: Any, board: Board) -> Any:
    own = platform.resources.get(("uart", 0))
    if board.uart_pins is not None:
        rx, tx = board.uart_pins
        pins = Subsignal("rx", Pins(rx, dir="i")), Subsignal("tx", Pins(tx, dir="o"))
        platform.resources["uart", 0] = Resource("uart", 0, *pins, own.attrs if own else Attrs())
    elif own is None:
        raise InputError(f"the platform of {board.name} has no UART; name its pins")
    try:
        return platform.request("uart", 0, dir="-")
    except ResourceError as error:
        raise InputError(f"the UART cannot have these pins: {error}") from error


def _optional(platform: Any, name: str, number: int) -> Any:
    try:
        return platform.request(name, number, dir="-")
    except ResourceError:
        return None
