from dataclasses import replace

import pytest

from gliaflow import InputError
from gliaflow.golden_model.builder import ProgramBuilder
from gliaflow.golden_model.program import Entry, Function, Kind, Matrix, Op, Program, Space, Vector
from gliaflow.golden_model.rules.supervised import Supervised


def build(body):
    program = ProgramBuilder()
    w, trace = program.matrix("w", 3, 4), program.vector(4)
    entry = program.entry("learn")
    body(entry, w, entry.input(4), trace)
    return program.build()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lambda e, w, x, trace: e.forward(w, x[:3]), "vector of 3 where it needs 4"),
        (lambda e, w, x, trace: e.update(w, x, x), "vector of 4 where it needs 3"),
        (lambda e, w, x, trace: e.multiply_add(x, 8.0), r"\[-8, 8\)"),
        (lambda e, w, x, trace: e.multiply_add(x, out=x), "words of memory"),
        (lambda e, w, x, trace: e.multiply_add(trace[:3], out=trace[1:]), "overwrite"),
        (lambda e, w, x, trace: e.multiply_add(x, trace[0], out=trace), "overwrite"),
        (lambda e, w, x, trace: e.forward(w, trace, out=trace[:3]), "overwrite"),
        (lambda e, w, x, trace: e.multiply_add(Vector(Space.MEMORY, 7, 4)), "outside"),
        (lambda e, w, x, trace: e.multiply_add(Vector(Space.INPUT_1, 0, 4)), "outside"),
        (lambda e, w, x, trace: None, "needs an operation"),
        (lambda e, w, x, trace: [e.input(1) for _ in range(3)], "at most 3 inputs"),
    ],
)
def test_a_faulty_program_is_refused_with_the_cause(body, message):
    with pytest.raises(InputError, match=message):
        build(body)


def test_a_window_may_shift_in_place():
    program = build(lambda e, w, x, trace: e.multiply_add(trace[1:], out=trace[:3]))
    assert program.entry("learn").ops[0].out == Vector(Space.MEMORY, 0, 3)


def test_only_inputs_that_feed_whole_matrices_lose_their_zeros():
    learn = Supervised((4, 3, 2)).program().entry("learn")
    assert [learn.is_sparse(0), learn.is_sparse(1)] == [True, False]


def test_one_number_that_stands_for_every_column_is_not_sparse():
    program = build(lambda e, w, x, trace: e.forward(w, e.input(1)))
    assert not program.entry("learn").is_sparse(1)


def test_a_huge_network_is_refused_before_anything_is_allocated():
    with pytest.raises(InputError, match="over the limit"):
        Supervised((60_000, 60_000, 10)).program()


def test_a_program_from_a_file_cannot_reach_outside_its_memory():
    program = Supervised((4, 3, 2)).program()
    with pytest.raises(InputError, match="outside"):
        replace(program, memory=program.memory - 1)


def test_a_program_prints_as_its_instructions():
    lines = [" ".join(line.split()) for line in str(Supervised((4, 3, 2)).program()).splitlines()]
    assert lines[:2] == ["23 weights of 16 bits", "W0 3 x (4 + 1) layer 1"]
    assert lines[5:9] == [
        "learn(x0[4] sparse, x1[2]) sends 2",
        "0 layer 1 forward m[0:3] = sigmoid(W0 @ [x0[0:4], 1])",
        "1 layer 2 forward m[3:5] = sigmoid(W1 @ [m[0:3], 1]), sent",
        "2 output glia m[5:7] = m[3:5] * -1 + x1[0:2]",
    ]
    assert lines[9] == "3 layer 2 backward m[7:10] = slope(m[0:3]) * W1.T @ m[5:7]"
    assert lines[11] == "5 layer 1 update W0 += outer(m[7:10], dt * [x0[0:4], 1])"
    assert lines[-1].startswith("7 layer 2 forward")  # the numbers go on from entry to entry


def test_a_listing_shows_every_flag_and_keeps_names_on_their_lines():
    x, half = Vector(Space.INPUT_0, 0, 4), Vector(Space.CONSTANT, 2048)
    out = Vector(Space.MEMORY, 0, 4)
    update = Op(Kind.UPDATE, "two\nlines", x, half, x, bias=False, diagonal=True)
    noisy = Op(Kind.MULTIPLY_ADD, "", x, half, x[1], out, function=Function.STEP, dither=True)
    assert str(update) == "W0 += diagonal(outer(x0[0:4], 0.125 * [x0[0:4], 0]))"
    assert str(noisy) == "m[0:4] = step(dither(x0[0:4] * 0.5 + x0[1]))"
    program = Program((Matrix("w", 4, 4),), (Entry("learn", (4,), (update,)),), 4)
    assert r"two\nlines" in str(program)
    assert repr(program).startswith("Program(matrices=")
