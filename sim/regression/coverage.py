"""What the cases reached: named corners of the function, and lines of the Verilog."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...golden_model.backend import State
from ...golden_model.formats import HIGHEST, LOWEST
from ...golden_model.program import Entry, Function, Kind, Op, Program, Space, Vector
from ...hdl.config import CoreConfig
from .cases import THEMES, Case
from .reach import MEMORY_BINS

# In the order of the harness's `seen`.
STREAM_EVENTS = (
    "stream: gaps in the input",
    "stream: the core holds the input back",
    "stream: the output stalls",
    "stream: the output stalls for 64 cycles",
    "stream: reset in mid-sample",
)
CLIP_BIN = "values: every bit of the clip count"
_KINDS = {kind: kind.name.lower().replace("_", "-") for kind in Kind}
_SOURCES = ("a constant", "a scalar", "in memory", "a whole input", "a slice of an input")
_SHAPES = (
    *("one row", "one column", "no columns", "rows fill the lanes", "rows leave lanes over"),
    *("several row groups", "the most rows", "the most columns"),
)


def _operation_bins(kind: Kind) -> Iterator[str]:
    operands = "abc" if kind == Kind.MULTIPLY_ADD else "ac"
    yield from (f"{name} is {source}" for name in operands for source in _SOURCES)
    yield from ("slope", "clips", "reads the last result")
    if kind != Kind.UPDATE:
        yield from ("sent", "not sent", *(function.name.lower() for function in Function))
    if kind == Kind.MULTIPLY_ADD:
        yield from ("dither", "in place", "trails its operand", "width 1")
    else:
        yield from (shape for shape in _SHAPES if (kind, shape) != (Kind.BACKWARD, "no columns"))
    if kind in (Kind.FORWARD, Kind.UPDATE):
        yield from ("bias", "no bias", "zeros dropped")
    if kind == Kind.UPDATE:
        yield from ("diagonal", "scheduled rate", "fixed rate")


def _core_bin(config: CoreConfig) -> str:
    form, ports = config.weight_format, 1 if config.single_port else 2
    return f"core: lanes {config.lanes}, weights {form.bits}.{form.fraction}, ports {ports}"


def all_bins(cores: Sequence[CoreConfig]) -> list[str]:
    return [
        *MEMORY_BINS,
        *map(_core_bin, cores),
        *(f"theme: {theme}" for theme in THEMES),
        *(f"{_KINDS[kind]}: {name}" for kind in Kind for name in _operation_bins(kind)),
        *(f"entry: {count} inputs" for count in range(4)),
        *("entry: sends nothing", "entry: one of several"),
        *(f"full: {name}" for name in ("weights", "vectors", "instructions", "input buffer")),
        *(f"values: {name}" for name in ("an all-zero input", "lowest input", "highest input")),
        *(f"values: {name}" for name in ("lowest weight", "highest weight", "65,536 clips")),
        CLIP_BIN,
        *STREAM_EVENTS,
    ]


def bins_of(case: Case, config: CoreConfig, final: State) -> set[str]:
    """The bins that a case hit, but for the streams', which the harness sees."""
    program, runs, form = case.stimulus.program, case.stimulus.runs, config.weight_format
    inputs = [x for run in runs for x in run.inputs if x.size]
    entries = [program.entry(run.entry) for run in runs]
    hits = {
        _core_bin(config): True,
        f"theme: {case.theme}": True,
        "entry: sends nothing": any(not entry.sent for entry in entries),
        "entry: one of several": len(program.entries) > 1,
        "full: weights": sum(map(config.depth, program.matrices)) == config.lane_words,
        "full: vectors": program.memory == config.memory,
        "full: instructions": sum(len(e.ops) for e in program.entries) == config.instructions - 1,
        "full: input buffer": any(sum(entry.inputs) == config.input_words for entry in entries),
        "values: an all-zero input": any(not x.any(axis=1).all() for x in inputs),
        "values: lowest input": any(LOWEST in x for x in inputs),
        "values: highest input": any(HIGHEST in x for x in inputs),
        "values: lowest weight": any(np.any(w == form.lowest) for w in final.weights),
        "values: highest weight": any(np.any(w == form.highest) for w in final.weights),
        "values: 65,536 clips": final.clips >> 16 > 0,
    }
    bins = {name for name, hit in hits.items() if hit}
    for entry in entries:
        bins.add(f"entry: {len(entry.inputs)} inputs")
        for before, op in zip((None, *entry.ops), entry.ops, strict=False):
            features = _features(config, program, entry, op) | {
                "clips": op.name in final.clips_by_op,
                "reads the last result": before and any(map(before.out.overlaps, (op.a, op.c))),
            }
            bins |= {f"{_KINDS[op.kind]}: {name}" for name, hit in features.items() if hit}
    return bins


def _source(entry: Entry, vector: Vector) -> str:
    if vector.space == Space.CONSTANT:
        return "a constant"
    if vector.size == 1:
        return "a scalar"
    if vector.space == Space.MEMORY:
        return "in memory"
    return "a whole input" if vector.size == entry.inputs[vector.space] else "a slice of an input"


def _features(config: CoreConfig, program: Program, entry: Entry, op: Op) -> dict[str, object]:
    operands = {"a": op.a, "b": op.b, "c": op.c}
    features: dict[str, object] = {
        **{f"{name} is {_source(entry, vector)}": True for name, vector in operands.items()},
        op.function.name.lower(): True,
        "sent" if op.send else "not sent": True,
        "bias" if op.bias else "no bias": True,
        "scheduled rate" if op.share else "fixed rate": True,
        "slope": op.slope,
        "dither": op.dither,
        "diagonal": op.diagonal,
        "in place": op.out in operands.values(),
        "trails its operand": any(v != op.out and v.overlaps(op.out) for v in operands.values()),
        "width 1": op.out.size == 1,
        "zeros dropped": op.c.space < Space.MEMORY and entry.is_sparse(op.c.space),
    }
    if op.kind == Kind.MULTIPLY_ADD:
        return features
    rows, columns = program.matrices[op.matrix].rows, program.matrices[op.matrix].columns
    return features | {
        "one row": rows == 1,
        "one column": columns == 1,
        "no columns": columns == 0,
        "rows leave lanes over" if rows % config.lanes else "rows fill the lanes": True,
        "several row groups": rows > config.lanes,
        "the most rows": rows == config.max_rows,
        "the most columns": columns == config.max_columns,
    }
