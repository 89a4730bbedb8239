"""A user's own rule: a function emits the operations, and from then on only they are kept."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from gliaflow.errors import InputError

from ..backend import Backend
from ..builder import ProgramBuilder
from ..formats import Reals, Words
from ..network import Network
from ..program import Program

Rule = Callable[..., None]  # rule(program: ProgramBuilder, sizes: Sizes, **settings)


@dataclass(frozen=True)
class Sizes:
    inputs: int
    hidden: tuple[int, ...]
    outputs: int
    targets: int  # 0 if the data has no y


@dataclass(frozen=True)
class Custom(Network):
    emitted: Program

    @classmethod
    def emit(cls, rule: Rule, sizes: Sizes, settings: dict[str, Any]) -> Self:
        """Call the rule, and check that its entries take the data that they will be given."""
        builder = ProgramBuilder()
        rule(builder, sizes, **settings)
        program = builder.build()
        x, y = (sizes.inputs,), (sizes.targets,)
        for name, allowed in ("learn", (x, x + y) if sizes.targets else (x,)), ("answer", (x,)):
            if (taken := program.entry(name).inputs) not in allowed:
                raise InputError(
                    f"entry {name!r} takes inputs of widths {list(taken)}, "
                    f"but the data gives {list(allowed[-1])}"
                )
        if not program.entry("answer").sent:
            raise InputError("entry 'answer' sends nothing")
        return cls(program)

    def program(self) -> Program:
        return self.emitted

    def reference(self) -> Backend:
        raise InputError("a rule of your own has no float reference; use backend 'golden'")

    def energies(self, inputs: Sequence[Words], outputs: Reals) -> dict[str, float]:
        """The sums of the vectors that "learn" sends under the names "H", "E" and "S"."""
        totals: dict[str, float] = defaultdict(float)
        at = 0
        for op in self.emitted.entry("learn").ops:
            if op.send:
                if op.name in ("H", "E", "S"):
                    totals[op.name] += float(outputs[:, at : at + op.out.size].sum()) / len(outputs)
                at += op.out.size
        return dict(totals)
