"""A task is all that the commands know about a rule: its data, its estimator and its score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from pandas import DataFrame

from ...data.layout import Layout
from ...data.recipe import Recipe
from ...data.sound import rescaled
from ...errors import InputError
from ...estimators.base import GliaEstimator
from ...rules import RuleEntry
from ..scores import Scores
from ..spec import DataSpec, Spec
from .splitting import Split
from .tables import Reading, layout_of

Model = TypeVar("Model", bound=GliaEstimator)


@dataclass(frozen=True)
class Data:
    train: tuple[Any, ...]  # the arguments of `fit`
    test: tuple[Any, ...]  # held-out rows in the same form; `train` itself if there are none
    recipe: Recipe = field(default_factory=Recipe)
    rows: int = 0
    held: str = "held-out rows"  # which they are
    missing: int = 0  # cells
    notes: tuple[str, ...] = ()
    labels: bool = False  # the target holds classes
    truth: Any = None  # what no learner sees: an example's sources, or paired rows' labels
    judge: Callable[[Any], Scores] | None = None  # an example's own score

    @property
    def held_out(self) -> int:
        return 0 if self.test is self.train else len(self.test[0])

    def tested_on(self, test: tuple[Any, ...]) -> "Data":
        return replace(self, test=test, rows=self.rows + len(test[0]), held="separate test rows")

    def mapped(self, change: Callable[..., tuple[Any, ...]]) -> "Data":
        train = change(*self.train)
        return replace(self, train=train, test=change(*self.test) if self.held_out else train)


@dataclass(frozen=True)
class Sound:
    """How the answers to a WAV file are written as one."""

    sample_rate: int
    sample_type: str | None = None  # the file's own, if the answers are in its units
    learnt_type: str | None = None  # in whose counts the model answers

    def in_own_counts(self, answers: DataFrame) -> DataFrame:
        if self.sample_type is None:
            return answers
        return rescaled(answers, self.learnt_type or self.sample_type, self.sample_type)


@dataclass(frozen=True)
class Query:
    """New data for a fitted model."""

    inputs: tuple[Any, ...]
    targets: Any = None  # if the files hold them too
    missing: int = 0
    notes: tuple[str, ...] = ()
    sound: Sound | None = None
    empty: Any = None  # which samples hold nothing to answer


class Task(ABC, Generic[Model]):
    data_keys: ClassVar[frozenset[str]] = frozenset()  # those of OPTIONAL_KEYS that it takes
    has_float: ClassVar[bool] = True

    def __init__(self, entry: RuleEntry) -> None:
        self.entry = entry

    def estimator(self, data: Data) -> Model:
        """With its default settings."""
        return resolve_name(self.entry.estimators[0])()

    def data(self, spec: Spec, learnt: Recipe | None = None) -> Data:
        """`learnt` is the recipe of a model that is to go on learning."""
        rule, example = spec.model.rule, spec.data.example
        usable = self.data_keys & {"test_share", "hold_out", "task"} if example else self.data_keys
        for key in sorted(OPTIONAL_KEYS - usable):
            if getattr(spec.data, key) != DataSpec.model_fields[key].default:
                subject = f"the example {example!r}" if key in self.data_keys else f"rule {rule!r}"
                raise InputError(f"data.{key} does not apply to {subject}; leave it out")
        if {Path(f).resolve() for f in spec.data.test} & {
            Path(f).resolve() for f in spec.data.files
        }:
            raise InputError("a test file is among those to learn from, so it would test nothing")
        if example is None:
            return self.read(spec, Reading(layout_of(spec.data), learnt or Recipe()))
        if example != self.entry.example:
            suited = repr(self.entry.example) if self.entry.example else "files"
            raise InputError(f"rule {rule!r} cannot learn the example {example!r}; use {suited}")
        return self.example(spec)

    @abstractmethod
    def example(self, spec: Spec) -> Data:
        """The bundled data that the rule's entry names."""

    @abstractmethod
    def read(self, spec: Spec, reading: Reading) -> Data:
        """The spec's files."""

    @abstractmethod
    def widths(self, data: Data) -> tuple[int, ...]:
        """The arguments of the estimator's `plan`."""

    def score(self, model: Model, data: Data) -> Scores:
        """With nothing better to go by, the cost over the last tenth of learning."""
        late = [e["H"] for e in model.history_ if "H" in e and e["updates"] > 0.9 * model.updates_]
        return Scores({"H": float(np.mean(late))} if late else {})

    @abstractmethod
    def query(self, model: Model, files: Sequence[str], layout: Layout) -> Query:
        """The files as the model's training data was read."""

    @abstractmethod
    def answer(self, model: Model, inputs: tuple[Any, ...]) -> DataFrame:
        """One row for each sample, in the user's own labels and units."""

    def suited(self, model: Model, data: Data) -> Data:
        """The data in the form that a model which is already fitted takes."""
        return data

    def asked(self, data: Data) -> tuple[Any, ...]:
        """The held-out rows as the inputs of `answer`."""
        return data.test

    def signals(self, model: Model, data: Data) -> dict[str, Any]:
        """Waveforms that show what was learnt, by title, if the data is a recording."""
        return {}


OPTIONAL_KEYS = frozenset(
    {"target", "task", "ignore", "keep", "sensors", "window", "test", "test_share", "hold_out"}
)


def split(parts: Sequence[Any], rows: Split, **rest: Any) -> Data:
    def take(chosen: Any) -> tuple[Any, ...]:
        return tuple(part.take(chosen, axis=0) for part in parts)

    learnt, tested = rows
    train = take(learnt) if len(tested) else tuple(parts)
    test = take(tested) if len(tested) else train
    return Data(train, test, rows=len(parts[0]), held=held_as(rows), **rest)


def held_as(rows: Split) -> str:
    learnt, tested = rows
    apart = len(tested) > 1 and (tested[0] > learnt[-1] or tested[-1] < learnt[0])
    return "held-out newest rows" if apart else "held-out rows"


def numbered(values: Any, name: str) -> DataFrame:
    table = np.asarray(values).reshape(len(values), -1)
    return DataFrame(table, columns=[f"{name} {index + 1}" for index in range(table.shape[1])])
