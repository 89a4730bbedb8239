"""Saving an estimator, and loading it again."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..outputs import write_atomically
from ..saved.archive import Contents, pack_archive, read_archive
from .base import GliaEstimator, fitted_attributes, is_fitted_attribute


def save(estimator: GliaEstimator, path: str | Path, *, checkpoint: bool = False) -> None:
    """Write a fitted estimator, with all that it needs to answer and to go on learning.

    Only a `checkpoint` also holds the rows that a stream replays, so it goes on with the same bits.
    """
    write_atomically(path, as_bytes(estimator, checkpoint))


def as_bytes(estimator: GliaEstimator, checkpoint: bool = False) -> bytes:
    if not (isinstance(estimator, GliaEstimator) and estimator.is_fitted):
        raise InputError(f"only a fitted gliaflow estimator can be saved, not {estimator!r}")
    left_out = () if checkpoint else estimator.row_attributes
    fitted = {k: v for k, v in fitted_attributes(estimator).items() if k not in left_out}
    if not checkpoint:
        fitted["state_"] = estimator.finished_state()
    return pack_archive(Contents(type(estimator), stored_parameters(estimator), fitted))


def load(path: str | Path) -> Any:
    """The estimator that `save` wrote, of whichever class it was."""
    with read_archive(path) as contents:
        estimator: GliaEstimator = contents.estimator(**contents.parameters)
        if estimator.backend not in ("float", "golden"):
            raise ValueError("it names a backend")
        estimator.__dict__.update(
            {k: v for k, v in contents.fitted.items() if is_fitted_attribute(k)}
        )
        shapes = [matrix.shape for matrix in estimator.program_.matrices]
        if [w.shape for w in estimator.weights_] != shapes:
            raise ValueError("its weights do not have its program's shapes")
        return estimator


def stored_parameters(estimator: GliaEstimator) -> dict[str, Any]:
    parameters = estimator.get_params(deep=False)
    # Where a model ran is no part of it: a file must not make its reader open a port.
    parameters["backend"] = "float" if estimator.weights_[0].dtype.kind == "f" else "golden"
    parameters["board"] = getattr(parameters["board"], "name", parameters["board"])
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None  # what was drawn from it is kept in seed_
    # A user's own rule is kept as the program that it emitted.
    for name, value in parameters.items():
        if callable(value):
            parameters[name] = getattr(value, "__name__", type(value).__name__)
    return parameters
