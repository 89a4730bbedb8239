"""What each operator is taken to do to one sample, as a flat row.

Nothing here has to foresee every attribute: each reading is tried against ONNX's evaluator.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto
from scipy.special import expit, log_softmax, softmax

from ..errors import InputError
from ..golden_model.formats import Reals

WANTED = "gliaflow takes dense layers (Gemm, MatMul) with Sigmoid between them"


@dataclass(frozen=True)
class Node:
    kind: str
    settings: dict[str, Any]
    operands: list[Reals]  # its other inputs, which are constants
    is_first: bool  # the data is its first input
    shape: tuple[int, ...]  # of the data, with the batch
    rows: int

    @property
    def width(self) -> int:
        return int(np.prod(self.shape)) // self.rows

    def spread(self, constant: Any) -> Reals:
        """A constant's value for each element of a sample."""
        shape = np.broadcast_shapes(self.shape, np.shape(constant))
        if np.prod(shape) != np.prod(self.shape):
            raise InputError(f"its {self.kind} makes the data larger; {WANTED}")
        return np.broadcast_to(constant, shape).reshape(self.rows, -1)[0]


@dataclass(frozen=True)
class Affine:
    scale: Reals
    shift: Reals

    def __call__(self, rows: Reals) -> Reals:
        return rows * self.scale + self.shift


@dataclass(frozen=True)
class Linear:
    weights: Reals  # (neurons, inputs)
    bias: Reals

    def __call__(self, rows: Reals) -> Reals:
        return rows @ self.weights.T + self.bias


@dataclass(frozen=True)
class Activation:
    name: str

    def __call__(self, rows: Reals) -> Reals:
        if self.name == "Sigmoid":
            return expit(rows)
        return (softmax if self.name == "Softmax" else log_softmax)(rows, axis=1)


Step = Affine | Linear | Activation


def _linear(node: Node) -> Linear:
    weights, *bias = node.operands
    weights = np.atleast_2d(weights if node.settings.get("transB") else weights.T)
    if not node.is_first or node.settings.get("transA") or weights.shape[1:] != (node.width,):
        raise InputError(f"its {node.kind} does not take a whole sample of {node.width}")
    added = np.broadcast_to(bias[0] if bias else 0, (node.rows, len(weights)))[0]
    return Linear(node.settings.get("alpha", 1) * weights, node.settings.get("beta", 1) * added)


def _arithmetic(node: Node) -> Affine:
    constant = node.spread(node.operands[0])
    ones, zeros = np.ones(node.width), np.zeros(node.width)
    if "axis" in node.settings:  # which the evaluator ignores
        raise InputError(f"its {node.kind} broadcasts as before opset 7; export it again")
    if node.kind == "Div":
        if not node.is_first or not constant.all():
            raise InputError(f"its Div is not by a constant other than 0; {WANTED}")
        return Affine(1 / constant, zeros)
    if node.kind == "Sub":
        return Affine(ones, -constant) if node.is_first else Affine(-ones, constant)
    return Affine(constant, zeros) if node.kind == "Mul" else Affine(ones, constant)


def _batch_normalization(node: Node) -> Affine:
    by_channel = (-1, *[1] * (len(node.shape) - 2))
    scale, bias, mean, variance = (node.spread(x.reshape(by_channel)) for x in node.operands)
    scale = scale / np.sqrt(variance + node.settings.get("epsilon", 1e-5))
    return Affine(scale, bias - mean * scale)


def _activation(node: Node) -> Activation:
    if node.kind != "Sigmoid" and node.width == 1:
        raise InputError(f"its {node.kind} has one class, so its answer never changes")
    return Activation(node.kind)


def _cast(node: Node) -> None:
    if node.settings["to"] not in (TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16):
        raise InputError(f"its Cast is not to real numbers of 16 bits or more; {WANTED}")


# These keep the values and their order, and their other inputs need not be constants.
RESHAPES = "Identity", "Dropout", "Flatten", "Reshape", "Squeeze", "Unsqueeze"

OPERATORS: dict[str, Callable[[Node], Step | None]] = {  # None leaves the values as they are
    **dict.fromkeys(("Gemm", "MatMul"), _linear),
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    **dict.fromkeys(("Sigmoid", "Softmax", "LogSoftmax"), _activation),
    **dict.fromkeys(RESHAPES, lambda node: None),
    "BatchNormalization": _batch_normalization,
    "Cast": _cast,
}

_TRAINING = "is in training mode; export the network in evaluation mode, as after model.eval()"
_OTHER_AXIS = "runs across the batch, over groups or along another axis, not across all the classes"
# Why the evaluator may disagree with a reading.
DIFFERENCES = {
    **dict.fromkeys(("BatchNormalization", "Dropout"), _TRAINING),
    **dict.fromkeys(("Softmax", "LogSoftmax"), _OTHER_AXIS),
}
