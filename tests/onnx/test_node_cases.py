"""ONNX's own cases for each operator that we read: each is read rightly, or refused by name."""

import warnings
from importlib import import_module

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from onnx.backend.test.case import node as cases
from scipy.special import expit, softmax

from gliaflow import InputError
from gliaflow.onnx.graph import read_onnx
from gliaflow.onnx.operators import OPERATORS

MODULES = {"BatchNormalization": "batch_normalization"}


def cases_of(kind):
    """`collect_testcases` would make those of every operator, which takes many seconds."""
    with warnings.catch_warnings(action="ignore"):
        import_module(f"{cases.__name__}.{MODULES.get(kind, kind.lower())}")
    for case in cases._NodeTestCases:
        inputs, outputs = case.data_sets[0]
        tensors = [
            numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x
            for x in (*inputs, outputs[0])
        ]
        is_plain = all(isinstance(x, np.ndarray | np.generic) for x in tensors)
        if [node.op_type for node in case.model.graph.node] == [kind] and is_plain:
            yield case, *map(np.asarray, tensors)


def network(case, x, others, batched):
    """The case's node, behind a dense layer that changes nothing, with constant operands."""
    graph, rows = case.model.graph, x.reshape(len(x) if batched else 1, -1)
    eye = np.eye(rows.shape[1], dtype=x.dtype)
    constants = {"eye": eye, "its shape": np.array(x.shape, np.int64)}
    constants |= {given.name: value for given, value in zip(graph.input[1:], others, strict=True)}
    nodes = [
        helper.make_node("MatMul", ["rows", "eye"], ["same"]),
        helper.make_node("Reshape", ["same", "its shape"], [graph.input[0].name]),
        *graph.node,
    ]
    first = helper.make_tensor_value_info(
        "rows", helper.np_dtype_to_tensor_dtype(x.dtype), rows.shape
    )
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    made = helper.make_graph(nodes, case.name, [first], graph.output[:1], tensors)
    return helper.make_model(made, opset_imports=case.model.opset_import), rows


@pytest.mark.parametrize("kind", OPERATORS)
def test_no_case_is_silently_wrong(kind, tmp_path):
    right = 0
    for case, x, *others, expected in cases_of(kind):
        for batched in {False, x.ndim > 1} if x.size and x.dtype.kind in "fiu" else ():
            model, rows = network(case, x, others, batched)
            onnx.save(model, tmp_path / "case.onnx")
            try:
                dense = read_onnx(tmp_path / "case.onnx")
            except InputError as error:
                assert kind in str(error) or "not on real numbers" in str(error), case.name
                continue
            if np.isfinite(rows).all() and np.isfinite(expected).all():
                got = dense.dendrites(rows)
                got = {"Sigmoid": expit(got), "Softmax": softmax(got, 1), None: got}[dense.ending]
                wanted = np.exp(expected) if kind == "LogSoftmax" else expected
                assert np.allclose(got.ravel(), wanted.ravel(), 1e-3, 1e-4), case.name
            right += 1
    assert right
