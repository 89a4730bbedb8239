"""A fitted model as a Brian2 network, and the evidence that it and the core agree."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import brian2
import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..backends import BackendChoice, open_backend
from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.custom import CustomRule
from ..estimators.supervised import SupervisedEstimator
from ..golden_model.formats import SIGNAL
from ..golden_model.rules.spiking import Spiking
from ..outputs import check_folder
from ..sim.brian.ideal import ideal_network
from ..sim.brian.wiring import on_numpy
from .checks import (
    FULL,
    SHORT,
    TAU,
    Report,
    compare_network,
    compare_own_rule,
    rate_form,
)


def to_brian2(
    estimator: GliaEstimator,
    X: Any = None,
    *,
    tau: float | None = None,
    learning_rate: float | None = None,
) -> brian2.Network:
    """The model as spiking neurons, with one copy of it for each row of X.

    Without X there is one copy, whose inputs are silent until `network["input"].x` is set.
    `tau` is in ticks of 1 ms. With a `learning_rate` for one tick, the network has glia, and
    learns the `target` of the last of them.
    """
    check_is_fitted(estimator)
    if not isinstance(estimator, SupervisedEstimator):
        raise InputError(_no_spiking_form(estimator))
    network = rate_form(estimator)
    if tau is None:
        tau = estimator.network_.tau if isinstance(estimator.network_, Spiking) else TAU
    if not 1 <= tau < np.inf:
        raise InputError(f"tau is {tau}; it must be at least 1 tick")
    x = np.zeros((1, network.widths[0])) if X is None else SIGNAL.real(estimator.inputs(X))
    weights = [network.weight_format.real(w) for w in estimator.integer_state().weights]
    targets = None if learning_rate is None else np.zeros((len(x), network.widths[-1]))
    built = ideal_network(network, weights, x, tau, targets, graded=True)
    for number, share in enumerate(network.shares or [1] * len(weights), 1):
        built[f"layer_{number}"].eta = share * (learning_rate or 0) * brian2.mV
    return built


def why_not_brian2(estimator: GliaEstimator) -> str | None:
    """Why `compare_brian2` has nothing to compare for this fitted model, if that is so."""
    check_is_fitted(estimator)
    if isinstance(estimator, SupervisedEstimator):
        return None
    if not isinstance(estimator, CustomRule):
        return _no_spiking_form(estimator)
    if (rule := estimator.source_rule()) is None:
        return "a saved model holds no Brian2 equations; compare the spec that names the rule"
    if not hasattr(rule, "brian2"):
        return "the rule brings no Brian2 equations: its function has no attribute `brian2`"
    return None


def compare_brian2(
    estimator: GliaEstimator,
    X: Any,
    y: Any = None,
    against: BackendChoice = "rtl",
    out: str | Path | None = None,
    short: bool = False,
    *,
    label: str | None = None,
    progress: Callable[[str], object] | None = None,
) -> dict[str, Any]:
    """Run the model in Brian2 and on a backend, which the figures call `label`.

    Only a user's own rule needs y. With `out`, figures and their numbers go to that folder.
    """
    if reason := why_not_brian2(estimator):
        raise InputError(reason)
    if against == "float":
        raise InputError("Brian2 is compared bit for bit, so not with 'float'; use 'golden'")
    if out is not None:
        check_folder(out := Path(out))
    with open_backend(against, estimator.network_, estimator.board) as backend, on_numpy():
        name = label or (against if isinstance(against, str) else type(backend).__name__)
        report = Report(name, out, progress or (lambda _: None))
        effort = SHORT if short else FULL
        if isinstance(estimator, CustomRule):
            compare_own_rule(report, backend, estimator, estimator.inputs(X, y), effort)
        elif isinstance(estimator, SupervisedEstimator):
            compare_network(report, backend, estimator, X, effort)
    return report.result()


def _no_spiking_form(estimator: GliaEstimator) -> str:
    return (
        f"{type(estimator).__name__} has no form in Brian2; the rules mfe, lms and spiking have one"
    )
