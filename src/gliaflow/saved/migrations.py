"""Bringing the index of an older model file up to today's format, one version at a time."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def _from_version_1(index: Json) -> Json:
    """It named classes by their modules, and a checkpoint did not list its settings."""

    def renamed(value: Json) -> Json:
        for key in value.keys() & {"estimator", "class", "enum"}:
            name = value[key].rpartition(":")[2]
            value[key] = "Schedule" if name == "Course" else name
        return value

    for statistics in "survey_", "target_survey_":  # a stream now takes them from its buffer
        index["fitted"].pop(statistics, None)
    index = _each_object(index, renamed)
    if unfinished := index["fitted"].get("unfinished_"):
        fields = unfinished["fields"]
        del fields["stage"]
        fields["schedule"] = fields.pop("course")
        fields["settings"] = {"dict": list(map(list, index["parameters"].items()))}
    return index


def _each_object(value: Any, change: Callable[[Json], Json]) -> Any:
    if isinstance(value, dict):
        return change({key: _each_object(item, change) for key, item in value.items()})
    return [_each_object(item, change) for item in value] if isinstance(value, list) else value


_STEPS = {1: _from_version_1}
VERSION = max(_STEPS) + 1


def migrated(index: Json) -> Json:
    for version in range(index["gliaflow"], VERSION):
        index = _STEPS[version](index)
    return index
