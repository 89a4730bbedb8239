"""Properties of the number formats and of programs, and the sigmoid at every input."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gliaflow.errors import InputError
from gliaflow.golden_model.backend import State
from gliaflow.golden_model.builder import ProgramBuilder
from gliaflow.golden_model.formats import HIGHEST, LOWEST, ONE, STEP_FRACTION, Format, step_word
from gliaflow.golden_model.integer import GoldenModel
from gliaflow.golden_model.lockstep import compare_states
from gliaflow.golden_model.program import Function, Space, Vector
from gliaflow.sim.regression.cases import CORES
from gliaflow.sim.regression.programs import random_program
from gliaflow.sim.regression.stimulus import random_stimulus

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)
formats = st.integers(8, 16).flatmap(
    lambda bits: st.builds(Format, st.just(bits), st.integers(bits - 4, min(bits - 2, 12)))
)
reals = st.floats(-10, 10) | st.floats(-1e30, 1e30)
words = st.integers(LOWEST, HIGHEST)


@st.composite
def stimuli(draw):
    rng, core = np.random.default_rng(draw(st.integers(0))), draw(st.sampled_from(CORES))
    return random_stimulus(rng, random_program(rng, core))


def loaded(program, state=None):
    model = GoldenModel()
    model.load(program, state or State.start(program, 0))
    return model


def one_operation(width, **settings):
    builder = ProgramBuilder()
    entry = builder.entry("go")
    entry.send(entry.multiply_add(*(entry.input(1) for _ in range(width)), **settings))
    return loaded(builder.build())


@quick
@given(formats, reals, reals)
def test_quantising_keeps_order_and_gives_the_nearest_word(form, x, y):
    low, high = form.quantise(sorted((x, y)))
    assert form.lowest <= low <= high <= form.highest
    inside = np.clip(x, *form.real([form.lowest, form.highest]))
    assert abs(form.real(form.quantise(x)) - inside) <= 2.0 ** -(form.fraction + 1)


@quick
@given(formats)
def test_every_word_survives_the_way_through_real_numbers(form):
    every = np.arange(form.lowest, form.highest + 1)
    assert np.array_equal(form.quantise(form.real(every)), every)


@quick
@given(st.floats(-1.999, 1.999))
def test_a_step_keeps_its_sign_and_is_within_one_bit(rate):
    assert np.sign(step_word(rate)) == np.sign(rate)
    assert abs(step_word(rate) - rate * 2**STEP_FRACTION) <= 1


@quick
@given(words, words, words, st.booleans())
def test_a_multiply_add_is_a_neighbour_of_the_exact_value(a, b, c, dither):
    model = one_operation(3, dither=dither)
    result = model.run("go", [np.array([[x]], np.int16) for x in (a, b, c)]).item()
    error = abs(result - np.clip(a * b / ONE + c, LOWEST, HIGHEST))
    assert error < 1 if dither else error <= 0.5


def test_the_sigmoid_at_every_input_is_within_its_bound_and_never_falls():
    x = np.arange(LOWEST, HIGHEST + 1).astype(np.int16)[:, None]
    y = one_operation(1, function=Function.SIGMOID).run("go", [x]).ravel()
    # Half a bin, 1/64, at the steepest slope, 1/4, and half a bit of rounding.
    assert np.abs(y / ONE - 1 / (1 + np.exp(x.ravel() / -ONE))).max() <= 1 / 256 + 0.5 / ONE
    assert np.all(np.diff(y) >= 0) and y[0] > 0 and y[-1] < ONE


@quick
@given(stimuli())
def test_a_run_may_be_stopped_and_reloaded_after_any_sample(stimulus):
    program = stimulus.program
    whole, state = loaded(program, stimulus.state), stimulus.state
    for run in stimulus.runs:
        for row, expected in enumerate(whole.run(run.entry, run.inputs, run.rate)):
            model = loaded(program, state)  # which also checks that the weights are in range
            sent = model.run(run.entry, [x[row : row + 1] for x in run.inputs], run.rate)
            assert np.array_equal(sent[0], expected)
            state = model.state()
    assert compare_states(program, whole.state(), state) is None


@quick
@given(
    stimuli(),
    st.sampled_from(["a", "b", "c", "out"]),
    st.builds(Vector, st.sampled_from(Space), st.integers(-3, 300), st.integers(-1, 70)),
)
def test_a_damaged_program_is_refused_or_stays_inside_its_memories(stimulus, name, vector):
    entry = stimulus.program.entries[0]
    damaged = replace(entry, ops=(replace(entry.ops[0], **{name: vector}),))
    try:
        program = replace(stimulus.program, entries=(damaged,))
    except InputError as error:
        assert entry.ops[0].name in str(error)
    else:
        room = dict(enumerate(entry.inputs)) | {Space.MEMORY: program.memory}
        if vector.space != Space.CONSTANT:
            assert 0 <= vector.at <= vector.at + vector.size <= room[vector.space]
