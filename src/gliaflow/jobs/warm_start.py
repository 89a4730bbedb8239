"""Reading a spec's data, and fitting it to the model that learning starts from, if there is one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gliaflow

from ..errors import InputError
from ..estimators.resumable import ResumableEstimator
from .sources import is_onnx, open_model
from .spec import Spec
from .tasks import rule_of, task_for, task_of
from .tasks.base import Data, Task


def prepare(spec: Spec) -> tuple[Spec, Task[Any], Data, ResumableEstimator | None]:
    """The spec with what the model adds to it, the task, the data, and the model."""
    path, task = spec.model.start, task_for(spec.model.rule)
    if path is None:
        return spec, task, task.data(spec), None
    if is_onnx(path):
        return spec, task, *_imported(path, spec, task)
    start = open_model(path)
    if "rule" in spec.model.model_fields_set and task.entry != task_of(start).entry:
        raise InputError(f"{path} learnt by rule {rule_of(start)!r}; leave rule out")
    spec, task = _matched(spec, start), task_of(start)
    return spec, task, task.suited(start, task.data(spec, start.recipe_)), start


def _imported(path: str, spec: Spec, task: Task[Any]) -> tuple[Data, ResumableEstimator]:
    if spec.model.rule not in ("mfe", "lms"):
        raise InputError(f"an ONNX network learns by rule 'mfe' or 'lms', not {spec.model.rule!r}")
    data = task.data(spec)
    formats = spec.model.model_dump(include={"weight_bits", "weight_fraction"}, exclude_none=True)
    start = gliaflow.from_onnx(path, *data.train, **formats, random_state=spec.seed)
    return replace(data, labels=start.class_labels is not None), start


def _matched(spec: Spec, start: ResumableEstimator) -> Spec:
    """A saved model brings its rule, its target and its window."""
    changes: dict[str, Any] = {}
    task, recipe = task_of(start), start.recipe_
    # A user's rule is known only by the program that it emitted.
    if task.has_float and "rule" not in spec.model.model_fields_set:
        changes["model.rule"] = rule_of(start)
    if "task" in task.data_keys and spec.data.files:
        changes["data.task"] = "regress" if start.class_labels is None else "classify"
        if recipe.columns:
            changes["data.target"] = spec.data.target or recipe.target
            changes["data.window"] = recipe.window
    return spec.changed(**changes)


def keep_shape(given: Mapping[str, Any], present: Mapping[str, Any], start: str | None) -> None:
    """Refuses a setting that a fitted network cannot take on."""
    for key in given.keys() - {"epochs", "learning_rate", "rule", "class_weight"}:
        ours, theirs = given[key], present[key]
        if ours != (tuple(theirs) if key == "hidden" else theirs):
            raise InputError(f"{key} is {ours!r}, but {start} has {theirs!r}; leave {key} out")
