"""The groups, the synapses and the schedule that both Brian2 networks share.

One time step is one tick of the core. In it, in this order:

    groups       the dendrites leak
    thresholds   the inputs spike; then, layer by layer, spikes arrive and neurons spike
    synapses     from the output back, the glia hear the spikes; then the weights change

So a spike crosses the whole network in the tick in which it was sent.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import brian2
import numpy as np
from brian2 import NeuronGroup, Synapses, linked_var
from brian2.devices.device import reset_device

from ...golden_model.formats import Reals

TICK = 1 * brian2.ms
SCHEDULE = "start", "groups", "thresholds", "synapses", "resets", "end"


@dataclass(frozen=True)
class Cells:
    """A group's equations, the statements that it runs in each tick, and when it spikes."""

    model: str
    step: str = ""
    threshold: str | None = None


@dataclass(frozen=True)
class Plasticity:
    glia: Cells  # has the third factor `g`, and `s`, which its neuron's spike sets to 1
    feedback: str  # what a synapse hands back to the glia below
    on_spike: str
    on_tick: str  # for the bias, which spikes in every tick


@dataclass(frozen=True)
class Layer:
    weights: brian2.Quantity  # (neurons, inputs + 1), with the bias last
    neurons: Cells
    on_spike: str
    plasticity: Plasticity | None = None
    names: Mapping[str, Any] = field(default_factory=dict)  # what its equations refer to


def wire(
    inputs: Cells, names: Mapping[str, Any], layers: Sequence[Layer], copies: int = 1
) -> brian2.Network:
    """Independent copies lie side by side: neuron i of copy c has the index c·width + i."""
    clock = brian2.Clock(TICK)
    source = _group("input", copies * (layers[0].weights.shape[1] - 1), inputs, names, clock)
    _schedule(source, inputs, 0)
    network = brian2.Network(source)
    network.schedule = list(SCHEDULE)  # whatever the user's default is
    for number, layer in enumerate(layers, 1):
        extra = "\ng : 1 (linked)\nfeedback : volt" if layer.plasticity else ""
        size = copies * len(layer.weights)
        neurons = _group(f"layer_{number}", size, layer.neurons, layer.names, clock, extra)
        neurons.bias = np.tile(layer.weights[:, -1], copies)
        _schedule(neurons, layer.neurons, 10 * number)
        if layer.plasticity:
            network.add(_add_glia(neurons, layer.plasticity, layer.names, number))
        network.add(neurons, _connect(source, neurons, layer, number, copies))
        source = neurons
    return network


def read_weights(network: brian2.Network, number: int, copies: int = 1) -> Reals:
    """Layer `number`'s weights in volts, of shape (copies, neurons, inputs + 1)."""
    bias = network[f"layer_{number}"].bias_[:].reshape(copies, -1, 1)
    weights = network[f"synapses_{number}"].w_[:].reshape(copies, -1, bias.shape[1])
    return np.concatenate([weights.swapaxes(1, 2), bias], axis=2)


@contextmanager
def on_numpy(seed: int = 0) -> Iterator[None]:
    """Brian2 as it comes, on its target that needs no compiler, and seeded.

    The user's own device, preferences and random state come back after.
    """
    preferences = dict(brian2.prefs)
    brian2.set_device("runtime")
    random = brian2.get_device().get_random_state()
    try:
        brian2.prefs.reset_to_defaults()
        brian2.prefs.codegen.target = "numpy"
        brian2.seed(seed)
        yield
    finally:
        brian2.get_device().set_random_state(random)
        reset_device()
        brian2.prefs.update(preferences)


def _group(
    name: str, size: int, cells: Cells, names: Mapping[str, Any], clock: Any, extra: str = ""
) -> NeuronGroup:
    # Euler's step is no approximation here: it is the definition, u += (drive − u)/τ.
    return NeuronGroup(
        size,
        cells.model + extra,
        method="euler",
        threshold=cells.threshold,
        reset="" if cells.threshold else None,
        namespace=dict(names),
        clock=clock,
        name=name,
    )


def _schedule(group: NeuronGroup, cells: Cells, order: int) -> None:
    if cells.step:
        group.run_regularly(cells.step, when="thresholds", order=order - 1)
    if cells.threshold:
        group.thresholder["spike"].order = order


def _connect(
    source: NeuronGroup, target: NeuronGroup, layer: Layer, number: int, copies: int
) -> Synapses:
    model, pathways = "w : volt", {"pre": layer.on_spike}
    if layer.plasticity:
        pathways["learn"] = layer.plasticity.on_spike
        if number > 1:
            model += f"\nfeedback_pre = {layer.plasticity.feedback} : volt (summed)"
    synapses = Synapses(
        source,
        target,
        model,
        on_pre=pathways,
        namespace=dict(layer.names),
        clock=target.clock,
        name=f"synapses_{number}",
    )
    weights = layer.weights[:, :-1].T
    copy, pre, post = np.indices((copies, *weights.shape)).reshape(3, -1)
    synapses.connect(i=copy * weights.shape[0] + pre, j=copy * weights.shape[1] + post)
    synapses.w = np.tile(weights.ravel(), copies)
    synapses.pre.when, synapses.pre.order = "thresholds", 10 * number - 5
    if layer.plasticity:
        synapses.learn.order = 0
    for updater in synapses.summed_updaters.values():
        updater.when, updater.order = "synapses", -10 * number + 2
    return synapses


def _add_glia(
    neurons: NeuronGroup, plasticity: Plasticity, names: Mapping[str, Any], number: int
) -> list[Any]:
    """One glial cell for each neuron. It hears that neuron's spikes and gates its synapses."""
    glia = _group(f"glia_{number}", len(neurons), plasticity.glia, names, neurons.clock)
    glia.run_regularly(plasticity.glia.step, when="synapses", order=-10 * number + 1)
    neurons.g = linked_var(glia, "g")
    neurons.run_regularly(plasticity.on_tick, when="synapses", order=0)
    for name in {"feedback", "u"} & set(glia.equations):
        setattr(glia, name, linked_var(neurons, name))
    if not neurons.events:
        return [glia]
    hearing = Synapses(
        neurons, glia, on_pre="s_post = 1", clock=glia.clock, name=f"hearing_{number}"
    )
    hearing.connect(i=np.arange(len(glia)), j=np.arange(len(glia)))
    hearing.pre.order = -10 * number
    return [glia, hearing]
