"""What is fixed at synthesis. Every width in the core and the driver derives from it."""

from dataclasses import dataclass

from gliaflow.errors import InputError

from ..golden_model.formats import BITS, SIGNAL, Format
from ..golden_model.layout import WeightLayout
from ..golden_model.program import Kind, Matrix, Program

_POWERS_OF_TWO = {
    "lanes": (1, 128),
    "input_words": (16, 4096),
    "max_columns": (4, 4096),
    "max_rows": (4, 4096),
    "instructions": (8, 1024),
}


@dataclass(frozen=True)
class CoreConfig:
    lanes: int = 4
    weight_format: Format = SIGNAL
    lane_words: int = 16384  # weights in each lane
    single_port: bool = False  # the weight memory cannot read and write in the same cycle
    memory: int = 1024  # words of vector memory
    input_words: int = 2048  # room for the sample in work and the next one
    max_columns: int = 1024  # of a matrix, without the bias
    max_rows: int = 1024
    instructions: int = 64  # the driver keeps the last one for moving state

    def __post_init__(self) -> None:
        for name, (least, most) in _POWERS_OF_TWO.items():
            value = getattr(self, name)
            if not least <= value <= most or value & (value - 1):
                raise InputError(f"{name} is {value}; it must be a power of two, {least} to {most}")
        for name, most in ("lane_words", 1 << 16), ("memory", 1 << 13):
            if not 16 <= getattr(self, name) <= most:
                raise InputError(f"{name} is {getattr(self, name)}; it must be from 16 to {most}")
        if not self.lanes <= self.max_rows <= self.input_words:
            raise InputError(
                f"max_rows is {self.max_rows}; it must be from lanes ({self.lanes}) "
                f"to input_words ({self.input_words})"
            )

    @property
    def weights(self) -> int:
        return self.lanes * self.lane_words

    @property
    def sum_bits(self) -> int:
        """Enough for the longest sum of the largest products, with its bias and its rounding."""
        terms = max(self.max_columns, self.max_rows) + 1
        return BITS + self.weight_format.bits + terms.bit_length() - 1

    def depth(self, *matrices: Matrix) -> int:
        """The words that the matrices take in each lane."""
        return WeightLayout(matrices, self.lanes).depth

    def shortage(self, program: Program) -> str | None:
        """Why the program cannot run on this core, if it cannot."""
        if program.weight_format != self.weight_format:
            return (
                f"it has {program.weight_format.bits}-bit weights with "
                f"{program.weight_format.fraction} fraction bits, and the core was built for "
                f"{self.weight_format.bits} and {self.weight_format.fraction}"
            )
        matrices, entries = program.matrices, program.entries
        ops = [op for entry in entries for op in entry.ops]
        loaded = [matrices[op.matrix] for op in ops if op.kind in (Kind.BACKWARD, Kind.UPDATE)]
        needs = [
            ("words of weights", self.lanes * self.depth(*matrices), self.weights),
            (
                "inputs to one layer",
                max((m.columns for m in matrices), default=0),
                self.max_columns,
            ),
            ("neurons in one layer", max((m.rows for m in loaded), default=0), self.max_rows),
            ("words in one sample", max(sum(e.inputs) for e in entries), self.input_words),
            ("words of vector memory", program.memory, self.memory),
            ("instructions", len(ops), self.instructions - 1),
        ]
        for what, needed, room in needs:
            if needed > room:
                return f"it needs {needed:,} {what}, and there is room for {room:,}"
        return None

    def check(self, program: Program, name: str = "the core") -> None:
        if shortage := self.shortage(program):
            raise InputError(f"the network does not fit {name}: {shortage}")
