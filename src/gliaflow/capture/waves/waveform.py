"""What a VCD and a logic analyser's CSV have in common: named signals that change in time."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Steps = NDArray[np.int64]

UNDEFINED = -1  # the level of a signal that has an x or a z


@dataclass(frozen=True)
class Probe:
    name: str  # with its scopes, joined by . or /, and with its index if it is one bit of a bus
    width: int
    key: str  # the same for all the names of one signal


@dataclass(frozen=True)
class Wave:
    steps: Steps  # when it takes each level
    levels: Steps

    def at(self, steps: Steps) -> Steps:
        return np.append(UNDEFINED, self.levels)[np.searchsorted(self.steps, steps, "right")]

    def edges(self, level: int) -> Steps:
        """When one bit goes to this level from the other."""
        return self.steps[1:][(self.levels[1:] == level) & (self.levels[:-1] == 1 - level)]


class Waveform(ABC):
    kind: str
    place: str  # what its steps are: "line" or "time"
    probes: list[Probe]
    holds_changes_only = False  # so that two equal cycles cannot be told from one

    @abstractmethod
    def read(self, probes: Collection[Probe]) -> dict[Probe, Wave]:
        """It can be read only once."""

    @abstractmethod
    def cycles(self) -> Steps | None:
        """After `read`: the step of each clock cycle, if that can be told with no clock."""

    def times(self, steps: Steps) -> NDArray[np.float64]:
        """In any unit."""
        return steps.astype(np.float64)
