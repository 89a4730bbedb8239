"""A spec as commented TOML."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ..examples import EXAMPLES
from .spec import TABLES, Spec

# What a key that has no default might look like.
_SAMPLES: dict[str, Any] = {
    "board": "icebreaker",
    "files": ["data.csv"],
    "example": "digits",
    "target": "label",
    "task": "classify",
    "test": ["test.csv"],
    "ignore": ["id"],
    "keep": ["time"],
    "hold_out": "end",
    "missing": [-9999],
    "spellings": "join",
    "join": "rows",
    "class_weight": "balanced",
    "sensors": [["a1", "a2"], ["b1", "b2"]],
    "separator": ";",
    "decimal": ",",
    "header": True,
    "skip": 1,
    "encoding": "cp1252",
    "start": "network.onnx",
    "n_components": 2,
    "epochs": 10,
    "learning_rate": 0.0625,
    "settings": {},
    "weight_fraction": 12,
}


def spec_text(spec: Spec, folder: Path, title: str, defaults: Mapping[str, Any]) -> str:
    """The text of a spec that will lie in `folder`. Keys that are not set appear as comments.

    `defaults` are the estimator's: they say which keys its rule has.
    """
    given = spec.with_paths(lambda path: _seen_from(folder, path)).model_dump(exclude_unset=True)
    lines = [f"# {title}"]
    for table, keys in TABLES.items():
        lines += ["", f"[{table}]"] if table else [""]
        values = given.get(table, {}) if table else given
        for key, field in keys.model_fields.items():
            if key in TABLES or (table == "model" and key not in {"rule", "start", *defaults}):
                continue
            if values.get(key) is not None:
                line = _line(key, values[key])
            else:
                default = defaults.get(key, field.default) if table == "model" else field.default
                line = "# " + _line(key, _SAMPLES[key] if default in (None, []) else default)
            lines.append(f"{line:<30}  # {field.description}")
    return "\n".join(lines) + "\n"


def _line(key: str, value: Any) -> str:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    return f"{key} = {tomlkit.item(value).as_string()}"


def _seen_from(folder: Path, path: str) -> str:
    """Relative, so that a project can move as a whole; but the bundled files stay behind."""
    whole = Path(path).resolve()
    if whole.is_relative_to(EXAMPLES.resolve()):
        return str(whole)
    return os.path.relpath(whole, folder.resolve())
