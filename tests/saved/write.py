"""Writes one stored file of each kind, and what each answers: `python write.py FOLDER`.

Run it once for each new format version, with the first commit that has that version installed.
A folder that exists is never written again: it stands for the files that users have saved.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.base import clone

import gliaflow
from gliaflow.capture import recording
from gliaflow.cli import main
from gliaflow.estimators.custom import CustomRule
from gliaflow.examples.oja import oja
from gliaflow.golden_model.integer import GoldenModel


def make_table():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(300, 2))
    a, b = (sources @ [[1, 0.4], [0.3, 1]]).T
    c, d = np.array([a, b]) + 0.3 * rng.normal(size=(2, 300))
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d}).round(3)
    table["kind"] = np.where(b > 0, "wet", "dry")
    table["gappy"] = table["c"].where(rng.random(300) > 0.1)
    table["state"] = np.where(a > 0.5, "high", np.where(a < -0.5, "low", "mid"))
    return table


def arguments(table):
    """For each model, the arguments of `fit` and those of `predict` or `transform`."""
    left, right, labels = table[["a", "b"]].to_numpy(), table[["c", "d"]].to_numpy(), table["state"]
    mixed = table[["a", "kind", "gappy"]]
    return {
        "classifier": ((mixed, labels), (mixed,)),
        "float": ((left, labels), (left,)),
        "regressor": ((left, right), (left,)),
        "spiking": ((left, labels), (left,)),
        "linear-sensors": ((left, right), (left,)),
        "deep-sensors": ((left, right), (left,)),
        "separator": ((left,), (left,)),
        "denoiser": ((table["a"], table["c"]),) * 2,
        "custom": ((left,), (left,)),
    }


def answer(model, inputs):
    methods = (getattr(model, name, None) for name in ("predict_proba", "transform", "predict"))
    return next(filter(None, methods))(*inputs)


def estimators():
    return {
        "classifier": gliaflow.GliaClassifier((4,), weight_bits=12),
        "float": gliaflow.GliaClassifier((4,), "lms", backend="float"),
        "regressor": gliaflow.GliaRegressor((4,)),
        "spiking": gliaflow.SpikingClassifier((4,)),
        "linear-sensors": gliaflow.PairedSensors(2),
        "deep-sensors": gliaflow.PairedSensors(1, (4,)),
        "separator": gliaflow.SourceSeparator(),
        "denoiser": gliaflow.PairedDenoiser(5, (4,)),
        "custom": CustomRule(oja, 1, scale="shared"),
    }


def stop_halfway(done, total):
    if done > total / 2:
        raise KeyboardInterrupt


def write_models(table):
    answers = {}

    def keep(model, name, asked):
        gliaflow.save(model, f"{name}.glia")
        answers[name] = answer(model, asked)

    for name, model in estimators().items():
        learnt, asked = arguments(table)[name]
        model.set_params(epochs=30, random_state=0)
        keep(clone(model).fit(*learnt), name, asked)
        stream = clone(model).partial_fit(*(part[:200] for part in learnt))
        keep(stream, f"{name}.stream", asked)
        gliaflow.save(stream, f"{name}.stream.checkpoint", checkpoint=True)
        with suppress(KeyboardInterrupt), model.watch(stop_halfway, f"{name}.checkpoint", every=0):
            model.fit(*learnt)
    learnt, asked = arguments(table)["float"]
    gliaflow.to_onnx(gliaflow.load("float.glia"), "network.onnx")
    keep(gliaflow.from_onnx("network.onnx", *learnt), "float.imported", asked)
    np.savez_compressed("answers.npz", **answers)

    recorder = recording(lambda network: GoldenModel(), "recording.npz")
    model = gliaflow.GliaClassifier((4,), epochs=1, backend=recorder, random_state=0)
    gliaflow.save(model.fit(*learnt), "recorded.glia")


def write_with_commands():
    def command(line):
        main(line.split(), standalone_mode=False)

    job = "table.csv --target state --ignore d --window 2 --hidden 4 --epochs 60"
    command(f"init {job}")
    command(f"train {job} --out trained")
    command("predict trained/table.glia table.csv --probabilities --out trained/answers.csv")

    run, calls = GoldenModel.run, iter(range(20))

    def interrupted(*given):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return run(*given)

    clock = patch("time.monotonic", side_effect=range(0, 10**9, 1000))  # a checkpoint is often due
    with suppress(Exception), clock, patch.object(GoldenModel, "run", interrupted):
        command(f"train {job} --out interrupted")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    os.chdir(sys.argv[1])
    make_table().to_csv("table.csv", index=False)
    write_models(pd.read_csv("table.csv"))
    write_with_commands()
