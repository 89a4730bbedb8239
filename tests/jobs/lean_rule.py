"""A whole built-in rule in one file: a neuron that finds the leading principal component."""

from dataclasses import dataclass

import pandas as pd
from sklearn.utils.validation import validate_data

from gliaflow.estimators.resumable import ResumableEstimator
from gliaflow.estimators.scaling import Scaler
from gliaflow.estimators.schedule import Schedule
from gliaflow.examples.oja import oja
from gliaflow.golden_model.builder import ProgramBuilder
from gliaflow.golden_model.network import Network
from gliaflow.golden_model.rules.custom import Sizes
from gliaflow.jobs.tasks.unsupervised import SensorTask


@dataclass(frozen=True)
class Leading(Network):
    inputs: int

    def program(self):
        oja(program := ProgramBuilder(), Sizes(self.inputs, (), 1, 0))
        return program.build()

    def reference(self):
        raise AssertionError("the test does not learn in floating point")

    def energies(self, inputs, outputs):
        return {"H": float(outputs.sum(axis=1).mean())}


class LeadingComponent(ResumableEstimator):
    def __init__(self, epochs=5, backend="golden", board="icebreaker", random_state=None):
        self.epochs, self.random_state = epochs, random_state
        self.backend, self.board = backend, board

    def plan(self, inputs):
        return Leading(inputs)

    def fit(self, X):
        (X,) = data = self._take(X, None, reset=True)
        self.scaler_ = Scaler.fit(X)
        self._start(self.plan(X.shape[1]))
        return self._fit_schedule(data, Schedule(len(X), self.epochs, (2**-7,), self.seed_))

    def transform(self, X):
        return self._answer(self._samples(self._take(X, None, reset=False)), len(X))

    def _take(self, X, y, reset):
        return (validate_data(self, X, reset=reset),)

    def _samples(self, data, passes=1):
        return lambda rows: [self.scaler_.words(data[0], rows)]

    def _stream_rate(self):
        return 2**-7


class LeadingTask(SensorTask):
    sensors = 1

    def widths(self, data):
        return (data.train[0].shape[1],)

    def answer(self, model, inputs):
        return pd.DataFrame({"leading": model.transform(*inputs)[:, 0]})
