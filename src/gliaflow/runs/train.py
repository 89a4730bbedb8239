"""Learning a job so that an interrupted run is taken up again, and wording its score."""

from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.persistence import load
from ..jobs.job import Job
from ..jobs.scores import Scores
from .backend_options import BackendOptions
from .progress import showing

CHECKPOINT_SECONDS = 2.0


def learn_resumably(job: Job, options: BackendOptions, checkpoint: Path) -> GliaEstimator:
    if checkpoint.exists():
        try:
            model = load(checkpoint)
        except InputError as error:
            raise InputError(f"{error}. Delete that checkpoint to learn afresh") from error
        model.set_params(backend=replace(options, resumes=True).choice(), board=job.board)
        title = f"Resuming on {options.name}, after {model.updates_:,} updates"
    else:
        model, title = job.estimator(options.choice()), f"Learning on {options.name}"
    with showing(title) as advance:
        return job.learn(model, advance, checkpoint=checkpoint, every=CHECKPOINT_SECONDS)


def scored(job: Job, scores: Scores) -> str:
    data = job.data
    if scores.name == "H":
        return scores.worded(
            " over the last tenth of the updates" if len(scores.values) == 1 else ""
        )
    if data.held_out:
        return scores.worded(f" on {data.held_out:,} {data.held} of {data.rows:,}")
    return scores.worded("" if data.judge else f" on the {data.rows:,} rows that it learnt")
