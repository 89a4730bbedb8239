"""The interface of an FPGA family."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

from amaranth import Elaboratable, Signal, Value

from gliaflow.errors import InputError, ToolError

from ..block_ram import BlockRam
from ..timing import Gap


@dataclass(frozen=True)
class CellModels:
    """Where a netlist's cells get their behaviour in simulation."""

    template: str  # ours, in sim/cells
    libraries: tuple[str, ...]  # Yosys's
    modelled: str  # matches the cells that those model; the others there are empty shells


class Family(ABC):
    name: ClassVar[str]
    parts: ClassVar[str]  # completes "the FPGA must be ..."
    cells: ClassVar[CellModels]
    synthesis: ClassVar[str]  # the Yosys commands, for module {top}
    router: ClassVar[str]
    packer: ClassVar[str]
    constraints: ClassVar[str]  # the suffixes of the pin file, the routed design and the bitstream
    routed: ClassVar[str]
    bitstream: ClassVar[str]
    resources: ClassVar[Mapping[str, str]]  # our names for the cells in nextpnr's report

    # Where nextpnr does not time the multiplier: its cell, the parameters that switch its
    # registers on, and the fastest clock that it then takes.
    untimed_cell: ClassVar[str | None] = None
    registers: ClassVar[Mapping[str, int]] = {}
    limit_mhz: ClassVar[float] = float("inf")
    gaps: ClassVar[tuple[Gap, ...]] = ()  # the delays that nextpnr lacks

    def __init__(self, platform: Any) -> None:
        self.platform = platform

    @staticmethod
    @abstractmethod
    def supports(platform: Any) -> bool:
        """Whether an Amaranth platform's FPGA is one of `parts`."""

    @abstractmethod
    def block_ram(self) -> BlockRam:
        """What this part has."""

    @abstractmethod
    def multiplier(self, a: Value, b: Value, product: Value) -> Elaboratable:
        """A signed 16 × 16 multiplier that uses the DSP's own input and output registers."""

    @abstractmethod
    def pll_settings(self, input_hz: int) -> dict[Fraction, Any]:
        """The best dividers for each frequency that the PLL can make within its data sheet."""

    @abstractmethod
    def pll(self, setting: Any, port: Any, clock: Value, locked: Signal) -> Elaboratable:
        """A PLL that makes `clock` from the oscillator on `port`."""

    def router_arguments(self, suggested: list[str]) -> list[str]:
        """nextpnr's arguments, given those that Amaranth suggests."""
        return suggested

    def floor_plan(self, cells: Mapping[str, Any]) -> dict[str, str]:
        """Sites for the cells of a netlist that nextpnr would place badly."""
        return {}

    def pll_setting(self, input_hz: int, clock_hz: int) -> Any:
        """The dividers for exactly this clock. Refuses a clock that the part cannot run at."""
        if clock_hz > self.limit_mhz * 1e6:
            raise InputError(
                f"the clock is {clock_hz / 1e6:g} MHz, and the {self.name}'s multipliers "
                f"are limited to {self.limit_mhz:g} MHz"
            )
        settings = self.pll_settings(input_hz)
        if Fraction(clock_hz) not in settings:
            usable = [hz for hz in settings if hz % 1000 == 0 and hz <= self.limit_mhz * 1e6]
            nearest = sorted(sorted(usable, key=lambda hz: abs(hz - clock_hz))[:3])
            raise InputError(
                f"the {self.name}'s PLL cannot make {clock_hz / 1e6:g} MHz from "
                f"{input_hz / 1e6:g} MHz; the nearest that it can make are: "
                + (", ".join(f"{hz / 1e6:g}" for hz in nearest) or "none")
            )
        return settings[Fraction(clock_hz)]

    def check_multipliers(self, cells: Mapping[str, Any]) -> None:
        """Refuse a netlist in which a path that nextpnr does not time leaves a multiplier."""
        for name, cell in cells.items():
            if cell["type"] == self.untimed_cell:
                for parameter, wanted in self.registers.items():
                    if int(cell["parameters"].get(parameter, "0"), 2) != wanted:
                        raise ToolError(
                            f"multiplier {name} is not registered ({parameter} is not {wanted}), "
                            f"and nextpnr does not time multipliers on the {self.name}"
                        )
