import numpy as np
import pytest

from gliaflow.errors import InputError
from gliaflow.golden_model.formats import ONE, SIGNAL
from gliaflow.golden_model.spike_trains import draw_train, from_events, to_events


def test_the_mean_of_a_train_is_its_input():
    x = np.array([[0, 0.25, 1, -0.5, 3, -8]])
    train = draw_train(SIGNAL.quantise(x), 40_000, np.random.default_rng(0)) / ONE
    assert train.mean(axis=0) == pytest.approx(x[0], abs=0.01)
    assert [set(column) for column in train.T] == [{0}, {0, 1}, {1}, {0, -1}, {3}, {-8}]


def test_events_come_back_in_order_of_time():
    train = from_events([(2, 0), (0, 3), (2, 1)], ticks=3, neurons=4)
    assert train.tolist() == [[0, 0, 0, ONE], [0, 0, 0, 0], [ONE, ONE, 0, 0]]
    assert to_events(train).tolist() == [[0, 3], [2, 0], [2, 1]]
    assert not from_events([], 3, 4).any()


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([(3, 0)], r"\(3, 0\) is outside"),
        ([(0, -1)], "outside"),
        ([(0.5, 1)], "whole numbers"),
        ([(np.nan, 1)], "whole numbers"),
        ([(0, 1, 2, 3)], "pairs"),
        ([(0, 1, 40_000)], "size"),
        ([(1, 1), (1, 1)], "twice"),
    ],
)
def test_bad_events_are_refused(events, cause):
    with pytest.raises(InputError, match=cause):
        from_events(events, ticks=3, neurons=4)
