"""What `gliaflow compare` compares: a job's learning or a model's answers, with what."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.layout import Layout
from ..errors import InputError
from ..jobs.job import Job
from ..jobs.saved_model import SavedModel
from .backend_options import BackendOptions
from .checker import Checker
from .progress import Advance


def check_log(
    model: str,
    inputs: Sequence[Path],
    capture: Path | None,
    changes: Mapping[str, Any],
    **reading: Any,
) -> dict[str, Any] | None:
    """The verdict on a captured log or a recording, if there is one to check.

    `reading` has the other arguments of `check_capture`.
    """
    from ..capture import check_capture
    from ..capture.recording import is_recording

    if capture is None and not is_recording(inputs[0]):
        return None
    if len(inputs) > 1:
        raise InputError("a log is checked against one file of inputs")
    saved = SavedModel.of(model, changes)  # which refuses the options that are no part of a layout
    layout = Layout(**{key.rpartition(".")[2]: changes[key] for key in changes.keys() - {"board"}})
    return check_capture(saved.model, inputs[0], capture, layout=layout, **reading)


def with_golden(
    job: Job | SavedModel, options: BackendOptions, samples: int | None, advance: Advance
) -> dict[str, Any]:
    with Checker(options, samples) as checker:
        job.exercise(checker.backend(), advance)
    name = options.name
    return {"backend": name, **checker.result(), "summary": f"{name}: {checker.summary()}"}


def with_brian2(job: Job | SavedModel, against: BackendOptions, out: Path) -> dict[str, Any]:
    from ..brian import compare_brian2

    X, y = job.test_data
    found = compare_brian2(job.fitted(), X, y, against.choice(), out / "brian2", label=against.name)
    lines = [found["summary"], *found["failures"], f"Figures and their numbers: {out / 'brian2'}"]
    return found | {"summary": "\n".join(lines)}
