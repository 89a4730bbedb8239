from dataclasses import replace

import numpy as np
import pytest

from gliaflow.boards.directed.rounding import rounding_edges
from gliaflow.golden_model import specification
from gliaflow.golden_model.formats import Format
from gliaflow.hdl.config import CoreConfig

CONFIG = CoreConfig(4, Format(), 100, True, 70, 64, 32, 32, 32)


def results(stimulus):
    model, (run,) = specification.Specification(), stimulus.runs
    model.load(stimulus.program, stimulus.state)
    sent = model.run(run.entry, run.inputs, run.rate)
    return sent if sent.size else model.state().weights[0]


@pytest.mark.parametrize("form", [Format(), Format(12, 10), Format(8, 5)])
@pytest.mark.parametrize("error", [1, -1])
def test_an_error_in_the_lowest_bit_before_any_rounding_shows(monkeypatch, form, error):
    config = replace(CONFIG, weight_format=form)
    *narrowed, in_lanes = stimuli = list(rounding_edges(np.random.default_rng(0), config))
    right, narrow, outer = list(map(results, stimuli)), specification.narrow, np.outer

    monkeypatch.setattr(np, "outer", lambda g, x: outer(g, x) + error)
    assert np.mean(results(in_lanes) != right[-1]) > 0.3
    monkeypatch.setattr(np, "outer", outer)

    monkeypatch.setattr(specification, "narrow", lambda x, *a, **k: narrow(x + error, *a, **k))
    for stimulus, expected in zip(narrowed, right, strict=False):
        assert np.mean(results(stimulus) != expected) > 0.15
