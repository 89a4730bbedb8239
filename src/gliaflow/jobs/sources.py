"""What the names on a command line stand for: an example, a spec, a model or data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gliaflow

from ..data.files import file_of
from ..errors import InputError
from ..examples import example_names
from ..saved.archive import is_archive
from ..wording import suggest
from .spec import Spec, check_path, load_spec, nest, parse_spec, spec_path

if TYPE_CHECKING:
    from ..estimators.resumable import ResumableEstimator

MODEL_SUFFIX = ".glia"


def is_onnx(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".onnx"


def is_model(name: str | Path) -> bool:
    """By its suffix or, as Python's `save` takes any name, by what it holds."""
    return is_onnx(name) or Path(name).suffix.lower() == MODEL_SUFFIX or is_archive(name)


def open_model(path: str | Path) -> "ResumableEstimator":
    model = gliaflow.from_onnx(path) if is_onnx(path) else gliaflow.load(path)
    if model.unfinished_ is not None:
        raise InputError(f"{path} is a checkpoint: repeat the `train` that made it, to finish it")
    return model


def find_spec(names: Sequence[str | Path], changes: Mapping[str, Any]) -> tuple[Spec, Path | None]:
    """The spec that the names and then the `changes` add up to, and its file if it has one.

    They hold at most one spec and one model to start from; the rest is data.
    """
    for name in names:
        check_path(str(name))
    specs = [path for name in names if (path := spec_path(name))]
    models = [str(name) for name in names if is_model(name)]
    files = [str(name) for name in names if not spec_path(name) and not is_model(name)]
    if len(specs) > 1 or len(models) > 1:
        raise InputError("give at most one spec and one model")
    for name in files:
        if not file_of(name)[0].exists():
            bare = Path(name).name == Path(name).stem
            hint = f", and no such example; {suggest(name, example_names())}" if bare else ""
            raise InputError(f"there is no file {name}{hint}")
    given = dict(changes)
    if models:
        given["model.start"] = models[0]
    if files:
        given |= {"data.files": files, "data.example": None}
    if specs:
        return load_spec(specs[0]).changed(**given), specs[0]
    if not files:
        raise InputError(f"give the data to learn from, after {models[0]}")
    return parse_spec(nest(given, {})), None
