"""The nodes of a graph as steps, each checked against ONNX's own evaluator."""

from collections.abc import Iterator

import numpy as np
from onnx import NodeProto, helper

from ..errors import InputError
from ..golden_model.formats import HIGHEST, LOWEST, ONE
from .operators import DIFFERENCES, OPERATORS, RESHAPES, WANTED, Node, Step
from .reference import DOMAINS, Reference, Values

PRODUCER = "gliaflow"

_OUR_OWN = {"Clip", "LpNormalization"}  # saturation, and outputs as probabilities
_PROBES = 5  # rows on which each node is tried, if the batch is free


def steps_of(reference: Reference) -> Iterator[tuple[str, Step]]:
    """Follows the data from the input. ONNX's evaluator gives its shapes, and checks each step."""
    ours = _OUR_OWN if reference.model.producer_name == PRODUCER else set()
    known = OPERATORS.keys() | ours
    if foreign := {
        str(n.op_type) for n in reference.path if n.op_type not in known or n.domain not in DOMAINS
    }:
        raise InputError(f"the operator {', '.join(sorted(foreign))} is not supported; {WANTED}")

    rng, rows, data = np.random.default_rng(0), reference.batch or _PROBES, reference.input
    values = reference.constants | {data: reference.as_input(np.zeros((rows, *reference.shape)))}
    on_path = {node.output[0] for node in reference.path}
    for node in reference.nodes:
        if node.output[0] in on_path:
            if list(node.input).count(data) != 1:
                raise InputError(f"its {node.op_type} is on a branch; {WANTED}")
            if node.op_type in ours:
                _check_our_own(node, reference)
            elif step := _checked_step(node, data, rows, values, reference, rng):
                yield node.op_type, step
            data = node.output[0]
        values[node.output[0]] = reference.run(node, values)


def _checked_step(
    proto: NodeProto,
    data: str,
    rows: int,
    values: Values,
    reference: Reference,
    rng: np.random.Generator,
) -> Step | None:
    kind, names = proto.op_type, [name for name in proto.input if name and name != data]
    available = values if kind in RESHAPES else reference.constants
    for name in (name for name in names if name not in available):
        makers = [other.op_type for other in reference.model.graph.node if name in other.output]
        if not makers:
            raise InputError(f"it is damaged: its {kind} takes {name!r}, which it does not hold")
        raise InputError(f"its {kind} takes the result of {makers[0]}, not a constant; {WANTED}")
    if kind == "BatchNormalization" and any(proto.output[1:]):
        raise InputError(f"its {kind} {DIFFERENCES[kind]}")

    exact = {} if kind in RESHAPES else {name: values[name].astype(np.float64) for name in names}
    settings = {each.name: helper.get_attribute_value(each) for each in proto.attribute}
    node = Node(
        kind,
        settings,
        [exact[name] for name in names if exact],
        proto.input[0] == data,
        values[data].shape,
        rows,
    )
    step = OPERATORS[kind](node)
    if step and values[data].dtype.kind != "f":
        raise InputError(f"its {kind} works on {values[data].dtype}, not on real numbers")

    # Fresh numbers in double precision, so that neither saturation nor rounding hides a difference.
    probe = rng.normal(size=(rows, node.width))
    ours = step(probe) if step else probe
    if not np.isfinite(ours).all():
        raise InputError(f"the weights of its {kind} give NaN or infinity")
    if kind != "Cast":  # which only rounds
        theirs = reference.run(proto, values | exact | {data: probe.reshape(node.shape)})
        same_size = theirs.size == ours.size
        if not same_size or np.abs(theirs.ravel() - ours.ravel()).max() > 1e-6 * np.abs(ours).max():
            cause = DIFFERENCES.get(kind, f"does not treat each sample alike and alone; {WANTED}")
            raise InputError(f"its {kind} {cause}")
    return step


def _check_our_own(node: NodeProto, reference: Reference) -> None:
    """The core saturates, and `predict_proba` normalises, only as `to_onnx` wrote it."""
    bounds = [float(reference.constants[name]) for name in node.input[1:]]
    is_last = node in reference.path[-2:] and reference.path[-1].op_type == "LpNormalization"
    if not is_last and bounds != [LOWEST / ONE, HIGHEST / ONE]:
        raise InputError(f"its {node.op_type} is not one that gliaflow wrote; {WANTED}")
