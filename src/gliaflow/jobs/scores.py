"""Scores: beside what a constant answer gets, in words, and how far fixed point may fall behind."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import is_number
from ..data.names import category_key, match

UNBALANCED = 2  # the commonest class has over this many times the rows of the rarest
MOST_RECALLS = 12  # in a line of text

_FORMS = {
    "accuracy": "accuracy {:.1%}",
    "balanced_accuracy": "mean recall {:.1%}",
    "r2": "R² {:.3f}",
    "rms_error": "RMS error {:.4g}",
    "correlation": "correlation {:.3f}",
    "separation_db": "separation {:.1f} dB",
    "input_separation_db": "from {:.1f} dB",
    "dependence": "dependence between outputs {:.3f}",
    "input_dependence": "from {:.3f} between channels",
    "snr_db": "SNR {:.1f} dB",
    "input_snr_db": "from {:.1f} dB",
    "estimated_snr_db": "estimated SNR {:.1f} dB",
    "mean_snr_db": "from {:.1f} dB for the sensors' mean",
    "variance_kept": "{:.1%} of the inputs' variance kept",
    "H": "H {:.4g}",
}
# What a constant gets, for the scores in which that does not depend on the data.
_ZERO = ("r2", "correlation", "snr_db", "estimated_snr_db", "variance_kept")


@dataclass(frozen=True)
class Scores:
    values: dict[str, float] = field(default_factory=dict)  # the first is the headline
    rows: float = 1  # as many as the headline's precision is worth
    baseline: dict[str, float] = field(default_factory=dict)  # the best constant's, if not 0
    recall: dict[str, float] = field(default_factory=dict)  # of each class, if they are unbalanced

    def __bool__(self) -> bool:
        return bool(self.values)

    @property
    def name(self) -> str:
        return next(iter(self.values), "")

    @property
    def value(self) -> float:
        return self.values[self.name]

    @property
    def constant(self) -> dict[str, float]:
        """What the best constant answer scores on the same rows."""
        known = dict.fromkeys(_ZERO, 0.0) | self.baseline
        return {name: known[name] for name in self.values if name in known}

    @property
    def beats_constant(self) -> bool | None:
        """By two standard errors of chance, or half the way to a perfect score."""
        if (constant := self.constant.get(self.name)) is None:
            return None
        if is_cost(self.name):
            return self.value < constant
        chance = {
            "accuracy": 2 * math.sqrt(constant * (1 - constant) / self.rows),
            "balanced_accuracy": 2 * math.sqrt(constant * (1 - constant) / self.rows),
            "correlation": 2 / math.sqrt(self.rows),
            "r2": 4 / self.rows,
        }
        return self.value - constant > min(chance.get(self.name, 0), (1 - constant) / 2)

    def as_json(self) -> dict[str, Any]:
        beside = {"constant": self.constant, "beats_constant": self.beats_constant}
        return {**self.values, **beside, "recall": self.recall} if self else {}

    def worded(self, where: str = "") -> str:
        text = worded(self.values) + where
        if self.constant:
            text += f"; a constant answer has {worded(self.constant)}"
        if self.recall:
            worst = sorted(self.recall, key=self.recall.__getitem__)[:MOST_RECALLS]
            some = "" if len(worst) == len(self.recall) else f" of the worst {len(worst)}"
            each = ", ".join(f"{k} {share:.1%}" for k, share in self.recall.items() if k in worst)
            text += f"\nrecall{some}: {each}"
        if self.constant.get("accuracy") == 1 or self.constant.get("rms_error") == 0:
            text += "\nThese rows all have one target, so no model can beat a constant on them"
        elif self.beats_constant is False:
            text += "\nThe model does no better than a constant answer, beyond chance"
        return text


def worded(values: Mapping[str, float]) -> str:
    return ", ".join(_FORMS[name].format(value) for name, value in values.items()) or "no score"


def grade(answers: Any, targets: Any, labels: Any = None, weighted: bool = False) -> Scores:
    """Rows with no target do not count. With `weighted` classes, the mean recall leads."""
    known = ~pd.isna(np.asarray(targets))
    answers, targets = np.asarray(answers)[known], np.asarray(targets)[known]
    if not known.any() or (labels is None and not is_number(pd.Series(targets))):
        return Scores()
    if labels is not None:
        return _of_labels(_as_labels(answers, labels), _as_labels(targets, labels), weighted)
    error, spread = float(np.mean((answers - targets) ** 2)), float(np.var(targets))
    fit = {"r2": 1 - error / spread} if spread else {}
    return Scores(fit | {"rms_error": error**0.5}, len(targets), {"rms_error": spread**0.5})


def _as_labels(cells: Any, labels: Any) -> Any:
    """In the model's own spelling, where it has one."""
    codes, seen = pd.factorize(cells)
    found = zip(seen, match(seen, labels, category_key), strict=True)
    return np.array([str(labels[at] if at >= 0 else cell) for cell, at in found], object)[codes]


def _of_labels(answers: Any, targets: Any, weighted: bool) -> Scores:
    right = pd.Series(answers == targets)
    counts, recall = right.groupby(targets).size(), right.groupby(targets).mean()
    values = {"accuracy": float(right.mean())}
    constant = {"accuracy": float(counts.max() / len(right))}
    if counts.max() <= UNBALANCED * counts.min() and not weighted:
        return Scores(values, len(right), constant)
    mean = {"balanced_accuracy": float(recall.mean())}
    constant["balanced_accuracy"] = 1 / len(counts)
    rows = len(counts) ** 2 / float(np.sum(1 / counts)) if weighted else len(right)
    return Scores(mean | values if weighted else values | mean, rows, constant, recall.to_dict())


def is_cost(name: str) -> bool:
    """Whether lower is better."""
    return name in ("H", "rms_error", "dependence")


def loss(name: str, reference: float, value: float) -> float:
    return value - reference if is_cost(name) else reference - value


def allowed_loss(name: str, reference: float, rows: float) -> float:
    """Two runs part ways after a few roundings, so chance on few test rows is allowed for."""
    match name:
        case "accuracy" | "balanced_accuracy":
            return 0.02 + 2 * math.sqrt(max(reference * (1 - reference), 1 / rows) / rows)
        case "r2" | "correlation" | "dependence":
            return 0.02 + 2 * (1 - reference) / math.sqrt(rows)
        case "separation_db":  # above 30 dB, what is left is under a thousandth of the power
            return max(3.0, reference - 30)
        case "snr_db" | "estimated_snr_db":
            return 1.0
    return 0.01 + 0.1 * abs(reference)
