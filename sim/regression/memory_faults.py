"""Faults in the memories of a core's Verilog. Each has a switch, so all share one compile."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from numpy.random import Generator

from ...golden_model.formats import FRACTION, SIGMOID_TABLE
from ...hdl.config import CoreConfig
from ...hdl.isa import INSTRUCTION_WORDS, Address, Flags, Instruction

_MODULE = re.compile(r"(?ms)^module \\?([^\s(]+).*?^endmodule")
_DECLARATION = re.compile(r"reg \[(\d+):0\] (\S+) +\[(\d+):0\];")


@dataclass(frozen=True)
class Ram:
    module: str
    name: str  # as the Verilog has it
    bits: int
    words: int

    @property
    def path(self) -> str:
        """Such as "core.lanes.lane_0.weights", whether or not the design is flattened."""
        return ".".join([*self.module.split(".")[1:], self.name.lstrip("\\")])

    @property
    def kind(self) -> str:
        return self.path.rpartition(".")[2].partition("$")[0]


@dataclass(frozen=True)
class StuckBit:
    ram: Ram
    word: int
    bit: int
    value: int

    def __str__(self) -> str:
        return f"bit {self.bit} of word {self.word} of {self.ram.path} stuck at {self.value}"


@dataclass(frozen=True)
class Alias:
    ram: Ram
    words: range
    distance: int  # these addresses reach the words that lie so far below them

    def __str__(self) -> str:
        first, last = self.words[0], self.words[-1]
        words = f"address {first}" if first == last else f"addresses {first} to {last}"
        return f"{words} of {self.ram.path} aliased to {first - self.distance}"


@dataclass(frozen=True)
class Missing:
    ram: Ram
    words: range  # they read as 0

    def __str__(self) -> str:
        return f"words {self.words[0]} to {self.words[-1]} of {self.ram.path} missing"


MemoryFault = StuckBit | Alias | Missing


def find_rams(verilog: str) -> list[Ram]:
    return [
        Ram(module[1], name, int(top_bit) + 1, int(last) + 1)
        for module in _MODULE.finditer(verilog)
        for top_bit, name, last in _DECLARATION.findall(module[0])
    ]


def draw_fault(rng: Generator, rams: list[Ram]) -> StuckBit | Alias:
    """Each kind of memory is as likely as another, however many lanes have one."""
    kind = rng.choice(sorted({ram.kind for ram in rams}))
    alike = [ram for ram in rams if ram.kind == kind]
    ram = alike[rng.integers(len(alike))]
    word = int(rng.integers(ram.words))
    if word and rng.integers(2):
        return Alias(ram, range(word, word + 1), int(rng.integers(1, word + 1)))
    return StuckBit(ram, word, int(rng.integers(ram.bits)), int(rng.integers(2)))


def with_faults(verilog: str, faults: Mapping[int, MemoryFault], switch: str) -> str:
    """Each fault is there while the Verilog expression `switch` equals its number."""

    def plant(module: re.Match[str]) -> str:
        text = module[0]
        for ram in {fault.ram for fault in faults.values() if fault.ram.module == module[1]}:
            own = {f"{switch} == {n}": fault for n, fault in faults.items() if fault.ram == ram}
            text = _plant(text, ram, own)
        return text

    return _MODULE.sub(plant, verilog)


def _plant(text: str, ram: Ram, faults: Mapping[str, MemoryFault]) -> str:
    def within(address: str, words: range) -> str:
        return f"{address} >= {words[0]} && {address} <= {words[-1]}"

    def word(address: str) -> str:
        choices = "".join(
            f"{on} && {within(address, fault.words)} ? {address} - {fault.distance} : "
            for on, fault in faults.items()
            if isinstance(fault, Alias)
        )
        return f"{ram.name} [{choices}{address}]"

    def mask(address: str, value: int) -> str:
        choices = "".join(
            f"{on} && {address} == {fault.word} ? {ram.bits}'d{1 << fault.bit} : "
            for on, fault in faults.items()
            if isinstance(fault, StuckBit) and fault.value == value
        )
        return f"({choices}{ram.bits}'d0)"

    def read(found: re.Match[str]) -> str:
        at = found[1]
        gaps = "".join(
            f"{on} && {within(at, fault.words)} ? 0 : "
            for on, fault in faults.items()
            if isinstance(fault, Missing)
        )
        return f"= {gaps}{word(at)} & ~{mask(at, 0)} | {mask(at, 1)};"

    access = rf"{re.escape(ram.name)} ?\[((?:[^][]|\[[^]]*\])+)\]"
    text, reads = re.subn(rf"= {access}(?:\[\d+:0\])?;", read, text)
    assert reads, f"nothing reads {ram.path}"
    return re.sub(rf"(?<= ){access}(?= <=)", lambda found: word(found[1]), text)


def why_harmless(fault: StuckBit | Alias, config: CoreConfig) -> str | None:
    """The reason, if no program that the driver can load would show the fault."""
    if fault.ram.kind == "sigmoid":
        if isinstance(fault, StuckBit) and fault.bit >= FRACTION:
            return "that bit only pads the table"
        if isinstance(fault, StuckBit):
            same = SIGMOID_TABLE[fault.word] >> fault.bit & 1 == fault.value
        else:
            same = all(
                SIGMOID_TABLE[at] == SIGMOID_TABLE[at - fault.distance] for at in fault.words
            )
        return "the table holds the same value anyway" if same else None
    if fault.ram.kind != "code":
        return None
    spare = (config.instructions - 1) * INSTRUCTION_WORDS
    if isinstance(fault, Alias):
        within = fault.words[0] - fault.distance >= spare
        return _DRIVERS_OWN if within else None
    if fault.word >= spare:
        return _DRIVERS_OWN
    field = list(Instruction.as_shape().members)[fault.word % INSTRUCTION_WORDS]
    return _why_unused(field, fault.bit, fault.value, config)


_DRIVERS_OWN = "only the driver's transfers use that slot, and they all work, at every base"


def _why_unused(field: str, bit: int, value: int, config: CoreConfig) -> str | None:
    address, flags = Address.as_shape(), Flags.as_shape()
    largest = {
        "out": config.memory - 1,
        "columns": config.max_columns,
        "last_row": max(config.memory, config.max_rows) - 1,
        "base": config.lane_words - 1,
    }
    if field == "out" and 0 <= bit - address["space"].offset < address["space"].width:
        return "a program's results all go to memory, so the bit is always 1" if value else None
    if field in largest and bit >= largest[field].bit_length():
        return f"this core does not read that bit of an instruction's `{field}`"
    if field == "flags" and not value and bit == flags["overwrite"].offset:
        return "only the driver's own slot ever sets `overwrite`"
    if field == "flags" and not value and bit == flags["eager"].offset:
        return "an update that is not `eager` only waits longer"
    return None
