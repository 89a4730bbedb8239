"""What every estimator shares: a network's state, learning on a backend, and answering."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from ..backends import BackendChoice, open_backend
from ..boards.catalogue import BoardChoice
from ..data.encoding import Encoder
from ..data.recipe import Recipe
from ..errors import LearningError
from ..golden_model.backend import Backend, State
from ..golden_model.formats import SIGNAL, Reals, Words
from ..golden_model.network import Network
from ..golden_model.program import Program
from ..golden_model.reference import FloatReference
from . import health
from .history import FEWEST, History, extended
from .schedule import Rows, Schedule, in_batches
from .scratch import without_scratch
from .settings import COMMON, Setting

Data = tuple[NDArray[Any], ...]  # the checked arguments of `fit`, with one row for each sample
# Scales the chosen rows into an entry's inputs. Data is never scaled whole, to spare memory.
Samples = Callable[[Rows], Sequence[Words]]
Progress = Callable[[int, int], object]  # called with the updates done, and the updates in all


class GliaEstimator(BaseEstimator, ABC):
    """A network, its state, and the backend that it runs on.

    Subclasses replace their fitted attributes, and never change them in place. So a copy of the
    attributes is enough to undo a call that fails.
    """

    backend: BackendChoice
    board: BoardChoice
    epochs: int | None
    learning_rate: float | Sequence[float] | None
    random_state: Any

    network_: Network
    program_: Program
    state_: State
    seed_: int
    updates_: int
    cycles_: int | None
    history_: History
    stream_rate_: float
    encoder_: Encoder | None = None
    recipe_ = Recipe()
    import_report_: dict[str, float] | None = None

    host_work: ClassVar[str | None] = None  # why it cannot run with no host, if it cannot
    row_attributes: ClassVar[tuple[str, ...]] = ()  # they hold the user's rows, or give them away
    _settings: ClassVar[dict[str, Setting]] = {}
    _progress: Progress | None = None
    _untrained = False  # the state holds only starting weights
    _stub: list[NDArray[Any]] | None = None  # the inputs and outputs of a short last entry

    @property
    def is_fitted(self) -> bool:
        return "state_" in vars(self)

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    @property
    def weights_(self) -> list[NDArray[Any]]:
        """One matrix a layer, of shape (neurons, inputs + 1), with the bias last."""
        return self.state_.weights

    @property
    def class_labels(self) -> NDArray[Any] | None:
        """`classes_`, if the model learnt from labels."""
        return None

    @property
    def input_names(self) -> NDArray[Any] | None:
        """`feature_names_in_`, which scikit-learn sets only for a table with named columns."""
        return vars(self).get("feature_names_in_")

    @property
    def programs(self) -> list[Program]:
        """Each that the model may load into a core."""
        return [self.program_]

    def integer_state(self) -> State:
        """The state in words, also if it was learnt in floating point."""
        weights = [self.program_.weight_format.as_words(w) for w in self.weights_]
        return replace(
            self.state_, weights=weights, memory=np.rint(self.state_.memory).astype("i2")
        )

    def finished_state(self) -> State:
        """The state as it is saved outside a checkpoint."""
        return without_scratch(self.state_, self.program_)

    def fit_further(self, *data: Any) -> Self:
        """Go on from the present weights, for `epochs` passes over the arguments of `fit`."""
        for _ in range(self.epochs or 1):
            self.partial_fit(*data)
        return self

    @abstractmethod
    def _take(self, X: Any, y: Any, reset: bool) -> Data:
        """Check what the user gave. With `reset`, its columns become the model's."""

    @abstractmethod
    def _samples(self, data: Data, passes: int = 1) -> Samples:
        """The inputs of the entry "learn", for rows that will be asked for so many times."""

    @abstractmethod
    def _stream_rate(self) -> float:
        """Δt for `partial_fit`."""

    def _finish(self, data: Data) -> None:
        """Work out whatever follows from the learnt weights."""

    def _early_fault(self) -> str | None:
        """Why the run has failed, where that shows before it settles."""
        return health.overflow_fault(self.state_)

    def _fault(self, run: health.Outcome) -> str | None:
        """Why a settled run has collapsed, diverged or saturated, if it has."""
        return health.pinned_fault(run)

    def _check_settings(self) -> None:
        settings = COMMON | self._settings
        for name, value in vars(self).items():
            if name in settings:
                settings[name].check(name, value)

    @contextmanager
    def _unchanged_unless_it_learns(self) -> Iterator[None]:
        before = fitted_attributes(self)
        try:
            yield
        except BaseException:
            if self._untrained or vars(self).get("history_") is before.get("history_"):
                self._restore(before)
                self._untrained = False
            raise

    def _start(self, network: Network) -> None:
        self.program_ = network.program()
        self.network_ = network
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        self.state_ = State.start(self.program_, self.seed_)
        self.updates_, self.cycles_, self.history_ = 0, None, []
        self._untrained, self._stub = True, None

    def _open(self, program: Program | None = None) -> Backend:
        """With the model's state, and by default its own program. Another gets an empty memory."""
        with ExitStack() as on_failure:
            backend = open_backend(self.backend, self.network_, self.board)
            on_failure.enter_context(backend)
            state = self.state_ if isinstance(backend, FloatReference) else self.integer_state()
            if program is not None:
                state = replace(state, memory=np.zeros(program.memory, np.int16))
            backend.load(program or self.program_, state)
            on_failure.pop_all()
        return backend

    def _learn_more(self, samples: Samples, schedule: Schedule) -> None:
        """A `partial_fit`'s schedule. A failure leaves the model as it was."""
        before = fitted_attributes(self)
        try:
            with self._open() as backend:
                for _ in self._follow(backend, samples, schedule, 0):
                    pass
                self._read_back(backend)
        except BaseException:
            self._give_up(before)
            raise
        self._conclude()

    def _follow(
        self, backend: Backend, samples: Samples, schedule: Schedule, done: int
    ) -> Iterator[int]:
        """Learn batch by batch, and yield how many of the schedule's updates are done."""
        self._earlier_cycles = self.cycles_ or 0
        self.stream_rate_ = schedule.rates[-1]
        for rows, rate in schedule.batches(done):
            inputs = samples(rows)
            outputs = self._learn_batch(backend, inputs, rate)
            own = slice(None, None, len(outputs) // len(rows))  # a stream learns several for each
            self._record([words[own] for words in inputs], outputs[own])
            done += len(rows)
            yield done
            if self._progress is not None:
                self._progress(done, schedule.updates)

    def _learn_batch(self, backend: Backend, inputs: Sequence[Words], rate: float) -> NDArray[Any]:
        return backend.run("learn", inputs, rate)

    def _record(self, inputs: Sequence[Words], outputs: NDArray[Any]) -> None:
        self.updates_ += len(outputs)
        history, rows = self.history_, [*inputs, outputs]
        if self._stub:
            history = history[:-1]
            rows = [np.vstack(pair) for pair in zip(self._stub, rows, strict=True)]
        self._stub = rows if len(rows[-1]) < FEWEST else None
        energies = self.network_.energies(rows[:-1], SIGNAL.real(rows[-1]))
        self.history_ = extended(history, {"updates": self.updates_, **energies})

    def _read_back(self, backend: Backend) -> None:
        self.state_, self._untrained = backend.state(), False
        if backend.cycles is not None:
            self.cycles_ = self._earlier_cycles + backend.cycles

    def _conclude(self) -> None:
        """A schedule has been learnt to its end."""
        fault = self._early_fault()
        if not fault and self.updates_ >= health.LEAST_UPDATES:
            run = health.Outcome(self.program_, self.state_, self.history_, self.updates_)
            fault = self._fault(run)
        if fault:
            raise LearningError(fault)

    def _restore(self, attributes: dict[str, Any]) -> None:
        for name in fitted_attributes(self).keys() - attributes.keys():
            delattr(self, name)
        self.__dict__.update(attributes, _stub=None)

    def _give_up(self, attributes: dict[str, Any]) -> None:
        """Starting weights are no model, so they are not left to answer with."""
        self._restore(attributes)
        if self._untrained:
            del self.state_

    def _answer(self, samples: Samples, count: int, entry: str = "answer") -> Reals:
        with self._open() as backend:
            answers = [backend.run(entry, samples(rows)) for rows in in_batches(count)]
        return SIGNAL.real(np.vstack(answers))


def is_fitted_attribute(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def fitted_attributes(estimator: GliaEstimator) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if is_fitted_attribute(name)}
