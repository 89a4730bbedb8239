"""A run as one HTML page that needs no other file."""

from base64 import b64encode
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from ...boards.catalogue import find_board
from ...estimators.base import GliaEstimator
from ...estimators.classifier import GliaClassifier
from ...jobs.job import Job
from ...jobs.scores import worded
from ...outputs import write_atomically
from ..pipeline import Run
from . import figures

MOST_CLASSES = 30  # in a confusion table


def write_report(run: Run) -> None:
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters["png"] = lambda data: f"data:image/png;base64,{b64encode(data).decode()}"
    pages.filters["count"] = "{:,.0f}".format
    page = pages.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    brian2 = run.results.get("brian2", {}).get("figures", [])
    text = page.render(
        run=run,
        job=run.job,
        board=find_board(run.job.board),
        version=version("gliaflow"),
        hardware=run.results.get("hardware"),
        build=run.results.get("build"),
        brian2={Path(path).stem.replace("_", " "): Path(path).read_bytes() for path in brian2},
        learnt=run.fixed and _learnt(run),
    )
    write_atomically(run.report, text.encode(errors="replace"))


def _learnt(run: Run) -> dict[str, Any]:
    assert run.fixed
    job, model, real = run.job, run.fixed.model, run.real
    names = [matrix.name for matrix in model.program_.matrices]
    form = model.program_.weight_format
    weights = [form.real(words) for words in model.weights_]
    exact = real and [form.as_reals(w) for w in real.model.weights_]
    runs = {"fixed point": run.fixed} | ({"float": real} if real else {})
    signals = job.task.signals(model, job.data)
    return {
        "program": model.program_,
        "scores": {name: worded(each.scores.values) for name, each in runs.items()},
        "recall": run.fixed.scores.recall,
        "curves": figures.curves(runs),
        "scatter": exact and figures.float_against_fixed(exact, weights, names),
        "saturation": _saturation(model),
        "traces": signals and figures.traces(signals),
        "weights": not signals
        and weights
        and weights[0].shape[1] > 1
        and figures.weights(weights[0]),
        "confusion": _confusion(job, model),
    }


def _saturation(model: GliaEstimator) -> list[dict[str, Any]]:
    """A row for each layer, and one for each operation that clipped outside the layers."""
    program, clips = model.program_, Counter(model.state_.clips_by_op)
    form, rows = program.weight_format, []
    for matrix, words in zip(program.matrices, model.weights_, strict=True):
        rows.append(
            {
                "name": matrix.name,
                "shape": f"{matrix.rows} × {matrix.columns + 1}",
                "range": f"{np.abs(words.astype(int)).max() / -form.lowest:.0%}",
                "at_limit": np.count_nonzero((words == form.lowest) | (words == form.highest)),
                "updates": clips.pop(f"{matrix.name} update", 0),
                "signals": sum(
                    clips.pop(f"{matrix.name} {way}", 0) for way in ("forward", "backward")
                ),
            }
        )
    blank = dict.fromkeys(["shape", "range", "at_limit", "updates"], "")
    return rows + [{"name": name, **blank, "signals": count} for name, count in clips.items()]


def _confusion(job: Job, model: GliaEstimator) -> dict[str, Any] | None:
    if not job.data.labels or not isinstance(model, GliaClassifier):
        return None
    X, y = job.data.test
    labels = list(dict.fromkeys(map(str, [*model.classes_, *np.unique(y)])))
    if len(labels) > MOST_CLASSES:
        return None
    pairs = Counter(zip(map(str, y), map(str, model.predict(X)), strict=True))
    return {"labels": labels, "counts": [[pairs[a, b] for b in labels] for a in labels]}
