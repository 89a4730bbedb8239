"""Accuracy with default settings: on digits, on letters, and on MNIST's validation rows."""

from pathlib import Path

import numpy as np
import pandas as pd
from common import main, mnist
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from gliaflow import GliaClassifier, SpikingClassifier


def held_out(kind, X, y, seeds):
    """The accuracy on a held-out quarter. Each seed has its own split."""
    scores = []
    for seed in range(seeds):
        learn, test, y_learn, y_test = train_test_split(X, y, random_state=seed, stratify=y)
        scores.append(kind(random_state=seed).fit(learn, y_learn).score(test, y_test))
    return {"mean": np.mean(scores), "worst": min(scores)}


def measure(data: Path) -> dict:
    letters = pd.read_csv(data / "letters.csv")
    labels = letters.pop("Letter")
    result = {
        "digits": held_out(GliaClassifier, *load_digits(return_X_y=True), 40),
        "letters": held_out(GliaClassifier, letters, labels, 5),
        "letters, spiking": held_out(SpikingClassifier, letters, labels, 3),
    }

    X, y, _, _ = mnist(data)
    for rule in "mfe", "lms":
        models = [GliaClassifier(rule=rule, epochs=10, random_state=seed) for seed in range(5)]
        scores = [m.fit(X[:50_000], y[:50_000]).score(X[50_000:], y[50_000:]) for m in models]
        result[f"mnist_validation_{rule}"] = np.mean(scores)
    return result


if __name__ == "__main__":
    main(measure)
