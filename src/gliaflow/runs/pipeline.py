"""The steps of `gliaflow run`, each of which either agrees with the one before or says why not."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor

from ..boards.catalogue import core_for, find_board
from ..errors import GliaflowError
from ..estimators.resumable import ResumableEstimator
from ..hdl.config import CoreConfig
from ..jobs.job import Job
from ..jobs.scores import Scores, allowed_loss, loss, worded
from .backend_options import BackendOptions
from .compare import with_golden
from .output_paths import OutputPaths
from .progress import Advance, showing
from .train import scored

REGRESSION_CASES = 40
CURVE_POINTS = 8


@dataclass
class Step:
    name: str
    status: str = "skipped"  # or "passed", "failed", or "n/a" if it does not apply to the rule
    text: str = ""
    seconds: float = 0.0
    exit_code: int = 0

    def judge(self, passed: bool, text: str, exit_code: int = 1) -> None:
        self.status, self.text = "passed" if passed else "failed", text
        self.exit_code = 0 if passed else exit_code


@dataclass
class Learnt:
    model: ResumableEstimator
    scores: Scores
    curve: list[tuple[int, float]]  # the headline score after so many updates


@dataclass
class Run:
    job: Job
    out: Path
    backend: BackendOptions
    samples: int | None = None  # of each entry, that the hardware runs
    skip: Sequence[str] = ()
    force: bool = False

    steps: list[Step] = field(default_factory=list)
    fixed: Learnt | None = None
    real: Learnt | None = None
    results: dict[str, Any] = field(default_factory=dict)  # each step's own JSON

    @property
    def report(self) -> Path:
        return self.out / f"{self.job.name}.html"

    @property
    def exit_code(self) -> int:
        """A disagreement outranks a broken tool. Learning alone checks nothing."""
        checked = any(step.status == "passed" for step in self.steps[1:])
        codes = (step.exit_code for step in self.steps if step.exit_code)
        return min(codes, default=0 if checked else 1)

    @property
    def verdict(self) -> str:
        def named(status: str) -> str:
            return ", ".join(step.name for step in self.steps if step.status == status)

        if self.exit_code:
            return f"Failed: {named('failed') or 'nothing was checked'}"
        return "Passed" + (f" (skipped: {named('skipped')})" if named("skipped") else "")

    def go(self) -> None:
        self._paths = OutputPaths.ready(
            self.job, self.out, self.force, self.report, self.backend.record
        )
        self._core = core_for(self.job.board, self.job.program)
        plan: list[tuple[str, str, Callable[[Step, Advance], None]]] = [
            ("golden", "Learning in the golden model", self._golden),
            ("float", "Learning in the float reference", self._float),
            (
                "hardware",
                f"Learning on {self.backend.name}, beside the golden model",
                self._hardware,
            ),
            ("regression", "Running cocotb on the Verilog", self._regression),
            ("brian2", "Comparing with Brian2", self._brian2),
            ("bitstream", f"Finishing the bitstream for {self.job.board}", self._bitstream),
        ]
        with self._building():
            for number, (name, title, work) in enumerate(plan, 1):
                self.steps.append(step := Step(name))
                if name in self.skip:
                    step.text = "as asked"
                elif number > 1 and self.fixed is None:
                    step.text = "nothing was learnt"
                else:
                    self._take(step, f"[{number}/{len(plan)}] {title}", work)

    def _take(self, step: Step, title: str, work: Callable[[Step, Advance], None]) -> None:
        began = time.monotonic()
        try:
            with showing(title) as advance:
                work(step, advance)
        except GliaflowError as error:
            if step.name == "golden" and isinstance(error, ValueError):
                raise  # bad input gets one message, and no report
            step.judge(False, str(error), error.exit_code)
        step.seconds = round(time.monotonic() - began, 1)

    @contextmanager
    def _building(self) -> Iterator[None]:
        """The slowest step needs nothing that is learnt, so it runs beside the others."""
        if "bitstream" in self.skip:
            yield
            return
        pool = ProcessPoolExecutor(1, timeout=10)
        try:
            self._build = pool.submit(
                _build, self.job.board, self._core, self.out, self.backend.baud
            )
            yield
        finally:
            pool.shutdown(kill_workers=True)

    def _learn(self, backend: str, advance: Advance) -> Learnt:
        model, curve = self.job.estimator(backend), list[tuple[int, ResumableEstimator]]()

        def watch(done: int, total: int) -> None:
            advance(done, total)
            if done < total and done * CURVE_POINTS >= (len(curve) + 1) * total:
                curve.append((model.updates_, copy(model)))

        self.job.learn(model, watch, every=0)  # so that the model is up to date at each call
        scores = self.job.score(model)
        if scores.name in ("", "H") or self.job.start is not None:
            return Learnt(model, scores, [])
        with warnings.catch_warnings(action="ignore"):  # about models that are not finished
            points = [(updates, self.job.score(early).value) for updates, early in curve]
        return Learnt(model, scores, [*points, (model.updates_, scores.value)])

    def _golden(self, step: Step, advance: Advance) -> None:
        self.fixed = self._learn("golden", advance)
        self._paths.keep(self.fixed.model, self.report)  # an older verdict must not pass for its
        self.results["model"] = self._paths.model
        scores = self.fixed.scores
        step.judge(scores.beats_constant is not False, scored(self.job, scores))

    def _float(self, step: Step, advance: Advance) -> None:
        assert self.fixed
        if not self.job.task.has_float:
            step.status, step.text = "n/a", "a rule of your own has no float reference"
            return
        self.real = self._learn("float", advance)
        real = self.real.scores
        self.results["float"] = real.as_json()
        lost = loss(real.name, real.value, self.fixed.scores.value)
        allowed = allowed_loss(real.name, real.value, real.rows)
        text = worded(real.values)
        if not lost <= allowed:
            text += f": fixed point loses {lost:.3g}, over the {allowed:.3g} allowed"
        step.judge(lost <= allowed, text)

    def _hardware(self, step: Step, advance: Advance) -> None:
        found = self.results["hardware"] = with_golden(
            self.job, self.backend, self.samples, advance
        )
        step.judge(not found["mismatches"], found.pop("summary"))

    def _regression(self, step: Step, advance: Advance) -> None:
        from ..sim.regression import regress

        assert self.fixed
        result = regress(
            REGRESSION_CASES,
            self.job.spec.seed,
            self.out / "regression",
            cores=[self._core],
            program=self.fixed.model.program_,
            options=[str(self._paths.model)],
            progress=advance,
        )
        self.results["regression"] = {"cases": result.cases, "failures": result.failures}
        cases = f"{len(result.directed)} directed and {result.cases} random cases"
        text = f"{len(result.failed)} of {cases} failed under cocotb"
        step.judge(not result.failures, ". ".join(filter(None, [text, result.first_failure])))

    def _brian2(self, step: Step, advance: Advance) -> None:
        from ..brian import compare_brian2, why_not_brian2

        assert self.fixed
        if reason := why_not_brian2(self.fixed.model):
            step.status, step.text = "n/a", reason
            return
        model, (X, y) = self.fixed.model, self.job.test_data
        found = compare_brian2(model, X, y, out=self.out / "brian2", short=True)
        self.results["brian2"] = found
        step.judge(found["passed"], "\n".join(found["failures"]) or found["summary"])

    def _bitstream(self, step: Step, advance: Advance) -> None:
        built = self.results["build"] = self._build.result()
        clock, fmax = built["clock_mhz"], built["fmax_mhz"]
        step.judge(True, f"{built['bitstream']} meets {clock:g} MHz (up to {fmax:g})")

    def as_json(self) -> dict[str, Any]:
        results = self.results
        return {
            "passed": not self.exit_code,
            "accuracy": None,
            **(self.fixed.scores.as_json() if self.fixed else {}),
            "mismatches": results.get("hardware", {}).get("mismatches"),
            "bitstream": results.get("build", {}).get("bitstream"),
            "report": self.report,
            **results,
            "steps": [asdict(step) for step in self.steps],
        }

    def summary(self) -> str:
        marks = {"passed": "ok", "failed": "FAIL", "skipped": "-", "n/a": "n/a"}
        lines = [
            f"{marks[step.status]:<5}{step.name:<12}" + step.text.replace("\n", "\n" + " " * 17)
            for step in self.steps
        ]
        return "\n".join([*lines, f"{self.verdict}. Report: {self.report}"])


def _build(board: str, core: CoreConfig, out: Path, baud: int | None) -> dict[str, Any]:
    from ..boards.build import build_bitstream

    return asdict(build_bitstream(find_board(board), core, out, baud))
