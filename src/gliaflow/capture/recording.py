"""Recordings: an .npz file of each load, run and read-back, with what the backend answered."""

import json
import zlib
from collections.abc import Callable, Sequence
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
from .trace import Load, ReadBack, Run, Step, Trace

VERSION = 1
_MARK = "gliaflow-recording.json"
_PROGRAM = TypeAdapter(Program)


class Recorder(Backend):
    """Passes everything on to `backend`, and writes it down as it goes."""

    def __init__(self, backend: Backend, path: Path | str, append: bool = False) -> None:
        self._backend = backend
        try:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            self._file = ZipFile(path, "a" if append else "w", ZIP_DEFLATED, compresslevel=1)
        except OSError as error:
            backend.close()
            raise InputError(f"cannot record to {path}: {error.strerror}") from error
        if not self._file.namelist():
            self._file.writestr(_MARK, json.dumps({"version": VERSION}))
        self._steps = count(len(_step_names(self._file)))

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
        with self._file:
            self._backend.close()

    def _write_state(self, state: State, **facts: Any) -> None:
        arrays = {f"weights_{index}": w for index, w in enumerate(state.weights)}
        facts |= {"matrices": len(arrays), "random": int(state.random), "clips": int(state.clips)}
        self._write(arrays | {"memory": state.memory}, **facts)

    def _write(self, arrays: dict[str, NDArray[Any]], **facts: Any) -> None:
        """The description goes last, so a step that was interrupted does not count."""
        number = f"{next(self._steps):06}"
        for name, array in arrays.items():
            with self._file.open(f"{number}.{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array)
        self._file.writestr(f"{number}.json", json.dumps(facts))


def recording(open_one: Callable[[Network], Backend], path: Path | str) -> Callable[..., Backend]:
    """An estimator's `backend` that records all of its fitting and answering in one file."""
    opened = count()
    return lambda network: Recorder(open_one(network), path, append=next(opened) > 0)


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
    except BadZipFile as error:
        raise InputError(f"{path} is damaged, or was cut short: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def read_recording(path: Path) -> Recording:
    try:
        with np.load(path) as file:
            if (version := json.loads(file[_MARK])["version"]) > VERSION:
                raise InputError(f"it has format {version}")
            return _read(file)
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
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
