"""Where a command runs its network, as its options say."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..backends import BackendChoice, open_backend
from ..boards.catalogue import BoardChoice
from ..golden_model.backend import Backend
from ..golden_model.network import Network


@dataclass(frozen=True)
class BackendOptions:
    name: str
    board: BoardChoice
    baud: int | None = None
    record: Path | None = None
    resumes: bool = False  # an interrupted run, whose recording is added to

    def open(self, network: Network) -> Backend:
        return open_backend(self.name, network, self.board, self.baud)

    def choice(self, through: Callable[[Network], Backend] | None = None) -> BackendChoice:
        """An estimator's `backend`. `through` opens something that stands in front of this one."""
        if self.record is not None:
            from ..capture.recording import recording

            return recording(through or self.open, self.record, append=self.resumes)
        return through or (self.name if self.baud is None else self.open)
