"""`partial_fit` on streams that change, beside scikit-learn's MLP behind a running scaler.

Each block is answered before it is learnt. The peer has the same hidden width. On each stream it
gets whichever of its settings did best there, in hindsight; gliaflow has its defaults.
"""

import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import main
from sklearn import datasets
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor

from gliaflow import GliaClassifier, GliaRegressor, SaturationWarning

ROWS = {1: 600, 16: 3600, 200: 6000}  # of a stream, for each size of block
CHANGES = {
    "accuracy": ("none", "level", "creep", "spread", "mix", "runs"),
    "R²": ("none", "level", "creep", "spread", "target", "range"),
}
PEERS = list(product((0.001, 0.01), (np.inf, 200)))  # Adam's rate, and the scaler's memory


def tables(data):
    letters = pd.read_csv(data / "letters.csv")
    clusters = datasets.make_classification(6000, 12, n_informative=6, n_classes=4, random_state=0)
    return [
        ("accuracy", letters.iloc[:, 1:].to_numpy(float), pd.factorize(letters.iloc[:, 0])[0]),
        ("accuracy", *datasets.make_moons(6000, noise=0.3, random_state=0)),
        ("accuracy", *clusters),
        ("R²", *datasets.make_friedman1(6000, noise=1, random_state=0)),
        ("R²", *datasets.make_regression(6000, 4, noise=20, random_state=0)),
    ]


def stream(X, y, change, rows, rng):
    """So many of a table's rows, with a change after the first third and after the second."""
    third = np.arange(rows) * 3 // rows
    order = rng.permutation(len(X))[:rows]
    if change == "mix":  # the even classes become nine times as likely, and then the odd
        odds = np.where(y % 2, [[1], [1], [9]], [[1], [9], [1]])
        order = np.concatenate([rng.choice(len(X), rows // 3, p=p / p.sum()) for p in odds])
    elif change == "runs":  # one class after another, and then a mixed third
        runs = order[third < 2]
        order[third < 2] = runs[np.argsort(y[runs], kind="stable")]
    X, y = X[order], y[order]
    middle, spread = X.mean(axis=0), X.std(axis=0)
    moved = rng.permutation(X.shape[1]) < X.shape[1] / 2
    if change == "level":
        X = X + moved * spread * np.take([0, 12, 9], third)[:, None]
    elif change == "creep":
        X = X + moved * spread * np.linspace(0, 10, rows)[:, None]
    elif change == "spread":
        X = middle + (X - middle) * np.where(moved, np.take([1, 20, 0.5], third)[:, None], 1)
    elif change == "range":  # the inputs move as for "level", and the target goes with them
        shift = moved * spread * np.take([0, 12, 9], third)[:, None]
        X, y = X + shift, y + shift @ np.linalg.lstsq(X - middle, y - y.mean())[0]
    elif change == "target":
        y = y * np.take([1, 1, 5], third) + y.std() * np.take([0, 10, 10], third)
    return X, y


class RunningScaler:
    """A mean and a variance that forget after `memory` rows. With no end, it is StandardScaler."""

    def __init__(self, memory):
        self.memory, self.rows, self.mean, self.variance = memory, 0, 0, 0

    def follow(self, values):
        self.rows += len(values)
        new = max(len(values) / self.rows, 1 - np.exp(-len(values) / self.memory))
        apart = values.mean(axis=0) - self.mean
        self.variance = (1 - new) * (self.variance + new * apart**2) + new * values.var(axis=0)
        self.mean = self.mean + new * apart
        self.unit = np.where(self.variance > 0, np.sqrt(self.variance), 1)
        return self.scaled(values)

    def scaled(self, values):
        return (values - self.mean) / self.unit


class Peer:
    """Batches of 16 give it more steps than its default of 200, and better scores."""

    def __init__(self, labels, rate, memory):
        kind = MLPClassifier if labels else MLPRegressor
        self.network = kind(hidden_layer_sizes=(64,), learning_rate_init=rate, random_state=0)
        self.inputs, self.targets = RunningScaler(memory), None if labels else RunningScaler(memory)

    def partial_fit(self, X, y, **classes):
        self.network.batch_size = min(16, len(X))
        y = self.targets.follow(y) if self.targets else y
        self.network.partial_fit(self.inputs.follow(X), y, **classes)

    def predict(self, X):
        answers = self.network.predict(self.inputs.scaled(X))
        return answers * self.targets.unit + self.targets.mean if self.targets else answers


def scored(model, X, y, labels, change, block):
    """The mean of the three thirds' scores, and the CPU milliseconds of a `partial_fit`.

    Nothing could foresee a third's first block, so that is left out. After runs, where a learner
    that forgets would score best, the last third is answered without learning, and alone counts.
    """
    classes, answers, times = {"classes": np.unique(y)} if labels else {}, np.zeros_like(y), []
    thirds = np.arange(len(X)).reshape(3, -1)
    for rows in thirds[: 2 if change == "runs" else 3].reshape(-1, block):
        if times:
            answers[rows] = model.predict(X[rows])
        start = time.process_time()
        model.partial_fit(X[rows], y[rows], **classes)
        times.append(1000 * (time.process_time() - start))
    if change == "runs":
        return accuracy_score(y[thirds[2]], model.predict(X[thirds[2]])), np.mean(times)
    score = accuracy_score if labels else r2_score
    return np.mean([score(y[rows], answers[rows]) for rows in thirds[:, block:]]), np.mean(times)


def measure(data):
    warnings.simplefilter("ignore", SaturationWarning)
    GliaRegressor().partial_fit(np.eye(2), [0, 1])  # loads the kernels
    rng, results = np.random.default_rng(1), []
    for (score, *table), (block, rows) in product(tables(data), ROWS.items()):
        labels = score == "accuracy"
        for change in CHANGES[score]:
            job = *stream(*table, change, rows, rng), labels, change, block
            ours = scored((GliaClassifier if labels else GliaRegressor)(random_state=0), *job)
            theirs = max(scored(Peer(labels, *settings), *job) for settings in PEERS)
            results.append((score, change, block, *ours, *theirs))
    names = ["score", "change", "block", "gliaflow", "gliaflow_ms", "peer", "peer_ms"]
    results = pd.DataFrame(results, columns=names)
    means = results.groupby(names[:3], sort=False)[["gliaflow", "peer"]].mean().round(3)
    times = results.groupby("block")[["gliaflow_ms", "peer_ms"]].mean().round(2)
    return {
        "means": {", ".join(map(str, key)): list(row) for key, row in means.iterrows()},
        "milliseconds": times.to_dict("index"),
        "streams": len(results),
        "behind": results.query("gliaflow < peer").round(3).to_dict("records"),
    }


if __name__ == "__main__":
    main(measure)
