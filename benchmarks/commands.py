"""The commands as users type them: their times, and their scores on real files with defaults."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from common import main
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gliaflow.jobs.job import Job
from gliaflow.jobs.sources import find_spec

SEEDS = range(5)
CACHES = "GLIAFLOW_CACHE", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"  # the last is the tools' own


def gliaflow(folder, *words, code=0, **environment):
    """The command's JSON, with the wall-clock seconds that it took."""
    command = [Path(sys.executable).with_name("gliaflow"), *map(str, words), "--json"]
    began = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True)
    seconds = round(time.perf_counter() - began, 2)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout or "{}") | {"seconds": seconds}


def tables(folder, data):
    """Each score is the mean over five splits, and the peer gets the same ones."""

    def ours(file, target):
        runs = (gliaflow(folder, "train", file, "--target", target, "--seed", s) for s in SEEDS)
        return np.mean([run["accuracy"] for run in runs])

    def peer(file, target, seed):
        split = Job.of(*find_spec([file], {"data.target": target, "seed": seed})).data
        model = make_pipeline(StandardScaler(), MLPClassifier(max_iter=1000, random_state=seed))
        return model.fit(*split.train).score(*split.test)

    wine = data / "winequality-red.csv", "quality"
    return {
        "penguins": ours(data / "penguins.csv", "species"),
        "wine": ours(*wine),
        "wine, MLPClassifier": np.mean([peer(*wine, seed) for seed in SEEDS]),
    }


def times(folder):
    def run(example, **environment):
        found = gliaflow(folder, "run", example, **environment)
        steps = pd.DataFrame(found["steps"]).set_index("name")["seconds"].to_dict()
        return {"seconds": found["seconds"], "mismatches": found["mismatches"], "steps": steps}

    empty = {name: f"{folder}/{name}" for name in CACHES}
    found = {"run digits, cold": run("digits", **empty)}
    for example in "digits", "paired", "separate", "denoise":
        found[f"run {example}"] = run(example, **empty)
    for name, words, code in [
        ("train digits", ["train", "digits"], 0),
        ("refuse a format", ["run", "digits", "--weight-bits", 3], 2),
        ("refuse a network", ["run", "digits", "--hidden", 5000], 2),
    ]:
        found[name] = min(gliaflow(folder, *words, code=code, **empty)["seconds"] for _ in range(3))
    return found


def measure(data):
    with TemporaryDirectory() as folder:
        return tables(folder, data.absolute()) | times(folder)


if __name__ == "__main__":
    main(measure)
