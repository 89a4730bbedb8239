"""Where a job's results go, and what becomes of the files that are there."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import SoftFileLock

from ..data.files import file_of
from ..errors import InputError
from ..estimators.base import GliaEstimator
from ..estimators.persistence import as_bytes
from ..jobs.job import Job
from ..jobs.sources import MODEL_SUFFIX
from ..jobs.spec import Spec, load_spec
from ..jobs.spec_writer import spec_text
from ..outputs import check_folder, refuse_overwrite, reporting_writes, set_aside, write_together

LOCK_SECONDS = 30
# A job that does not set these keeps the digest, and so the checkpoint, that it had without them.
_LATER_KEYS = {
    "data": ("test", "keep", "hold_out", "missing", "spellings", "join"),
    "model": ("class_weight",),
}
_TITLE = "The spec that made the model beside it. Copy it before you edit it."
_STAMP = "# Digest of that model and what it learnt: "


@dataclass(frozen=True)
class OutputPaths:
    """A job's model, and the spec that made it.

    A model is replaced only by one that learnt the same thing, or with `force`. One from other
    files stops the job, and any other is set aside.
    """

    job: Job
    model: Path
    spec: Path
    force: bool = False

    @classmethod
    def ready(cls, job: Job, out: Path, force: bool, *others: Path | None) -> "OutputPaths":
        """Refuses, before anything is learnt, if these files or the others cannot be written."""
        paths = cls(job, out / f"{job.name}{MODEL_SUFFIX}", out / f"{job.name}.used.toml", force)
        written = [paths.model, *filter(None, others)]
        refuse_overwrite(written if paths._repeats else [*written, paths.spec], job.inputs)
        if len({path.resolve() for path in [*written, paths.spec]}) <= len(written):
            raise InputError(f"two results would share one file in {out}; choose another name")
        check_folder(out)
        if paths._holds_other_work() and (origin := paths._origin()) != _sources(job.spec):
            learnt = f", learnt from {' and '.join(origin)}" if origin else ""
            raise InputError(
                f"{paths.model} is another model{learnt}: choose another --out, "
                "or give --force to replace it"
            )
        return paths

    def keep(self, model: GliaEstimator, *stale: Path) -> None:
        """The `stale` files are about the model that was there, and go with it."""
        content = as_bytes(model)
        if self._repeats:
            text = re.sub(f"(?m)^{_STAMP}.*\n?", "", self.spec.read_text("utf-8")).rstrip() + "\n\n"
        else:
            text = spec_text(self.job.spec, self.spec.parent, _TITLE, self.job.defaults()) + "\n"
        files = {self.model: content, self.spec: f"{text}{self._stamp(content)}\n".encode()}
        # Another command may have finished since this one began.
        lock = SoftFileLock(self.model.with_name(f".{self.model.name}.lock"), LOCK_SECONDS)
        with reporting_writes(self.model), lock:
            other = self._holds_other_work()
            write_together(files, keep_old=files if other else ())
            for path in filter(Path.exists, stale):
                (set_aside if other else Path.unlink)(path)

    def checkpoint(self, backend: str) -> Path:
        """Named after all that decides the result, so that only the same job takes it up."""
        spec = self.job.spec.with_paths(lambda path: Path(path).name).model_dump(exclude={"board"})
        for table, keys in _LATER_KEYS.items():
            spec[table] = {k: v for k, v in spec[table].items() if v or k not in keys}
        digest = self._digest((spec, backend == "float"), self.job.spec.paths())
        return self.model.with_name(f"{self.job.name}.{digest[:8]}.unfinished")

    @property
    def _repeats(self) -> bool:
        """Whether the job is the kept spec itself, unchanged."""
        file = self.job.file
        same_file = file is not None and self.spec.exists() and file.samefile(self.spec)
        return same_file and load_spec(str(file)).model_dump() == self.job.spec.model_dump()

    def _holds_other_work(self) -> bool:
        if self.force or not self.model.is_file():
            return False
        beside = self.spec.read_bytes() if self.spec.is_file() else b""
        return self._stamp(self.model.read_bytes()).encode() not in beside

    def _origin(self) -> list[str]:
        with suppress(InputError):
            return _sources(load_spec(self.spec))
        return []

    def _stamp(self, model: bytes) -> str:
        spec, model_digest = self.job.spec, hashlib.sha256(model).hexdigest()
        lesson = spec.data.example, self.job.data.recipe.target, Path(spec.model.rule).name
        files = (file_of(name)[0] for name in spec.data.files)
        return _STAMP + self._digest((model_digest, lesson), files)[:16]

    def _digest(self, facts: object, paths: Iterable[Path]) -> str:
        contents = b"".join(self._contents[path] for path in paths)
        return hashlib.sha256(repr(facts).encode() + contents).hexdigest()

    @cached_property
    def _contents(self) -> dict[Path, bytes]:
        digests = {}
        for path in self.job.spec.paths():
            with path.open("rb") as file:
                digests[path] = hashlib.file_digest(file, "sha256").digest()
        return digests


def _sources(spec: Spec) -> list[str]:
    return [str(Path(name).resolve()) for name in spec.data.files] or [str(spec.data.example)]
