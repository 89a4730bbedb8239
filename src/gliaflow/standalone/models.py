"""Each estimator's scaling, windows and targets, done on the chip."""

import re
from typing import Any

import numpy as np

from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.classifier import GliaClassifier
from ..estimators.custom import CustomRule
from ..estimators.denoiser import PairedDenoiser
from ..estimators.regressor import GliaRegressor
from ..golden_model.formats import LOWEST, ONE
from ..golden_model.program import Vector
from .counts import Counts
from .denoising import corrected_mean, helpful_correction, without_offset
from .image import Channel, Image, ImageBuilder, signals

NO_TARGET = LOWEST  # as a regressor's first target: answer, and do not learn


def image_of(model: GliaEstimator, step: float | None = None) -> Image:
    """The image of a fitted estimator. `step` is the value of one count of every reading."""
    kind = type(model)
    if kind not in _MAKERS:
        raise InputError(
            f"a {kind.__name__} cannot run stand-alone: "
            f"{model.host_work or 'its scaling is not known'}. "
            f"These can: {', '.join(other.__name__ for other in _MAKERS)}"
        )
    if not model.is_fitted:
        raise InputError(f"the {kind.__name__} has not been fitted")
    chip = ImageBuilder(model.program_, model.integer_state(), model.stream_rate_)
    return _MAKERS[kind](model, chip, step)


def _denoiser(model: PairedDenoiser, chip: ImageBuilder, step: float | None) -> Image:
    scaler, length = model.scaler_, model.program_.entry("learn").inputs[0]
    counts = Counts.of(["a", "b"], scaler.centre, scaler.gain, scaler.whole, step)
    readings, delay = chip.take(counts.channels), length - 1 - length // 2
    scaled = chip.affine(readings, counts.centre, counts.gain, 0)
    sensors = without_offset(chip, scaled) if model.has_trusts else (scaled[0], scaled[1])
    windows = [chip.window(sensor, np.zeros(length)) for sensor in sensors]
    results = {op.name: op.out for op in model.program_.entry("learn").ops}

    def answer(clean: Vector) -> Vector:
        if not model.has_trusts:
            return chip.affine(clean, 0, 1 / counts.gain[0], counts.centre[0])
        correction = helpful_correction(chip, results["gap"], results["trust forward"])
        return corrected_mean(chip, readings, counts, delay, correction)

    chip.run("learn", windows, answer)
    return chip.build([Channel("clean", counts.channels[0].step)], delay)


def _classifier(model: GliaClassifier, chip: ImageBuilder, step: float | None) -> Image:
    if model.logit_unit_:
        raise InputError(
            "an imported network with a softmax or linear ending cannot learn as it is: "
            "train it for an epoch first, which gives each class a sigmoid"
        )
    x, (right, other) = _features(model, chip, step), model.class_targets()
    one_hot, taught = chip.one_hot(chip.take([Channel("class number", 1)]), len(model.classes_))
    target = chip.multiply_add(one_hot, (right - other) / ONE, other / ONE, out=one_hot)
    chip.run("learn", [x, target], taught=taught)
    return chip.build(signals([f"class {n}: {label}" for n, label in enumerate(model.classes_)]))


def _regressor(model: GliaRegressor, chip: ImageBuilder, step: float | None) -> Image:
    x = _features(model, chip, step)
    if not model.unit_.all():
        raise InputError("a target never varied, so the chip has no scale for it")
    counts = Counts.of(_numbered("target", len(model.unit_)), model.offset_, 1 / model.unit_)
    given = chip.take(counts.channels)
    target = chip.affine(given, counts.centre, counts.gain, 0)
    taught = chip.above(given[0], NO_TARGET + 1)
    chip.run(
        "learn", [x, target], lambda y: chip.affine(y, 0, 1 / counts.gain, counts.centre), taught
    )
    return chip.build(counts.channels)


def _custom(model: CustomRule, chip: ImageBuilder, step: float | None) -> Image:
    inputs, learn = [_features(model, chip, step)], model.program_.entry("learn")
    taught = None
    if len(learn.inputs) > 1 and model.classes_ is not None:
        target, taught = chip.one_hot(chip.take([Channel("class number", 1)]), learn.inputs[1])
        inputs.append(target)
    elif len(learn.inputs) > 1:
        inputs.append(chip.take(signals(_numbered("y", learn.inputs[1]))))
    speaker = learn if learn.sent else model.program_.entry("answer")
    if speaker is not learn:
        chip.run("answer", inputs[:1])
    chip.run("learn", inputs, taught=taught)
    sent = [op for op in speaker.ops if op.send]
    return chip.build(signals([name for op in sent for name in _numbered(op.name, op.out.size)]))


def _features(
    model: GliaClassifier | GliaRegressor | CustomRule, chip: ImageBuilder, step: float | None
) -> Vector:
    """Take one row of readings, and give the network's scaled input."""
    scaler, encoder = model.scaler_, model.encoder_
    inputs = _numbered("x", len(scaler.gain)) if model.input_names is None else model.input_names
    names, rows = _one_row(list(encoder.inputs if encoder else inputs))
    counts = Counts.of(names, scaler.centre, scaler.gain, scaler.whole, step)
    readings = chip.take(counts.channels)
    if rows > 1:
        readings = chip.window(readings, np.rint(counts.centre))
    return chip.affine(readings, counts.centre, counts.gain, 0)


def _one_row(inputs: list[str]) -> tuple[list[str], int]:
    """The columns, and the number of rows, if `data.columns.windows` named these inputs."""
    if oldest := re.search(r"\[-(\d+)\]", inputs[0]):
        rows = int(oldest[1]) + 1
        newest = inputs[-max(len(inputs) // rows, 1) :]
        parts = [name.rpartition("[0]") for name in newest]
        if inputs == [f"{a}[{lag}]{b}" for lag in range(1 - rows, 1) for a, _, b in parts]:
            return [a + b for a, _, b in parts], rows
    return inputs, 1


def _numbered(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name} {n}" for n in range(count)]


_MAKERS: dict[type, Any] = {
    PairedDenoiser: _denoiser,
    GliaClassifier: _classifier,
    GliaRegressor: _regressor,
    CustomRule: _custom,
}
