"""Runs independent jobs on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from ..errors import InputError, ToolError

Job = TypeVar("Job")
Result = TypeVar("Result")

PATIENCE_SECONDS = 10


def map_jobs(
    function: Callable[[Job], Result], jobs: Iterable[Job], scheduler: str | None = None
) -> Iterator[Result]:
    """Like `map`: the results come in the jobs' order, wherever they were worked out.

    A job may run on another machine, and again if its worker is lost. So it should carry all that
    it needs, and return all that it makes.
    """
    jobs = list(jobs)
    if scheduler is not None:
        return _on_cluster(function, jobs, scheduler)
    workers = max(1, min(len(jobs), cpu_count()))
    return Parallel(workers, return_as="generator", batch_size=1)(map(delayed(function), jobs))


def _on_cluster(
    function: Callable[[Job], Result], jobs: list[Job], scheduler: str
) -> Iterator[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise ToolError("--scheduler needs Dask: pip install 'gliaflow[dask]'") from error
    try:
        client = Client(scheduler, timeout=PATIENCE_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{scheduler!r} is not an address such as tcp://host:8786") from error
    except OSError as error:
        raise ToolError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        try:
            # Dask would look for tasks inside a job's tuples and lists, so each is closed over.
            futures = [client.submit(lambda job=job: function(job), pure=False) for job in jobs]
            for future in futures:
                yield future.result()
        except KilledWorker as error:
            raise ToolError(f"a job ended every worker that took it: {error}") from error
