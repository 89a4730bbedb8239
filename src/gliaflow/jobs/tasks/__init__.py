"""Which task a rule or a fitted model belongs to."""

from pkgutil import resolve_name
from typing import Any

from ...estimators.base import GliaEstimator
from ...rules import CUSTOM, RULES, RuleEntry, all_entries, class_path
from .base import Task


def task_for(rule: str) -> Task[Any]:
    return _task(RULES.get(rule, CUSTOM))


def task_of(model: GliaEstimator) -> Task[Any]:
    return _task(next(e for e in all_entries() if class_path(type(model)) in e.estimators))


def rule_of(model: GliaEstimator) -> str:
    """The rule that a spec would name for this model."""
    names = (name for name, entry in RULES.items() if entry == task_of(model).entry)
    return str(model.get_params().get("rule") or next(names))


def _task(entry: RuleEntry) -> Task[Any]:
    return resolve_name(entry.task)(entry)
