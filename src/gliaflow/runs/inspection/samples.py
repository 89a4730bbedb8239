"""Real samples for a program, since the core spends no cycles on their zeros."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ...capture.trace import Listener, Load, Run, Step
from ...errors import LearningError
from ...golden_model.formats import Words
from ...golden_model.program import Program
from ...jobs.job import Job
from ...jobs.saved_model import SavedModel

MOST_SAMPLES = 2000
_MOST_WORK = 1 << 29  # samples times weights: a huge network is not kept learning for them


class _Enough(Exception):
    pass


class _Impatient(Listener):
    def run(self, entry: str, inputs: Sequence[Words], rate: float = 0.0) -> Words:
        heard = sum(len(step) for step in self.steps if isinstance(step, Run))
        weights = max(step.program.weight_count for step in self.steps if isinstance(step, Load))
        if (total := heard + len(inputs[0])) < MOST_SAMPLES and total * weights < _MOST_WORK:
            return super().run(entry, inputs, rate)
        self.steps.append(Run(entry, inputs, rate)[: MOST_SAMPLES - heard])
        raise _Enough


def first_samples(job: Job | SavedModel) -> tuple[Program, list[Words]]:
    """The program that a backend is given, and the first samples that it learns or answers."""
    if isinstance(job, SavedModel) and not job.query.inputs:
        return job.program, []
    if isinstance(job, Job) and job.learns and "epochs" in job.defaults():
        job = job.varied({"epochs": 1}, job.spec.seed)  # which spares the trials that choose them
    steps: list[Step] = []
    with suppress(_Enough, LearningError):  # how well it learns is no matter here
        job.exercise(lambda network: _Impatient(steps))
    program = next((step.program for step in steps if isinstance(step, Load)), job.program)
    runs = [step for step in steps if isinstance(step, Run)]
    alike = (run.inputs for run in runs if run.entry == runs[0].entry)
    return program, [np.vstack(parts) for parts in zip(*alike, strict=True)]
