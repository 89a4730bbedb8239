"""Fitting a network that was trained elsewhere into the core's number formats."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.validation import check_array

from ..data.encoding import Encoder
from ..errors import InputError
from ..estimators.classifier import GliaClassifier
from ..estimators.column_stats import ColumnStats
from ..estimators.regressor import GliaRegressor
from ..estimators.scaling import Scaler, power, power_of_two
from ..estimators.schedule import in_batches
from ..estimators.tables import flattened
from ..golden_model.formats import HIGHEST, ONE, Format, Reals
from .graph import Dense, read_onnx

ROOM = 4  # inputs and outputs are brought within ±4, which leaves as much again to spare
MOST_BETA = 4


def from_onnx(
    path: str | Path, X: Any = None, y: Any = None, **parameters: Any
) -> GliaClassifier | GliaRegressor:
    """A fitted estimator that answers as the file's network does, and can go on learning.

    X is some data as the network takes it: it sets the scaling, and with y it measures what
    quantising cost, in `import_report_`. `parameters` are the estimator's, such as `weight_bits`.
    """
    dense = read_onnx(path)
    if fixed := parameters.keys() & {"hidden", "beta", "output"}:
        raise InputError(f"{fixed.pop()} comes from {path}, and cannot be set")
    encoder = Encoder.fit(X) if isinstance(X, pd.DataFrame) else None
    matrix = None if X is None else _matrix(X if encoder is None else encoder.matrix(X), dense)
    y = None if y is None else _targets(y, matrix, dense)
    classifies = _classifies(dense, y)
    if classifies:
        dense.layers[-1] = _one_output_a_class(dense)
    model = (GliaClassifier if classifies else GliaRegressor)(warm_start=True).set_params(
        **parameters
    )
    model._check_settings()
    form = Format.of(model.weight_bits, model.weight_fraction)
    dendrites = (
        None
        if matrix is None
        else np.vstack([dense.dendrites(matrix[rows]) for rows in in_batches(len(matrix))])
    )

    scaler, first = _scaled_inputs(dense, matrix, form)
    layers = [first, *dense.layers[1:]]
    linear = dense.ending != "Sigmoid"
    offset, unit = np.zeros(len(layers[-1])), np.ones(len(layers[-1]))
    as_it_was = classifies and bool(dense.ours) and dense.ending is None  # outputs, not logits
    if linear and not as_it_was:
        offset, unit = _output_units(layers, dendrites, form, shared=classifies)
        layers[-1] = (
            np.column_stack([layers[-1][:, :-1], layers[-1][:, -1] - offset]) / unit[:, None]
        )
    sigmoid_layers = len(layers) - linear
    beta = _beta(layers[:sigmoid_layers], form, path)
    layers[:sigmoid_layers] = [layer / beta for layer in layers[:sigmoid_layers]]

    hidden = tuple(len(layer) for layer in layers[:-1])
    model.set_params(hidden=hidden, beta=beta, output="linear" if linear else "sigmoid")
    model.adopt(scaler, [form.quantise(layer) for layer in layers])
    model.encoder_, model.sample_shape_ = encoder, dense.reference.shape
    if encoder is not None:
        model.n_features_in_ = encoder.width
    if isinstance(model, GliaClassifier):
        model.classes_ = _classes(dense, y)
        if linear and not as_it_was:  # its outputs become sigmoids when it starts to learn
            model.logit_unit_, model.output = float(unit[0]), "sigmoid"
    else:
        model.offset_, model.unit_ = offset, unit
    errors = [
        np.abs(form.real(w) - layer).max() for w, layer in zip(model.weights_, layers, strict=True)
    ]
    model.import_report_ = {"weight_error": float(max(errors)), "beta": beta}
    # Without data the inputs' range is a guess, so whatever passes it is refused, not clipped.
    model.range_is_guessed_ = matrix is None and not dense.ours
    if matrix is not None:
        expected = dense.reference.outputs(matrix)
        if not np.isfinite(expected).all():
            raise InputError(f"{path} itself answers NaN or infinity to X, which overflows it")
        if classifies and expected.shape[1] == 1:  # for the second of two classes
            expected = np.hstack([np.full_like(expected, 0 if linear else 0.5), expected])
        model.import_report_ |= _cost(model, matrix if encoder is None else X, y, expected)
    return model


def _matrix(X: Any, dense: Dense) -> NDArray[Any]:
    try:
        X = flattened(X, dense.reference.shape)
        X = check_array(X, dtype=[np.float64, np.float32, np.uint8, np.int16])
    except ValueError as error:
        raise InputError(f"X cannot be used: {str(error).splitlines()[0]}") from error
    if X.shape[1] != len(dense.scale):
        raise InputError(f"the network takes {len(dense.scale)} inputs; the data has {X.shape[1]}")
    return X


def _targets(y: Any, X: NDArray[Any] | None, dense: Dense) -> NDArray[Any]:
    """Labels or one number as a vector, and several as a matrix. One-hot rows are labels."""
    y, outputs = np.asarray(y), len(dense.layers[-1])
    if y.ndim not in (1, 2) or (X is not None and len(y) != len(X)):
        raise InputError(f"y has the shape {y.shape}; it needs one row for each of X")
    if y.size == len(y):
        return y.ravel()
    is_one_hot = np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()
    if is_one_hot and y.shape[1] == max(outputs, 2) and _classifies(dense, y.argmax(axis=1)):
        return y.argmax(axis=1)
    if y.shape[1] != outputs or dense.ending == "Softmax" or "classes" in dense.ours:
        raise InputError(
            f"y has {y.shape[1]} columns, which are not one-hot labels or targets for this "
            f"network's {outputs} outputs"
        )
    return y


def _classifies(dense: Dense, y: NDArray[Any] | None) -> bool:
    if dense.ours or dense.ending == "Softmax":
        return "classes" in dense.ours or not dense.ours
    several = len(dense.layers[-1]) > 1
    if y is None:  # several sigmoids may all be high at once, so only labels make them classes
        return several != (dense.ending == "Sigmoid")
    return y.ndim == 1 and (several or len(pd.unique(y)) == 2)


def _one_output_a_class(dense: Dense) -> Reals:
    last = dense.layers[-1]
    if len(last) == 1:  # the odds of the second of two classes
        return np.vstack([-last, last]) / (1 if dense.ending == "Sigmoid" else 2)
    return last if dense.ending == "Sigmoid" or dense.ours else last - last.mean(axis=0)


def _classes(dense: Dense, y: Any) -> NDArray[Any]:
    if "classes" in dense.ours:
        return np.array(json.loads(dense.ours["classes"]))
    numbers = np.arange(len(dense.layers[-1]))
    labels = numbers if y is None else np.unique(y)
    if len(labels) == len(numbers):
        return labels
    if set(labels) <= set(numbers):
        return numbers
    raise InputError(f"the network has {len(numbers)} classes, but the data has {len(labels)}")


def _scaled_inputs(dense: Dense, X: NDArray[Any] | None, form: Format) -> tuple[Scaler, Reals]:
    """The graph's own scaling, changed by powers of two where inputs or weights would not fit."""
    weights, bias = dense.layers[0][:, :-1], dense.layers[0][:, -1]
    limit, live = form.real(form.highest), dense.scale != 0
    centre = np.divide(-dense.shift, dense.scale, out=np.zeros(len(live)), where=live)
    needed = power_of_two(np.maximum(np.abs(weights).max(axis=0) / limit, 2.0**-64))
    if X is None or dense.ours:
        extra = np.maximum(1, needed / MOST_BETA)
        if np.abs(bias).max() > MOST_BETA * limit:  # it makes up for inputs that are far from 0
            centre -= np.linalg.lstsq(weights * dense.scale, bias)[0]
        stats = None
    else:
        stats = ColumnStats.of(X)
        low, high = stats.low, stats.high
        far = np.minimum(np.abs(low - centre), np.abs(high - centre)) > high - low
        centre = np.where(far & ((low > centre) | (high < centre)), stats.mean, centre)
        peak = np.maximum(high - centre, centre - low) * np.abs(dense.scale)
        common = 1 / power_of_two(peak.max()) if peak.max() > ROOM else 1.0
        most = ROOM / power_of_two(np.where(peak > 0, peak, peak.max() or 1))
        extra = np.clip(needed, common, np.maximum(common, most))
    gain = dense.scale * extra
    layer = np.column_stack(
        [weights / extra, bias + weights @ (centre * dense.scale + dense.shift)]
    )
    if stats is None:
        return Scaler(centre, gain, len(gain)), layer
    return Scaler(centre, gain, power(stats, centre, gain), stats.whole), layer


def _output_units(
    layers: list[Reals], dendrites: Reals | None, form: Format, shared: bool
) -> tuple[Reals, Reals]:
    """The offset and unit that keep linear outputs from clipping. Logits share their unit."""
    weights, bias = layers[-1][:, :-1], layers[-1][:, -1]
    if len(layers) > 1:  # every input lies between 0 and 1
        middle, reach = bias + weights.sum(axis=1) / 2, np.abs(weights).sum(axis=1) / 2
    else:
        middle, reach = bias, np.abs(weights).sum(axis=1) * HIGHEST / ONE
    if dendrites is not None and not shared:
        middle = dendrites.mean(axis=0)
    offset = np.zeros(len(bias)) if shared else middle
    unit = (reach + np.abs(middle - offset)) / (HIGHEST / ONE)
    if dendrites is not None and len(dendrites) >= 32:
        unit = np.abs(dendrites - offset).max(axis=0) / ROOM
    largest = np.maximum(np.abs(weights).max(axis=1), np.abs(bias - offset))
    unit = power_of_two(np.maximum(unit, largest / form.real(form.highest)) + 1e-300)
    return offset, np.full_like(unit, unit.max()) if shared else unit


def _beta(layers: list[Reals], form: Format, path: str | Path) -> float:
    """σ(β · W/β · x) is the same neuron with smaller weights."""
    limit = -float(form.real(form.lowest))
    largest = max((float(np.abs(layer).max()) for layer in layers), default=0)
    if largest > MOST_BETA * limit:
        raise InputError(
            f"{path} has a weight or bias of {largest:.3g}, and {form.bits}-bit weights reach "
            f"±{MOST_BETA * limit:g}: scale its inputs, or train it with weight decay"
        )
    return float(power_of_two(max(1, largest / limit)))


def _cost(
    model: GliaClassifier | GliaRegressor, X: Any, y: Any, expected: Reals
) -> dict[str, float]:
    got = model.predict(X)
    if isinstance(model, GliaClassifier):
        name, score, wanted = "accuracy", accuracy_score, model.classes_[expected.argmax(axis=1)]
        cost = {"agreement": float(np.mean(got == wanted))}
    else:
        name, score, wanted = "r2", r2_score, expected.reshape(got.shape)
        cost = {"output_error": float(np.abs(got - wanted).max())}
    if y is not None:
        cost |= {f"float_{name}": float(score(y, wanted)), name: float(score(y, got))}
    return {"rows": len(got)} | cost
