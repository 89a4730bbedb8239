"""Each claim of docs/theory.md, checked on the float reference."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import entr

from gliaflow.golden_model.backend import State
from gliaflow.golden_model.formats import ONE, SIGNAL
from gliaflow.golden_model.reference import sigmoid
from gliaflow.golden_model.rules.agree import Agree
from gliaflow.golden_model.rules.denoise import Denoise
from gliaflow.golden_model.rules.separate import Separate, flatness
from gliaflow.golden_model.rules.supervised import Supervised

SAMPLES = 200
STILL = {"lateral_rate": 0, "mean_rate": 0}
NETWORKS = {
    "lms": Supervised((3, 4, 3, 2), "lms", beta=2),
    "lms, linear": Supervised((3, 4, 2), "lms", linear=True),
    "mfe": Supervised((3, 4, 3, 2), "mfe", beta=0.5),
    "agree": Agree((3, 4), (), 2, **STILL),
    "agree, hidden": Agree((3, 4), (4, 3), 2, **STILL),
    "separate": Separate(3, lateral_rate=0),
    "denoise": Denoise(5, (3,)),
}
each_rule = pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)


class Batch:
    """A whole batch on the float reference, with every lateral matrix held at the exact C⁻¹."""

    def __init__(self, network, inputs=None):
        self.network, self.program = network, network.program()
        rng = np.random.default_rng(0)
        widths = self.program.entry("learn").inputs
        columns = [rng.laplace(0, 0.6, (SAMPLES, width)) for width in widths]
        columns[0][:, 0] = rng.choice([-1, 1], SAMPLES)  # a flat signal among peaked ones
        if isinstance(network, Supervised):
            columns[1] = rng.uniform(size=columns[1].shape)
        self.inputs = [SIGNAL.quantise(x) for x in inputs or columns]
        self.state = State.start(self.program, 0)
        self.weights = [SIGNAL.real(w) for w in self.state.weights]
        names = [matrix.name for matrix in self.program.matrices]
        self.laterals = [i for i, name in enumerate(names) if "lateral" in name]
        self.layers = [i for i, name in enumerate(names) if "layer" in name or name == "unmixing"]

    def run(self, rate, flat=None):
        reference = self.network.reference()
        reference.load(self.program, replace(self.state, weights=self.weights))
        if flat is not None:
            reference.flatness[:] = flat
        return reference.run("learn", self.inputs, rate) / ONE, reference.state().weights

    def energies(self):
        return self.network.energies(self.inputs, self.run(0)[0])

    def step(self, rate=1e-10):
        """The mean of g·xᵀ for each layer, from one pass at a Δt too small to move anything."""
        outputs = self.run(0)[0]
        for index, d in zip(
            self.laterals, np.hsplit(outputs, len(self.laterals) or 1), strict=False
        ):
            inverse = np.linalg.inv(np.cov(d.T, bias=True))
            self.weights[index] = np.column_stack([inverse, -inverse @ d.mean(axis=0)])
        flat = np.sign(flatness(outputs)) if isinstance(self.network, Separate) else None
        moved = self.run(rate, flat)[1]
        return {i: (moved[i] - self.weights[i]) / rate / len(outputs) for i in self.layers}

    def descend(self, rate, steps):
        costs = [self.energies()["H"]]
        for _ in range(steps):
            for index, step in self.step().items():
                self.weights[index] += rate * step
            costs.append(self.energies()["H"])
        return np.array(costs)


@pytest.mark.parametrize("beta", [0.25, 1, 4])
@pytest.mark.parametrize("d", [-2.0, -0.3, 0.0, 1.0])
def test_the_sigmoid_is_the_boltzmann_weight_and_minimises_the_free_energy(beta, d):
    def free_energy(p):
        return -p * d - (entr(p) + entr(1 - p)) / beta

    least = minimize_scalar(free_energy, bounds=(0, 1), options={"xatol": 1e-10}).x
    rate = sigmoid(np.array([beta * d]))[0]
    assert rate == pytest.approx(least, abs=1e-6)
    assert rate == pytest.approx(np.exp(beta * d) / (1 + np.exp(beta * d)))


def test_the_cost_of_mfe_is_the_free_energy_above_its_minimum():
    network, d, t = Supervised((1, 1), "mfe", beta=2), 0.4, 0.25
    y = 1 / (1 + np.exp(-2 * d))
    free = [-p * d - (entr(p) + entr(1 - p)) / 2 for p in (t, y)]
    cost = network.energies([None, SIGNAL.quantise([[t]])], np.array([[y]]))["H"]
    assert cost == pytest.approx(free[0] - free[1])


@each_rule
def test_every_update_is_minus_the_gradient_of_h(network):
    """A bias sees x = 1, so its column is g = −∂H/∂D itself, in hidden layers too."""
    batch = Batch(network)
    batch.weights = [2 * w for w in batch.weights]  # so that deep outputs vary, and C⁻¹ is modest
    for index, step in batch.step().items():
        weights, slopes = batch.weights[index], np.empty_like(step)
        for at in np.ndindex(step.shape):
            kept, costs = weights[at], []
            for nudge in 1e-6, -1e-6:
                weights[at] = kept + nudge
                costs.append(batch.energies()["H"])
            weights[at], slopes[at] = kept, (costs[0] - costs[1]) / 2e-6
        assert np.abs(slopes).max() > 1e-4
        np.testing.assert_allclose(step, -slopes, atol=1e-3 * np.abs(slopes).max())


def test_the_gradient_check_meets_both_kinds_of_source():
    assert set(np.sign(flatness(Batch(NETWORKS["separate"]).run(0)[0]))) == {-1, 1}


@each_rule
def test_h_never_rises_in_batch_descent(network):
    assert np.all(np.diff(Batch(network).descend(0.002, 60)) < 0)


def test_h_can_rise_when_the_step_is_large():
    assert np.any(np.diff(Batch(NETWORKS["lms, linear"]).descend(2, 5)) > 0)


def test_lms_and_mfe_differ_only_by_the_slope_of_the_sigmoid():
    sample = [np.array([[0.5, -1, 0.25]]), np.array([[1.0, 0]])]
    lms, mfe = (Batch(Supervised((3, 2), rule, beta=2), sample) for rule in ("lms", "mfe"))
    y = lms.run(0)[0].T
    np.testing.assert_allclose(lms.step(0.1)[0], 2 * y * (1 - y) * mfe.step(0.1)[0])


def shared_signal(correlation, count=2000):
    """Two white sensors of two channels, whose first channels have this correlation."""
    white = np.linalg.qr(np.random.default_rng(0).normal(size=(count, 4)))[0] * count**0.5
    white[:, 2] = correlation * white[:, 0] + (1 - correlation**2) ** 0.5 * white[:, 2]
    return np.hsplit(white, 2)


def test_agree_settles_at_variances_set_by_the_canonical_correlations():
    batch = Batch(Agree((2, 2), (), 2, 0.25, 0.75, **STILL), shared_signal(0.8))
    batch.descend(0.1, 300)
    variances = np.linalg.eigvalsh(np.cov(batch.run(0)[0][:, :2].T))
    assert variances == pytest.approx([0.25, 0.25 / (1 - 0.75 * 0.8)], rel=0.02)
    assert batch.energies()["E"] == pytest.approx(2 * 0.25, rel=0.01)


@pytest.mark.parametrize("temperature", [0, 0.25])
@pytest.mark.parametrize("network", [Agree((2, 2), (), 2), Separate(2)], ids=["agree", "separate"])
def test_the_outputs_collapse_at_zero_temperature_and_only_there(network, temperature):
    network = replace(network, temperature=temperature)
    inputs = shared_signal(0.8, 20_000)[: len(network.program().entry("learn").inputs)]
    if isinstance(network, Separate):
        inputs = [np.random.default_rng(0).laplace(size=(20_000, 2))]
    spread = Batch(network, inputs).run(2**-8)[0][-1000:].std(axis=0)
    assert np.all(spread < 1e-3) if temperature == 0 else np.all(spread > 0.3)


def test_the_lateral_matrix_learns_the_inverse_covariance():
    d = np.random.default_rng(0).normal(size=(40_000, 2)) @ [[1, 0.5], [0, 0.7]] + [0.5, -0.3]
    inverse = np.linalg.inv(np.cov(d.T))
    learnt = Batch(Separate(2, lateral_rate=2**-11), [d]).run(0)[1][1]
    np.testing.assert_allclose(learnt, np.c_[inverse, -inverse @ d.mean(axis=0)], atol=0.12)


def test_flatness_is_zero_for_a_gaussian_and_tells_the_other_two_kinds_apart():
    rng, count = np.random.default_rng(0), 200_000
    flat, gaussian, peaked = flatness(
        np.c_[rng.uniform(-2, 2, count), rng.normal(0, 1.3, count), rng.laplace(size=count)]
    )
    assert flat > 0.05 and abs(gaussian) < 0.005 and peaked < -0.05


def test_slip_the_papers_slope_belongs_to_the_mirrored_sigmoid():
    x = np.linspace(-4, 4, 4001)
    for y, sign in (sigmoid(x), -1), (sigmoid(-x), 1):
        np.testing.assert_allclose(np.gradient(y, x), sign * (y * y - y), atol=1e-4)


def test_slip_an_update_carries_the_time_step_once():
    batch = Batch(NETWORKS["mfe"], [np.array([[0.5, -1, 0.25]]), np.array([[1.0, 0]])])
    np.testing.assert_allclose(batch.step(0.1)[0], batch.step(0.4)[0])


def test_slip_convergence_need_not_be_exponential():
    """On separable data H falls as 1/t: each doubling of the time only halves it."""
    separable = [np.array([[-1.0], [1]]), np.array([[0.0], [1]])]
    costs = Batch(Supervised((1, 1), "mfe"), separable).descend(1, 400)
    assert costs[[200, 400]] / costs[[100, 200]] == pytest.approx(0.5, abs=0.02)


def test_each_trust_descends_on_the_distance_from_the_other_sensor():
    batch, rate = Batch(NETWORKS["denoise"]), 1e-8
    a, b = (SIGNAL.real(x[:, 2]) for x in batch.inputs)
    moved = (batch.run(rate)[1][-1] - batch.weights[-1]) / (rate / 32)
    for own, other in (0, b), (1, a):
        before = np.sum((batch.run(0)[0][:, 0] - other) ** 2) / 2
        batch.weights[-1][own, own] += 1e-7
        after = np.sum((batch.run(0)[0][:, 0] - other) ** 2) / 2
        assert moved[own, own] == pytest.approx((before - after) / 1e-7, rel=1e-3)


def test_the_sensors_gap_tells_what_a_correction_does_to_the_error():
    rng = np.random.default_rng(0)
    clean = rng.normal(0, 0.3, (40_000, 1))
    batch = Batch(NETWORKS["denoise"], list(clean + rng.normal(0, 0.4, (2, len(clean), 5))))
    (a, b), sent = (SIGNAL.real(x[:, 2]) for x in batch.inputs), batch.run(0)[0]
    noise_a, noise_b, mean = sent[:, 1] - (b - a), sent[:, 2] + (b - a), (a + b) / 2
    told = (sent[:, 0] - mean) ** 2 - (b - a) * (noise_b - noise_a) / 2
    true = (sent[:, 0] - clean[:, 0]) ** 2 - (mean - clean[:, 0]) ** 2
    assert told.mean() == pytest.approx(true.mean(), abs=0.003) and abs(true.mean()) > 0.02
