"""Learning a job so that an interrupted run is taken up again, and keeping the result."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.persistence import load, save
from ..jobs.job import Job
from ..jobs.scores import Scores
from ..jobs.sources import MODEL_SUFFIX
from ..jobs.spec import load_spec
from ..jobs.spec_writer import spec_text
from ..outputs import make_folder, refuse_overwrite, write_atomically
from .backend_options import BackendOptions
from .progress import showing

CHECKPOINT_SECONDS = 2.0
# A job that does not set these keeps the digest, and so the checkpoint, that it had without them.
_LATER_KEYS = {
    "data": ("test", "keep", "hold_out", "missing", "spellings", "join"),
    "model": ("class_weight",),
}


@dataclass(frozen=True)
class OutputPaths:
    """Where a job's model and the spec that made it go."""

    job: Job
    model: Path
    spec: Path

    @classmethod
    def ready(cls, job: Job, out: Path, *others: Path | None) -> "OutputPaths":
        """Refuses, before anything is learnt, if these files or the others cannot be written."""
        paths = cls(job, out / f"{job.name}{MODEL_SUFFIX}", out / f"{job.name}.used.toml")
        written = [paths.model, *filter(None, others)]
        refuse_overwrite(written if paths._repeats else [*written, paths.spec], job.inputs)
        if len({path.resolve() for path in [*written, paths.spec]}) <= len(written):
            raise InputError(f"two results would share one file in {out}; choose another name")
        make_folder(out)
        return paths

    @property
    def _repeats(self) -> bool:
        """Whether the job is the kept spec itself, unchanged."""
        file = self.job.file
        same_file = file is not None and self.spec.exists() and file.samefile(self.spec)
        return same_file and load_spec(str(file)).model_dump() == self.job.spec.model_dump()

    def keep(self, model: GliaEstimator) -> None:
        save(model, self.model)
        if not self._repeats:
            title = "The spec that made the model beside it. Copy it before you edit it."
            text = spec_text(self.job.spec, self.spec.parent, title, self.job.defaults())
            write_atomically(self.spec, text.encode())

    def checkpoint(self, backend: str) -> Path:
        """Named after all that decides the result, so that only the same job takes it up."""
        spec = self.job.spec.with_paths(lambda path: Path(path).name).model_dump(exclude={"board"})
        for table, keys in _LATER_KEYS.items():
            spec[table] = {k: v for k, v in spec[table].items() if v or k not in keys}
        digest = hashlib.sha256(repr((spec, backend == "float")).encode())
        for path in self.job.spec.paths():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return self.model.with_name(f"{self.job.name}.{digest.hexdigest()[:8]}.unfinished")


def learn_resumably(job: Job, options: BackendOptions, checkpoint: Path) -> GliaEstimator:
    backend, name = options.choice(), options.name
    if checkpoint.exists():
        model = load(checkpoint).set_params(backend=backend, board=job.board)
        title = f"Resuming on {name}, after {model.updates_:,} updates"
    else:
        model, title = job.estimator(backend), f"Learning on {name}"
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
