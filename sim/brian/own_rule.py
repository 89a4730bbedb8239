"""A user's own rule on the core, against the Brian2 equations that the rule brings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import brian2
import numpy as np
from brian2 import TimedArray

from gliaflow.errors import InputError

from ...golden_model.backend import Backend, State
from ...golden_model.formats import SIGNAL, Format, Reals, Words
from ...golden_model.program import Function, Kind, Program
from . import rounding
from .noise import draw_states, high_fraction, update_noise
from .plasticity import Changes
from .trains import Trains, recorded


@dataclass
class Given:
    """What a rule's `brian2(given, **settings)` gets, to build a network from.

    One time step is one sample. Equations may use `sample(t, i)`, whose last column is the bias's
    1, `target(t, i)`, `noise(t, i)` and `eta`, which is Δt.
    """

    weights: list[Reals]  # each matrix at the start, of shape (neurons, inputs + 1)
    form: Format
    connected: dict[int, brian2.Synapses] = field(default_factory=dict)

    nearest = staticmethod(rounding.nearest)
    sigmoid = staticmethod(rounding.sigmoid)

    def updated(self, rate: str, g: str, x: str, update: int = 0) -> str:
        """The expression w + rate·g·x, as the entry's update of that number rounds it."""
        return rounding.updated("w", rate, g, x, form=self.form, tag=f"_{update}")

    def connect(self, synapses: brian2.Synapses, matrix: int = 0) -> None:
        """Join all to all, and start the variable `w` as this matrix. It is read back later."""
        post, pre = np.indices(self.weights[matrix].shape).reshape(2, -1)
        synapses.connect(i=pre, j=post)
        synapses.w_ = self.weights[matrix].ravel()
        self.connected[matrix] = synapses


def compare_rule(
    backend: Backend,
    program: Program,
    equations: Callable[..., brian2.Network],
    settings: Mapping[str, Any],
    inputs: Sequence[Words],
    rate: float,
) -> tuple[Changes, Trains | None]:
    """Both sides learn the samples from the same start, with the same random numbers.

    If the program spikes and Brian2 has a group named "neurons", their trains are returned too.
    """
    learn, form = program.entry("learn"), program.weight_format
    spiking = next((op for op in learn.ops if op.dither and op.function == Function.STEP), None)
    learn = replace(learn, ops=tuple(replace(op, send=op is spiking) for op in learn.ops))
    start = State.start(program, 0)
    backend.load(replace(program, entries=(learn,)), start)
    sent = backend.run("learn", inputs, rate)
    ours = [form.real(w) for w in backend.state().weights]

    count, dt = len(sent), brian2.defaultclock.dt
    states = draw_states(learn, start.random, np.ones(count, bool))
    tables = {
        "sample": [SIGNAL.real(inputs[0]), np.ones((count, 1))],
        "target": [SIGNAL.real(words) for words in inputs[1:]],
        "noise": [high_fraction(s) for index, s in states.items() if learn.ops[index].dither],
    }
    names = {name: TimedArray(np.hstack(parts), dt) for name, parts in tables.items() if parts}
    names |= rounding.sigmoid_table(dt)
    updates = [(index, op) for index, op in enumerate(learn.ops) if op.kind == Kind.UPDATE]
    for number, (index, op) in enumerate(updates):
        names |= update_noise(states[index], program.matrices[op.matrix].columns, dt, f"_{number}")
    given = Given([form.real(w) for w in start.weights], form)
    try:
        built = equations(given, **settings)
        neurons = [item for item in built.objects if spiking and item.name == "neurons"]
        built.add(monitors := [brian2.SpikeMonitor(group) for group in neurons])
        built.run(count * dt, namespace={"eta": rate, **names})
    except Exception as error:  # the user's code, or Brian2's verdict on their equations
        raise InputError(f"the rule's Brian2 equations: {error.__cause__ or error}") from error
    if missing := set(range(len(ours))) - set(given.connected):
        name = program.matrices[min(missing)].name
        raise InputError(f"the rule's Brian2 equations never call given.connect for {name!r}")

    theirs = [given.connected[index].w_[:].reshape(w.shape) for index, w in enumerate(ours)]
    moved = (
        [(new - old)[None] for new, old in zip(side, given.weights, strict=True)]
        for side in (theirs, ours)
    )
    changes = Changes(next(moved), next(moved), f"ΔW over {count:,} samples")
    trains = [recorded(monitor, count) for monitor in monitors]
    if trains and trains[0].shape != sent.shape:
        raise InputError(f"the rule's Brian2 group 'neurons' must have {sent.shape[1]} neurons")
    return changes, Trains(trains, [sent != 0], given.weights, theirs, ours) if trains else None
