"""From an ONNX file to a dense sigmoid network in floating point."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from scipy.special import expit

from ..errors import InputError
from ..golden_model.formats import Reals
from .operators import WANTED, Activation, Affine, Linear
from .reference import Reference
from .steps import PRODUCER, steps_of

_DAMAGE = DecodeError, onnx.checker.ValidationError, ValueError, LookupError, TypeError, MemoryError


@dataclass
class Dense:
    """The layers see value · scale + shift. Each is (neurons, inputs + 1), with the bias last."""

    reference: Reference
    scale: Reals
    shift: Reals
    layers: list[Reals] = field(default_factory=list)
    ending: str | None = None  # what follows the last layer: "Sigmoid", "Softmax" or nothing
    ours: dict[str, str] = field(default_factory=dict)  # the notes in a file that we wrote

    def dendrites(self, X: NDArray[Any]) -> Reals:
        """Of the last layer."""
        d = X * self.scale + self.shift
        for index, layer in enumerate(self.layers):
            d = (expit(d) if index else d) @ layer[:, :-1].T + layer[:, -1]
        return d


def read_onnx(path: str | Path) -> Dense:
    try:
        with np.errstate(all="ignore"):  # weights that are not finite are refused by name
            return _fold(Reference(onnx.load(path, format="protobuf")))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{path} is damaged, or not a whole ONNX model: {cause}") from error


def _fold(reference: Reference) -> Dense:
    """Every linear step goes into a layer, or into the scaling before the first."""
    width = math.prod(reference.shape)
    pending = Affine(np.ones(width), np.zeros(width))  # since the input, or the last Sigmoid
    network, is_dendrite = Dense(reference, pending.scale, pending.shift), False
    layers = network.layers
    for kind, step in steps_of(reference):
        if network.ending or (isinstance(step, Activation) and not is_dendrite):
            raise InputError(f"its {kind} does not follow a dense layer; {WANTED}")
        match step:
            case Activation("Sigmoid"):
                width, is_dendrite = len(layers[-1]), False
                pending = Affine(np.ones(width), np.zeros(width))
            case Activation():
                network.ending = "Softmax"
            case Affine(scale, shift) if is_dendrite:
                layers[-1] *= scale[:, None]
                layers[-1][:, -1] += shift
            case Affine(scale):
                pending = Affine(pending.scale * scale, step(pending.shift))
            case Linear(weights, bias) if is_dendrite:
                layers[-1] = weights @ layers[-1]
                layers[-1][:, -1] += bias
            case Linear(weights) if layers:
                layers.append(np.column_stack([weights * pending.scale, step(pending.shift)]))
            case Linear(weights, bias):
                network.scale, network.shift = pending.scale, pending.shift
                layers.append(np.column_stack([weights, bias]))
        is_dendrite |= isinstance(step, Linear)

    if not layers or reference.path[-1].output[0] != reference.output:
        raise InputError(f"it has no dense layer that leads to its output; {WANTED}")
    if not is_dendrite:
        if np.any(pending.scale != 1) or pending.shift.any():
            raise InputError(f"it scales its last Sigmoid's output; {WANTED}")
        network.ending = "Sigmoid"
    if not all(np.isfinite(each).all() for each in (network.scale, network.shift, *layers)):
        raise InputError("its weights give NaN or infinity")
    if reference.model.producer_name == PRODUCER:
        network.ours = {note.key: note.value for note in reference.model.metadata_props}
    return network
