"""Recordings: an .npz file of each load, run and read-back, with what the backend answered."""

import json
import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from ..errors import InputError
from ..golden_model.backend import Backend, State
from ..golden_model.formats import Words
from ..golden_model.network import Network
from ..golden_model.program import Program
from ..outputs import drafting, reporting_writes
from ..saved.archive import DAMAGE
from .trace import Load, ReadBack, Run, Step, Trace

VERSION = 1
_MARK = "gliaflow-recording.json"
_PROGRAM = TypeAdapter(Program)


class _Unused(Exception):
    pass


class Recorder(Backend):
    """Passes everything on to `backend`, and writes it down as it goes.

    The file changes only at `close`, and only if something was run or read. A recording that was
    there is added to with `append`, and otherwise set aside. Any other file is refused.
    """

    def __init__(self, backend: Backend, path: Path | str, append: bool = False) -> None:
        self._backend, self._path, self.used = backend, Path(path), False
        with ExitStack() as stack:
            stack.callback(backend.close)
            earlier = has_recording(self._path)
            stack.enter_context(suppress(_Unused))
            draft = stack.enter_context(drafting(path, keep_old=earlier and not append))
            if earlier and append:
                shutil.copyfile(path, draft)
            self._file = stack.enter_context(ZipFile(draft, "a", ZIP_DEFLATED, compresslevel=1))
            if not self._file.namelist():
                self._file.writestr(_MARK, json.dumps({"version": VERSION}))
            self._steps = count(len(_step_names(self._file)))
            self._closing = stack.pop_all()

    def load(self, program: Program, state: State) -> None:
        self._backend.load(program, state)
        self._write_state(state, step="load", program=_PROGRAM.dump_python(program, mode="json"))

    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> NDArray[Any]:
        outputs = self._backend.run(entry, inputs, rate)
        if outputs.dtype != np.int16:
            raise InputError("the float reference has no bits to record; choose another backend")
        self.cycles = self._backend.cycles
        arrays = {f"input_{index}": x for index, x in enumerate(inputs)} | {"outputs": outputs}
        self._write(arrays, step="run", entry=entry, rate=float(rate), inputs=len(inputs))
        return outputs

    def state(self) -> State:
        state = self._backend.state()
        self._write_state(state, step="read")
        return state

    def close(self) -> None:
        with self._closing:
            if not self.used:
                raise _Unused

    def _write_state(self, state: State, **facts: Any) -> None:
        arrays = {f"weights_{index}": w for index, w in enumerate(state.weights)}
        facts |= {"matrices": len(arrays), "random": int(state.random), "clips": int(state.clips)}
        self._write(arrays | {"memory": state.memory}, **facts)

    def _write(self, arrays: dict[str, NDArray[Any]], **facts: Any) -> None:
        """The description goes last, so a step that was interrupted does not count."""
        number = f"{next(self._steps):06}"
        with reporting_writes(self._path):
            for name, array in arrays.items():
                with self._file.open(f"{number}.{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
            self._file.writestr(f"{number}.json", json.dumps(facts))
        self.used |= facts["step"] != "load"


def recording(
    open_one: Callable[[Network], Backend], path: Path | str, append: bool = False
) -> Callable[..., Backend]:
    """An estimator's `backend` that records all of its fitting and answering in one file."""
    has_recording(Path(path))
    earlier: Recorder | None = None

    def open_recorder(network: Network) -> Backend:
        nonlocal append, earlier
        append |= earlier is not None and earlier.used
        return (earlier := Recorder(open_one(network), path, append))

    return open_recorder


def has_recording(path: Path) -> bool:
    """Whether there is one at a place to record to. Refuses a file of another kind."""
    if not path.is_file() or not path.stat().st_size:
        return False
    if not is_recording(path):
        raise InputError(f"{path} is there already, and is no recording; record to another file")
    return True


@dataclass(frozen=True)
class Recording:
    trace: Trace
    outputs: Words  # every word that the backend sent
    states: list[State]  # one for each read-back


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as start:
            if start.read(4) != b"PK\x03\x04":
                return False
        with ZipFile(path) as file:
            return _MARK in file.namelist()
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was cut short: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_recording(path: Path) -> Recording:
    try:
        with np.load(path) as file:
            if (version := json.loads(file[_MARK])["version"]) > VERSION:
                raise InputError(f"it has format {version}")
            return _read(file)
    except DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or no recording that this version reads: {error}"
        ) from error


def _step_names(file: ZipFile) -> list[str]:
    return [name[:-5] for name in file.namelist() if name.endswith(".json") and name != _MARK]


def _read(file: Any) -> Recording:
    steps: list[Step] = []
    outputs, states = [np.empty(0, np.int16)], []
    for number in _step_names(file.zip):
        facts = json.loads(file[f"{number}.json"])
        if facts["step"] == "run":
            inputs = [file[f"{number}.input_{index}"] for index in range(facts["inputs"])]
            steps.append(Run(facts["entry"], inputs, facts["rate"]))
            outputs.append(file[f"{number}.outputs"].ravel())
            continue
        weights = [file[f"{number}.weights_{index}"] for index in range(facts["matrices"])]
        state = State(weights, file[f"{number}.memory"], facts["random"], facts["clips"])
        if facts["step"] == "load":
            steps.append(Load(_PROGRAM.validate_python(facts["program"]), state))
        else:
            steps.append(ReadBack())
            states.append(state)
    if not steps or not isinstance(steps[0], Load):
        raise InputError("it has no starting state")
    return Recording(Trace(steps), np.concatenate(outputs), states)
