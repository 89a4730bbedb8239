"""Learning one job at many settings, to find the smallest design that works."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import pandas as pd

from ..boards.catalogue import find_board
from ..data.notes import warn
from ..errors import InputError, LearningError
from ..jobs.job import Job
from ..jobs.scores import Scores, is_cost, loss
from .backend_options import BackendOptions
from .checker import Checker
from .executor import map_jobs
from .progress import Advance

MAX_RUNS = 10_000
TIMED_SAMPLES = 256  # cycles depend on the data's zeros, so they are counted on real samples

Settings = dict[str, Any]


@dataclass(frozen=True)
class Sweep:
    table: pd.DataFrame  # one row for each design, the smallest first
    runs: pd.DataFrame  # one row for each design and seed
    keys: tuple[str, ...]
    score: str
    pick: int | None  # the row of the smallest design that fits and scores near the best


def default_axes(job: Job) -> dict[str, list[Any]]:
    """The spec's own size, a half and a quarter of it, each at three widths of weight."""
    settings, axes = job.estimator().get_params(), dict[str, list[Any]]()
    if job.start is None and (hidden := settings.get("hidden")):
        least = settings.get("n_components") or 1
        axes["hidden"] = [[max(width // part, least) for width in hidden] for part in (4, 2, 1)]
    if job.start is None and "weight_bits" in settings:
        axes["weight_bits"] = [8, 12, 16]
    return axes


def sweep(
    job: Job,
    axes: Mapping[str, Sequence[Any]],
    seeds: int,
    within: float,
    scheduler: str | None,
    advance: Advance,
) -> Sweep:
    if (count := seeds * prod(map(len, axes.values()))) > MAX_RUNS:
        raise InputError(f"that is {count:,} runs, and a sweep takes at most {MAX_RUNS:,}")
    grid = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    designs = list({repr(settings): settings for settings in grid}.values())
    board, first_seed = find_board(job.board), job.spec.seed
    jobs = [job.varied(each, first_seed + n) for each in designs for n in range(seeds)]
    programs = [each.program for each in jobs[::seeds]]  # refuses a bad setting before any run

    outcomes = []
    for scores, why, notes in map_jobs(_learn, jobs, scheduler):
        outcomes.append((scores, why))
        warn(notes)
        advance(len(outcomes), len(jobs) + len(designs))
    first = next((scores for scores, _ in outcomes if scores), None)
    if first is None:
        raise LearningError(outcomes[0][1] or "this rule reports no H, so it has no score to sweep")
    score = first.name

    runs = pd.DataFrame(
        {
            **_shown(designs[n // seeds]),
            "seed": each.spec.seed,
            score: None,
            **scores.values,
            "constant": scores.constant.get(score),
            **{f"recall({label})": share for label, share in scores.recall.items()},
            "failure": why,
        }
        for n, (each, (scores, why)) in enumerate(zip(jobs, outcomes, strict=True))
    )
    rows = []
    for n, cycles in enumerate(_cycles(jobs[::seeds])):
        advance(len(jobs) + n + 1, len(jobs) + len(designs))
        program, own = programs[n], slice(n * seeds, (n + 1) * seeds)
        found, learnt = runs[score].iloc[own].astype(float), [s for s, _ in outcomes[own] if s]
        recall = pd.DataFrame([scores.recall for scores in learnt]).mean()
        rows.append(
            _shown(designs[n])
            | {score: found.mean(), "spread": found.std(), "failed": int(found.isna().sum())}
            | {"constant": runs["constant"].iloc[own].astype(float).mean()}
            | {"learns": bool(learnt) and all(s.beats_constant is not False for s in learnt)}
            | ({"least_recall": recall.min()} if len(recall) else {})
            | {"memory_bits": program.weight_count * program.weight_format.bits, "cycles": cycles}
            | {"fits": board.shortage(program) is None}
        )
    table = pd.DataFrame(rows).sort_values("memory_bits", kind="stable", ignore_index=True)
    return Sweep(table, runs, tuple(axes), score, _pick(table, score, within))


def _learn(job: Job) -> tuple[Scores, str | None, list[str]]:
    """The scores, or why there are none; and its notes, for it may run in another process."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            scores, why = job.score(job.fitted()), None
        except LearningError as error:
            scores, why = Scores(), str(error)
    return scores, why, [str(each.message) for each in caught]


def _cycles(jobs: Sequence[Job]) -> Iterator[float | None]:
    """Clock cycles for each run of "learn", counted in the board's RTL.

    They do not depend on the weights' format, so one simulator serves every design.
    """
    counted: dict[str, float | None] = {}
    for job in jobs:
        widest = {"weight_bits": None, "weight_fraction": None, "learning_rate": None}
        timed = job.varied(widest, job.spec.seed)
        if (key := repr(timed.spec)) not in counted:
            fits = find_board(job.board).shortage(timed.program) is None
            counted[key] = _count_cycles(timed) if fits else None
        yield counted[key]


class _Enough(Exception):
    pass


def _count_cycles(job: Job) -> float | None:
    def stop(done: int, total: int) -> None:
        raise _Enough

    with (
        Checker(BackendOptions("rtl", job.board), limit=TIMED_SAMPLES) as checker,
        suppress(_Enough, LearningError),
    ):
        job.learn(job.estimator(checker.backend()), stop)
    return checker.result()["cycles_per_sample"]


def _shown(settings: Settings) -> Settings:
    """Hidden layers are written as the option takes them, so that a row can be typed back."""
    return {
        key: "x".join(map(str, value)) or "none" if isinstance(value, list) else value
        for key, value in settings.items()
    }


def _pick(table: pd.DataFrame, score: str, within: float) -> int | None:
    sound = table[table["fits"] & table["learns"] & (table["failed"] == 0)]
    if sound.empty:
        return None
    best = sound[score].min() if is_cost(score) else sound[score].max()
    near = sound[[loss(score, best, value) <= within * abs(best) for value in sound[score]]]
    order = near.sort_values(["memory_bits", score], ascending=[True, is_cost(score)])
    return int(order.index[0])
