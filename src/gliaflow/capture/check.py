"""Checking what hardware answered against the golden model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..data.layout import Layout
from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..golden_model.backend import State
from ..golden_model.lockstep import Mismatch, compare_states
from ..golden_model.program import Entry
from .alignment import Alignment, Difference
from .log import Judge, Log
from .reader import read_capture
from .recording import is_recording, read_recording
from .trace import Load, ReadBack, Trace

_COUNTED_AS = {
    "wrong value": "wrong",
    "lost row": "lost",
    "lost input": "lost",
    "incomplete row": "lost",
    "extra row": "extra",
}


def check_capture(
    model: GliaEstimator,
    inputs: Path | str,
    capture: Path | str | None = None,
    standalone: bool = False,
    step: float | None = None,
    *,
    layout: Layout | None = None,
    signals: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    """Compare a log or a recording with the golden model's answers to the inputs.

    `inputs` is a recording, a data file that the model answers, or with `standalone` the raw
    readings that a stand-alone image was sent. `layout` is that file's, and its encoding is the
    log's too. `signals` names a waveform's data, valid, ready, clock or serial signal.
    """
    inputs, layout = Path(inputs), layout or Layout()
    if capture is None and not is_recording(inputs):
        raise InputError(f"{inputs} is not a recording, so give the hardware's log with --capture")
    capture = Path(capture or inputs)
    if is_recording(inputs):
        trace = read_recording(inputs).trace
        _check_origin(model, trace, inputs)
    else:
        from .sources import answering, streaming

        trace = (
            streaming(model, inputs, layout, step)
            if standalone
            else answering(model, inputs, layout)
        )
    return check_trace(trace, capture, layout.encoding, signals)


def check_trace(
    trace: Trace,
    capture: Path,
    encoding: str | None = None,
    signals: Mapping[str, str] | None = None,
) -> dict[str, Any]:
    expected, states = trace.replay()
    if not len(expected):
        raise InputError("the inputs call for no answers, so there is nothing to compare")
    in_state = None
    if is_recording(capture):
        recorded = read_recording(capture)
        log = Log(recorded.outputs.astype("int32"), "a recording")
        in_state = _state_difference(trace, states, recorded.states)
    else:
        width = next(entry.sent for entry, _ in trace.entries() if entry.sent)
        log = read_capture(capture, Judge(expected, width), encoding, signals or {})

    alignment = Alignment(trace, log.as_units(expected), log)
    differences = list(alignment.differences())
    counts = Counter(dict.fromkeys(_COUNTED_AS.values(), 0))
    for difference in differences:
        counts[_COUNTED_AS[difference.kind]] += difference.rows
    first = _explained(differences[0], trace, log.place) if differences else None
    if in_state and not first:
        first = {"kind": "wrong state", **asdict(in_state), "message": str(in_state)}

    summary = f"{alignment.samples:,} samples, read as {log.form}: "
    if first:
        summary += "rows " + ", ".join(f"{kind} {count:,}" for kind, count in counts.items())
        summary += f".\nFirst difference: {first['message']}"
    else:
        summary += "every word equals the golden model's"
    return {
        "samples": alignment.samples,
        "mismatches": counts.total() + bool(in_state),
        **counts,
        "first": first,
        "read_as": log.form,
        "summary": summary,
    }


def _check_origin(model: GliaEstimator, trace: Trace, path: Path) -> None:
    programs = [step.program for step in trace.steps if isinstance(step, Load)]
    if not any(program in programs for program in model.programs):
        theirs, ours = ([m.shape for m in p.matrices] for p in (programs[0], model.program_))
        detail = "its rule or its settings differ"
        if theirs != ours:
            detail = f"its weights have the shapes {theirs}, and the model's {ours}"
        raise InputError(f"{path} was recorded with another network: {detail}")


def _state_difference(trace: Trace, expected: list[State], got: list[State]) -> Mismatch | None:
    pairs = zip(expected, got, strict=False)
    for step in trace.steps:
        if isinstance(step, Load):
            program = step.program
        elif isinstance(step, ReadBack) and (pair := next(pairs, None)):
            pair[1].check(program)
            if found := compare_states(program, *pair):
                return found
    return None


def _sender(entry: Entry, element: int) -> str:
    return [op.name for op in entry.ops if op.send for _ in range(op.out.size)][element]


def _explained(found: Difference, trace: Trace, place: str) -> dict[str, Any]:
    rows = "1 row" if found.rows == 1 else f"{found.rows:,} rows"
    operation = None
    if found.element is not None:
        operation = _sender(trace.entry_of(found.sample), found.element)
        got = "no valid word" if found.actual is None else found.actual
        text = (
            f"wrong value in element {found.element} ({operation}): "
            f"the golden model has {found.expected}, and the capture {got}"
        )
    else:
        text = {
            "lost row": f"{rows} lost from the capture",
            "lost input": f"{rows} lost on the way in: the hardware went on without learning there",
            "incomplete row": f"{rows} lost, in part or in whole",
            "extra row": f"{rows} too many, repeated or from elsewhere",
        }[found.kind]
    line = "" if found.line is None else f" ({place} {found.line})"
    message = f"sample {found.sample}{line}: {text}"
    return asdict(found) | {
        "line": None,
        place: found.line,
        "operation": operation,
        "message": message,
    }
