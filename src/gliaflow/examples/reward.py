"""A reward-modulated Hebbian rule with an eligibility trace."""

from typing import Any

from gliaflow.golden_model.builder import ProgramBuilder
from gliaflow.golden_model.program import Function
from gliaflow.golden_model.rules.custom import Sizes


def wrong_cost(neurons: int) -> float:
    """About 1 / neurons, so that it pays neither to spike always nor never to."""
    return 1 / (1 << (neurons.bit_length() - 1))


def reward_hebbian(program: ProgramBuilder, sizes: Sizes, decay: float = 0.25) -> None:
    """Neurons spike at random, and one number, a sample later, says how well they all did.

    The eligibility of synapse (i, j) is post[i] · pre[j], two traces that fade by `decay`.
    """
    weights = program.matrix("synapses", sizes.targets, sizes.inputs, "zero")
    pre, post = program.vector(sizes.inputs), program.vector(sizes.targets)
    reward = program.vector(1)

    learn = program.entry("learn")
    x, label = learn.input(sizes.inputs), learn.input(sizes.targets)
    # The last sample's reward arrives now, and finds its cause in the traces.
    learn.update(weights, learn.multiply_add(post, reward, name="glia"), pre, rate=2)
    y = learn.forward(weights, x, function=Function.SIGMOID)
    spikes = learn.spike(y)
    learn.send(spikes)
    surprise = learn.multiply_add(y, -1, spikes, name="surprise")
    learn.multiply_add(post, decay, surprise, out=post, name="post trace")
    learn.multiply_add(pre, decay, learn.multiply_add(x, 1 - decay), out=pre, name="pre trace")
    # The world: the right neuron's spike earns 1, and any other's has a cost. The reward is what
    # was earned beyond what was to be expected.
    cost = wrong_cost(sizes.targets)
    payoff = learn.multiply_add(label, 1 + cost, -cost, name="payoff")
    for i in range(sizes.targets):
        learn.multiply_add(surprise[i], payoff[i], reward if i else 0.0, out=reward, name="reward")

    answer = program.entry("answer")
    answer.send(answer.forward(weights, answer.input(sizes.inputs), function=Function.SIGMOID))


def reward_in_brian2(given: Any, decay: float = 0.25) -> Any:
    """The same rule for `gliaflow compare --backend brian2`. One time step is one sample.

    One different spike would change all that follows, so these equations round as the core does.
    """
    from brian2 import Network, NeuronGroup, Synapses, linked_var

    nearest, (rows, columns) = given.nearest, given.weights[0].shape
    keep, rest = nearest(decay), nearest(1 - decay)
    glia = NeuronGroup(1, "reward : 1")

    sensors = NeuronGroup(columns, "trace : 1")
    sensors.trace[-1] = 1  # the bias
    fading = f"trace = {nearest(f'{keep} * trace')} + {nearest(f'{rest} * sample(t, i)')}"
    sensors[:-1].run_regularly(fading, when="end")

    neurons = NeuronGroup(
        rows,
        f"""
        D : 1
        y = {given.sigmoid(nearest("D"))} : 1
        s = int(y + noise(t, i) >= 1) : 1
        trace : 1
        reward : 1 (linked)
        g : 1
        """,
        threshold="s > 0",
        reset="",
        name="neurons",
    )
    neurons.reward = linked_var(glia, "reward")
    neurons.run_regularly(f"g = {nearest('reward * trace')}", when="before_start")
    neurons.run_regularly(f"trace = {nearest(f'{keep} * trace + s - y')}", when="end")

    synapses = Synapses(sensors, neurons, "w : 1\nD_post = w * sample(t, i) : 1 (summed)")
    given.connect(synapses)
    synapses.run_regularly(f"w = {given.updated('2 * eta', 'g_post', 'trace_pre')}", when="start")

    cost = wrong_cost(rows)
    earned = nearest(f"(s_pre - y_pre) * ({1 + cost} * target(t, i) - {cost})")
    world = Synapses(neurons, glia, f"reward_post = {earned} : 1 (summed)")
    world.connect()
    world.summed_updaters["reward_post"].when = "end"
    return Network(glia, sensors, neurons, synapses, world)


reward_hebbian.brian2 = reward_in_brian2  # type: ignore[attr-defined]
