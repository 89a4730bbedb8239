"""Oja's subspace rule: the outputs come to span the data's principal components."""

from gliaflow.golden_model.builder import ProgramBuilder
from gliaflow.golden_model.rules.custom import Sizes


def oja(program: ProgramBuilder, sizes: Sizes) -> None:
    """y = W x, and W += Δt · y (x − Wᵀy)ᵀ. It needs centred data: use scale = "shared"."""
    weights = program.matrix("components", sizes.outputs, sizes.inputs, gain=0.5)

    learn = program.entry("learn")
    x = learn.input(sizes.inputs)
    y = learn.forward(weights, x, bias=False)
    residue = learn.multiply_add(learn.backward(weights, y), -1, x, name="residue")
    learn.update(weights, y, residue, bias=False)
    learn.send(learn.multiply_add(learn.multiply_add(residue, 0.5), residue, name="H"))

    answer = program.entry("answer")
    answer.send(answer.forward(weights, answer.input(sizes.inputs), bias=False))
