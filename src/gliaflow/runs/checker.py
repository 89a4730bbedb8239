"""One backend that is held open for a whole command, and checked against the golden model."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..backends import BackendChoice
from ..errors import InputError, LearningError
from ..golden_model.backend import Backend, State
from ..golden_model.formats import Words
from ..golden_model.integer import GoldenModel
from ..golden_model.lockstep import Lockstep
from ..golden_model.network import Network
from ..golden_model.program import Program
from .backend_options import BackendOptions

NETLIST_SAMPLES = 100  # gates are simulated some hundred times slower than the RTL


class Checker:
    """Give `backend` to an estimator, inside a `with` block; then read `result`.

    With a `limit`, only that many samples of each entry run on the backend. The golden model takes
    the state over and runs the rest, so that answers are checked with the final weights.
    """

    def __init__(self, options: BackendOptions, limit: int | None = None) -> None:
        if options.name == "float":
            raise InputError("the float reference has no bits to compare; `run` compares its score")
        if options.name == "golden":
            raise InputError("the golden model always equals itself: give rtl, netlist or a port")
        self._options = options
        self.limit = limit or (NETLIST_SAMPLES if options.name == "netlist" else None)
        self.lockstep: Lockstep | None = None
        self.checked: dict[str, int] = {}  # samples, for each entry
        self.cycles: dict[str, int] = {}
        self.unchecked = 0
        self._held = ExitStack()

    def backend(self) -> BackendChoice:
        return self._options.choice(self._open)

    def _open(self, network: Network) -> Backend:
        if self.lockstep is None:
            self.lockstep = self._held.enter_context(Lockstep(self._options.open(network)))
        return _Session(self, self.lockstep)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        self._held.__exit__(kind, error, traceback)
        # Wrong hardware can spoil learning, and then the mismatch is the news.
        return isinstance(error, LearningError) and self.result()["mismatches"] > 0

    def result(self) -> dict[str, Any]:
        lockstep, learnt = self.lockstep, self.checked.get("learn", 0)
        first = lockstep.first if lockstep else None
        cycles = self.cycles.get("learn")
        return {
            "samples": sum(self.checked.values()),
            "learnt": learnt,
            "unchecked": self.unchecked,
            "mismatches": lockstep.mismatches if lockstep else 0,
            "first": first and asdict(first) | {"message": str(first)},
            "cycles_per_sample": round(cycles / learnt, 1) if cycles else None,
        }

    def summary(self) -> str:
        result = self.result()
        samples = f"{result['samples']:,}"
        if self.unchecked:
            samples += f" of {result['samples'] + self.unchecked:,}"
        text = f"{result['mismatches']:,} mismatches in {samples} samples and the weights"
        return f"{text}. First: {result['first']['message']}" if result["first"] else text


class _Session(Backend):
    """One fit's or one prediction's use of the checker. Closing it leaves the backend open."""

    def __init__(self, checker: Checker, lockstep: Lockstep) -> None:
        self._checker, self._lockstep, self._golden = checker, lockstep, GoldenModel()
        self._active: Backend = self._golden

    def load(self, program: Program, state: State) -> None:
        self._program, self._active = program, self._golden
        self._golden.load(program, state)

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> NDArray[Any]:
        checker, count, outputs = self._checker, len(inputs[0]), []
        done = checker.checked.get(entry, 0)
        checked = count if checker.limit is None else min(count, checker.limit - done)
        if checked:
            before = self._lockstep.cycles or 0
            outputs.append(self._on(self._lockstep).run(entry, [x[:checked] for x in inputs], rate))
            checker.checked[entry] = done + checked
            spent = (self._lockstep.cycles or 0) - before
            checker.cycles[entry] = checker.cycles.get(entry, 0) + spent
        if checked < count or not count:
            outputs.append(self._on(self._golden).run(entry, [x[checked:] for x in inputs], rate))
            checker.unchecked += count - checked
        return np.vstack(outputs)

    def state(self) -> State:
        return self._active.state()

    def _on(self, backend: Backend) -> Backend:
        if backend is not self._active:
            backend.load(self._program, self._active.state())
            self._active = backend
        return backend
