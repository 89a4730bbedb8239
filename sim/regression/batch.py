"""What goes to one simulator process, and what comes back. Both can cross a network."""

import sys
from dataclasses import dataclass, field

from ...golden_model.program import Program
from ...hdl.config import CoreConfig


@dataclass(frozen=True)
class Batch:
    verilog: str
    config: CoreConfig | None  # None for a user's Verilog, which is asked for its own
    seed: int
    numbers: tuple[int, ...]
    simulator: str = "verilator"
    program: Program | None = None
    cores: int = 1  # how many take turns, which decides what a directed case's number means
    coverage: bool = False  # count Verilator's line coverage, which trebles a cycle's cost
    mutants: tuple[int, ...] = ()  # each is switched on in turn, and run until its first failure
    explained: int | None = None  # the case whose failure is traced to its very cycle
    windows: tuple[range, ...] = ()  # that case's cycles to record as a waveform


@dataclass(frozen=True)
class Place:
    """Where a failure is, as far as that applies. Cycles count from the start of its case."""

    cycle: int | None = None  # in which it first showed at the core's ports
    instruction: int | None = None
    lane: int | None = None
    memory: str | None = None
    address: int | None = None
    replay_cycle: int | None = None  # in which a replay of the one sample makes the wrong word

    def __str__(self) -> str:
        parts = (
            (self.cycle, "cycle {} at the ports"),
            (self.replay_cycle, "cycle {} in the replay"),
            (self.instruction, "instruction {}"),
            (self.lane, "lane {}"),
            (self.address, f"address {{}} of the {self.memory}"),
        )
        return ", ".join(text.format(value) for value, text in parts if value is not None)


@dataclass(frozen=True, slots=True)
class Outcome:
    number: int
    theme: str = ""
    kind: str | None = None  # of the failure, as in `CoreFault`; None if the case passed
    message: str = ""
    config: CoreConfig | None = None
    bins: frozenset[str] = frozenset()
    cycles: int = 0
    place: Place = Place()
    mutant: int = 0

    def kept(self) -> "Outcome":
        """No more than the reports need, as a soak has very many."""
        if self.kind:
            return self
        return Outcome(self.number, sys.intern(self.theme), cycles=self.cycles)


@dataclass
class Returns:
    outcomes: list[Outcome] = field(default_factory=list)
    points: dict[tuple[int, str], int] = field(default_factory=dict)  # Verilator's line coverage
    waveform: bytes = b""
