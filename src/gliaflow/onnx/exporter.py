"""A classifier or a regressor as an ONNX model, from the user's units to the user's units."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from sklearn.utils.validation import check_is_fitted

from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.classifier import LEAST_OUTPUT, GliaClassifier
from ..estimators.regressor import GliaRegressor
from ..golden_model.formats import HIGHEST, LOWEST, ONE
from ..golden_model.rules.supervised import Supervised
from ..outputs import write_atomically
from .steps import PRODUCER

OPSET, IR_VERSION = 13, 7  # old enough for any runtime


class _Chain:
    """Nodes that each take the one before, and constants."""

    def __init__(self, start: str) -> None:
        self.last = start
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, kind: str, *operands: Any, **attributes: Any) -> None:
        name = f"{kind}_{len(self.nodes)}"
        made = [
            numpy_helper.from_array(np.asarray(x, np.float32), f"{name}_{at}")
            for at, x in enumerate(operands)
        ]
        inputs = [self.last, *(constant.name for constant in made)]
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        self.constants += made
        self.last = name

    def saturate(self) -> None:
        self.add("Clip", LOWEST / ONE, HIGHEST / ONE)


def to_onnx(model: GliaClassifier | GliaRegressor, path: str | Path) -> None:
    """The input is `model.encode(X)` as float32; the output is `predict_proba`, or `predict`."""
    write_atomically(path, onnx_bytes(model))


def is_foreign(path: Path) -> bool:
    """Whether there is a file that `to_onnx` did not write."""
    with suppress(DecodeError):
        return path.is_file() and ModelProto.FromString(path.read_bytes()).producer_name != PRODUCER
    return True


def onnx_bytes(model: GliaEstimator) -> bytes:
    check_is_fitted(model)
    network = model.network_
    if not isinstance(network, Supervised) or not isinstance(model, GliaClassifier | GliaRegressor):
        raise InputError(
            f"ONNX holds a GliaClassifier or a GliaRegressor, not a {type(model).__name__}"
        )
    chain = _Chain("X")
    chain.add("Sub", model.scaler_.centre)
    chain.add("Mul", model.scaler_.gain)
    chain.saturate()
    for words in model.weights_:
        layer = network.weight_format.as_reals(words)
        linear = network.linear and words is model.weights_[-1]
        layer = layer if linear else network.beta * layer
        chain.add("Gemm", layer[:, :-1], layer[:, -1], transB=1)
        chain.saturate()
        if not linear:
            chain.add("Sigmoid")

    notes = {"inputs": json.dumps(model.encoder_.inputs if model.encoder_ else None)}
    if not isinstance(model, GliaClassifier):
        chain.add("Mul", model.unit_)
        chain.add("Add", model.offset_)
    elif model.logit_unit_:
        chain.add("Mul", model.logit_unit_)
        chain.add("Softmax", axis=1)
    else:
        chain.add("Clip", LEAST_OUTPUT)
        chain.add("LpNormalization", axis=1, p=1)
    output = "prediction"
    if isinstance(model, GliaClassifier):
        output, notes["classes"] = "probabilities", json.dumps(model.classes_.tolist())
    chain.nodes[-1].output[0] = output

    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", width])]
        for name, width in (("X", network.widths[0]), (output, network.widths[-1]))
    ]
    proto = helper.make_model(
        helper.make_graph(chain.nodes, PRODUCER, ends[0], ends[1], chain.constants),
        producer_name=PRODUCER,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
    )
    helper.set_model_props(proto, notes)
    return proto.SerializeToString()
