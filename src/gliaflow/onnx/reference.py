"""An ONNX file, and what ONNX's own reference evaluator says that its nodes compute."""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import NodeProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from ..errors import InputError
from ..estimators.schedule import BATCH

Values = dict[str, NDArray[Any]]

DOMAINS = "", "ai.onnx"
_MOST_VALUES = 1 << 24  # in the input
# What exporters do to constants and shapes. None of these loops, or makes a tensor from nothing.
_AUXILIARY = {"Constant", "Shape", "Identity", "Cast", "Transpose", "Reshape", "Squeeze"}
_AUXILIARY |= {"Unsqueeze", "Gather", "Slice", "Concat", "ReduceProd", "Add", "Sub", "Mul", "Div"}


class Reference:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.model, graph = model, model.graph
        self.constants: Values = {t.name: numpy_helper.to_array(t) for t in graph.initializer}
        inputs = [each for each in graph.input if each.name not in self.constants]
        if len(inputs) != 1 or len(graph.output) != 1:
            raise InputError("it must be an ONNX model with one input and one output")
        self.input, self.output = inputs[0].name, graph.output[0].name
        self.type = helper.tensor_dtype_to_np_dtype(inputs[0].type.tensor_type.elem_type)
        sizes = [dim.dim_value for dim in inputs[0].type.tensor_type.shape.dim]
        self.shape = tuple(sizes[1:] or sizes)  # of one sample
        self._batched = len(sizes) > 1
        self.batch = max(sizes[0], 0) if self._batched else 1  # 0 if it takes any number of rows
        size = max(self.batch, 1) * math.prod(self.shape)
        if min(self.shape, default=0) < 1 or size >= _MOST_VALUES:
            raise InputError(
                f"its input must have a fixed shape, but for the batch, and under {_MOST_VALUES:,} "
                "values"
            )
        versions = [each.version for each in model.opset_import if each.domain in DOMAINS]
        if not versions:
            raise InputError("it is damaged: it names no version of ONNX's operators")
        self._opset, self._evaluators = versions[0], dict[str, ReferenceEvaluator]()

        self.path: list[NodeProto] = []  # the nodes that the data's values reach
        self.nodes: list[NodeProto] = []  # those, and the ones that work on the data's shape
        reached, shaped = {self.input}, {self.input}
        for node in graph.node:
            names = set(filter(None, node.input))
            is_auxiliary = node.op_type in _AUXILIARY and node.domain in DOMAINS
            if names & reached and not (is_auxiliary and node.op_type == "Shape"):
                reached.update(node.output)
                self.path.append(node)
            elif not is_auxiliary or any(
                n not in shaped and n not in self.constants for n in names
            ):
                continue
            elif not names & shaped:
                self.constants[node.output[0]] = self.run(node, self.constants)
                continue
            shaped.update(node.output)
            self.nodes.append(node)

    def as_input(self, rows: NDArray[Any]) -> NDArray[Any]:
        return rows.reshape((-1, *self.shape) if self._batched else self.shape).astype(self.type)

    def run(self, node: NodeProto, values: Values) -> NDArray[Any]:
        """The node's first output."""
        feeds = {name: values[name] for name in node.input if name}
        try:
            if (key := node.output[0]) not in self._evaluators:
                graph = onnx.GraphProto(node=[node])  # of a bare node, it would ignore the version
                self._evaluators[key] = ReferenceEvaluator(
                    graph, dict.fromkeys(DOMAINS, self._version(node))
                )
            with np.errstate(all="ignore"):
                return np.asarray(self._evaluators[key].run([key], feeds)[0])  # type: ignore[index]
        except Exception as error:  # the evaluator fails in whatever way NumPy does
            cause = str(error.__cause__ or error).partition("\n")[0][:120]
            raise InputError(f"its {node.op_type} is damaged, or cannot run: {cause}") from error

    def _version(self, node: NodeProto) -> int:
        """The evaluator mixes the batch into an older BatchNormalization, against the standard."""
        is_older = node.op_type == "BatchNormalization" and 9 <= self._opset < 14
        return 14 if is_older else self._opset

    def outputs(self, X: NDArray[Any]) -> NDArray[np.float64]:
        """The file's answers, in its own types. A last batch is filled up, if its size is fixed."""
        size, shapes = self.batch or BATCH, {}
        if self.batch == 1 and self._batched:
            # Row by row is slow. Where the batch stays the first axis, only Reshape has fixed it.
            one = self._values(X[:1], {})
            if all(one[node.output[0]].shape[:1] == (1,) for node in self.path):
                reshaped = (node.output[0] for node in self.path if node.op_type == "Reshape")
                size, shapes = BATCH, {name: (-1, *one[name].shape[1:]) for name in reshaped}
        answers = []
        for start in range(0, len(X), size):
            rows = X[start : start + size]
            batch = np.resize(rows, (self.batch, X.shape[1])) if len(rows) < self.batch else rows
            answer = self._values(batch, shapes)[self.output]
            answers.append(answer.reshape(len(batch), -1)[: len(rows)])
        return np.vstack(answers).astype(np.float64)

    def _values(self, rows: NDArray[Any], shapes: dict[str, tuple[int, ...]]) -> Values:
        values = self.constants | {self.input: self.as_input(rows)}
        for node in self.nodes:
            if shape := shapes.get(node.output[0]):
                values[node.output[0]] = values[node.input[0]].reshape(shape)
            else:
                values[node.output[0]] = self.run(node, values)
        return values
