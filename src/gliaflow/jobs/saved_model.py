"""A fitted model, for the commands that take either that or a job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..backends import BackendChoice
from ..boards.catalogue import BoardChoice, core_for
from ..data.layout import Layout
from ..errors import InputError
from ..estimators.base import GliaEstimator, Progress
from ..golden_model.program import Program
from .job import Job
from .sources import find_spec, is_model, open_model
from .tasks import task_of
from .tasks.base import Query


@dataclass(frozen=True)
class SavedModel:
    """It has those of a job's methods that learn nothing."""

    model: GliaEstimator
    inputs: list[Path]  # every file that it reads
    query: Query = field(default_factory=lambda: Query(()))

    @classmethod
    def of(
        cls, path: str | Path, changes: Mapping[str, Any], files: Sequence[Path] = ()
    ) -> "SavedModel":
        """With `files` for it to answer. `changes` may give their layout, and the board."""
        model, options = open_model(path), {k.rpartition(".")[2]: v for k, v in changes.items()}
        model.set_params(board=options.pop("board", model.board))
        if unused := options.keys() - vars(Layout()).keys():
            raise InputError(f"with --inputs a model only answers, so {min(unused)} has no use")
        if not files:
            return cls(model, [Path(path)])
        query = task_of(model).query(model, list(map(str, files)), Layout(**options))
        return cls(model, [Path(path), *files], query)

    @property
    def board(self) -> BoardChoice:
        return self.model.board

    @property
    def program(self) -> Program:
        return self.model.program_

    def fitted(self) -> GliaEstimator:
        return self.model

    def exercise(self, backend: BackendChoice, progress: Progress | None = None) -> None:
        task_of(self.model).answer(self.model.set_params(backend=backend), self.query.inputs)

    @property
    def test_data(self) -> tuple[Any, Any]:
        return self.query.inputs[0], self.query.targets


def open_job(
    source: str | Path, board: str | None = None, on_board: bool | None = True
) -> Job | SavedModel:
    """A spec, an example or a model. `on_board` is as in `Job.of`."""
    changes = {"board": board} if board else {}
    if not is_model(source):
        return Job.of(*find_spec([source], changes), on_board)
    saved = SavedModel.of(source, changes)
    if on_board:
        core_for(saved.board, saved.program)
    return saved
