"""From an ONNX file to a dense sigmoid network in floating point."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from scipy.special import expit

from ..errors import InputError
from ..golden_model.formats import Reals

PRODUCER = "gliaflow"

_DENSE = {"Gemm", "MatMul"}
_AFFINE = {"Add", "Sub", "Mul", "Div", "BatchNormalization"}
_RESHAPES = {"Flatten", "Reshape", "Squeeze", "Unsqueeze"}
_HARMLESS = {"Identity", "Dropout", "Cast"}
_ENDINGS = {"Softmax", "LogSoftmax"}
_OUR_OWN = {"Clip", "LpNormalization"}  # saturation, and outputs as probabilities
_KNOWN = _DENSE | _AFFINE | _RESHAPES | _HARMLESS | _ENDINGS | {"Sigmoid"}
_WANTED = "gliaflow takes dense layers (Gemm, MatMul) with Sigmoid between them"


@dataclass
class Dense:
    """The layers see value · scale + shift. Each is (neurons, inputs + 1), with the bias last."""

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
        model = onnx.load(path, format="protobuf")
        return _Walk(model).dense()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except (DecodeError, onnx.checker.ValidationError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged, or not a whole ONNX model: {error}") from error


class _Walk:
    """Follows the data from the input, and folds every linear step into a layer."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model, self.graph = model, model.graph
        self.constants = {t.name: numpy_helper.to_array(t) for t in self.graph.initializer}
        inputs = [each for each in self.graph.input if each.name not in self.constants]
        if len(inputs) != 1 or len(self.graph.output) != 1:
            raise InputError("it must be an ONNX model with one input and one output")
        self.value = inputs[0].name
        sizes = [dim.dim_value for dim in inputs[0].type.tensor_type.shape.dim]
        self.shape = tuple(sizes[1:] or sizes)  # of one sample
        if not self.shape or not 0 < math.prod(self.shape) < 1 << 24:
            raise InputError("its input must have a fixed shape, but for the batch")
        self.network = Dense(np.ones(self.width), np.zeros(self.width))
        self.scale, self.shift = self.network.scale, self.network.shift  # not yet in a layer
        self.is_dendrite = False

    @property
    def width(self) -> int:
        return math.prod(self.shape)

    def dense(self) -> Dense:
        network, ours = self.network, self.model.producer_name == PRODUCER
        nodes = self._on_the_path()
        known = _KNOWN | _OUR_OWN if ours else _KNOWN
        foreign = {
            n.op_type for n in nodes if n.op_type not in known or n.domain not in ("", "ai.onnx")
        }
        if foreign:
            raise InputError(
                f"the operator {', '.join(sorted(foreign))} is not supported; {_WANTED}"
            )
        for node in nodes:
            if list(node.input).count(self.value) != 1:
                raise InputError(f"its {node.op_type} is on a branch; {_WANTED}")
            if node.op_type not in _OUR_OWN:
                self._step(node)
            self.value = node.output[0]
        if not network.layers or self.value != self.graph.output[0].name:
            raise InputError(f"it has no dense layer that leads to its output; {_WANTED}")
        if not self.is_dendrite:
            if np.any(self.scale != 1) or self.shift.any():
                raise InputError(f"it scales its last Sigmoid's output; {_WANTED}")
            network.ending = "Sigmoid"
        if not all(np.isfinite(a).all() for a in (network.scale, network.shift, *network.layers)):
            raise InputError("its weights hold NaN or infinity")
        if ours:
            network.ours = {note.key: note.value for note in self.model.metadata_props}
        return network

    def _on_the_path(self) -> list[onnx.NodeProto]:
        """The nodes that the data's values reach. The others make constants, or shapes."""
        reached, nodes = {self.value}, []
        for node in self.graph.node:
            if reached.intersection(node.input) and node.op_type != "Shape":
                reached.update(node.output)
                nodes.append(node)
            elif node.op_type == "Constant":
                [value] = _attributes(node).values()
                is_tensor = isinstance(value, onnx.TensorProto)
                self.constants[node.output[0]] = (
                    numpy_helper.to_array(value) if is_tensor else np.array(value)
                )
            elif (
                node.op_type in ("Identity", "Cast", "Transpose")
                and node.input[0] in self.constants
            ):
                constant = self.constants[node.input[0]]
                if node.op_type == "Transpose":
                    constant = constant.transpose(_attributes(node).get("perm"))
                self.constants[node.output[0]] = constant
        return nodes

    def _step(self, node: onnx.NodeProto) -> None:
        kind, settings = node.op_type, _attributes(node)
        if kind == "Cast" and helper.tensor_dtype_to_np_dtype(settings["to"]).kind != "f":
            raise InputError(f"its Cast is not to real numbers; {_WANTED}")
        if kind in _HARMLESS:
            return
        if kind in _RESHAPES:
            self.shape = (self.width,)  # any other would not suit the next layer's size
            return
        if self.network.ending or (kind in _ENDINGS | {"Sigmoid"} and not self.is_dendrite):
            raise InputError(f"its {kind} does not follow a dense layer; {_WANTED}")
        if kind == "Sigmoid":
            self.scale, self.shift = np.ones(self.width), np.zeros(self.width)
            self.is_dendrite = False
        elif kind in _ENDINGS:
            if (
                settings.get("axis", -1) == 0
                and len(self.graph.input[0].type.tensor_type.shape.dim) > 1
            ):
                raise InputError(f"its {kind} runs across the batch, not across the classes")
            self.network.ending = "Softmax"
        elif kind in _DENSE:
            self._layer(node, settings)
        else:
            self._affine(*self._scale_and_shift(node, settings))

    def _operands(self, node: onnx.NodeProto) -> list[Reals]:
        names = [name for name in node.input if name and name != self.value]
        if lost := [name for name in names if name not in self.constants]:
            makers = [other.op_type for other in self.graph.node if lost[0] in other.output]
            raise InputError(
                f"its {node.op_type} takes the result of {makers[0]}, not a constant; {_WANTED}"
            )
        return [self.constants[name].astype(np.float64) for name in names]

    def _scale_and_shift(self, node: onnx.NodeProto, settings: dict[str, Any]) -> tuple[Any, Any]:
        first, (operand, *others) = node.input[0] == self.value, self._operands(node)
        if node.op_type == "BatchNormalization":
            bias, mean, variance = others
            scale = operand / np.sqrt(variance + settings.get("epsilon", 1e-5))
            by_channel = (-1, *[1] * (len(self.shape) - 1))
            return scale.reshape(by_channel), (bias - mean * scale).reshape(by_channel)
        if node.op_type == "Div":
            if not first or not operand.all():
                raise InputError(f"its Div is not by a constant other than 0; {_WANTED}")
            return 1 / operand, 0
        if node.op_type == "Sub":
            return (1, -operand) if first else (-1, operand)
        return (operand, 0) if node.op_type == "Mul" else (1, operand)

    def _affine(self, scale: Any, shift: Any) -> None:
        scale, shift = (np.broadcast_to(x, (1, *self.shape)).ravel() for x in (scale, shift))
        if self.is_dendrite:
            self.network.layers[-1] *= scale[:, None]
            self.network.layers[-1][:, -1] += shift
        else:  # in place: before the first layer these are the network's own
            self.scale *= scale
            self.shift *= scale
            self.shift += shift

    def _layer(self, node: onnx.NodeProto, settings: dict[str, Any]) -> None:
        weights, *bias = self._operands(node)
        weights = settings.get("alpha", 1) * (weights if settings.get("transB") else weights.T)
        if (
            node.input[0] != self.value
            or settings.get("transA")
            or weights.shape[1:] != (self.width,)
        ):
            raise InputError(f"its {node.op_type} does not take a whole sample of {self.width}")
        layers = self.network.layers
        if self.is_dendrite:
            layer = weights @ layers.pop()
        elif layers:
            layer = np.column_stack([weights * self.scale, weights @ self.shift])
        else:
            layer = np.column_stack([weights, np.zeros(len(weights))])
        layers.append(layer)
        self.shape, self.is_dendrite = (len(layer),), True
        if bias:
            self._affine(1, settings.get("beta", 1) * bias[0])


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}
