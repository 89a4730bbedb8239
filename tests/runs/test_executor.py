import os
import socket
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from gliaflow.errors import InputError, ToolError
from gliaflow.runs import executor
from gliaflow.runs.executor import map_jobs
from gliaflow.sim.regression import regress
from gliaflow.sim.regression.cases import CORES


@pytest.fixture(scope="module")
def cluster():
    """A real scheduler and two worker processes, on loopback."""
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, scheduler_kwargs={"dashboard": False}, **settings) as cluster:
        yield cluster


def test_local_results_keep_the_jobs_order():
    assert list(map_jobs(lambda n: time.sleep(n / 20) or n, [3, 0, 2, 1])) == [3, 0, 2, 1]
    assert list(map_jobs(abs, [])) == []


def test_a_regression_is_the_same_when_a_worker_is_lost(cluster, tmp_path):
    victim = tmp_path / "victim"

    def on_cluster(function, batches):
        def die_once(batch):
            returns = function(batch)
            if batch.numbers[0] == 500 and not victim.exists():
                victim.write_text(str(os.getpid()))
                os._exit(1)
            return returns

        return map_jobs(die_once, batches, cluster.scheduler_address)

    settings = {"first": 496, "cores": CORES[:1]}  # two batches
    here = regress(8, 0, tmp_path / "here", **settings)
    there = regress(8, 0, tmp_path / "there", mapper=on_cluster, **settings)
    assert int(victim.read_text()) != os.getpid()
    assert here.cases == 8 and here.outcomes == there.outcomes and here.lines() == there.lines()


def test_a_job_is_data_and_its_error_is_kept(cluster):
    def check(job):
        if isinstance(job, Path):
            raise InputError("no such file")
        return job

    results = map_jobs(check, [(abs, -1), Path()], cluster.scheduler_address)
    assert next(results) == (abs, -1)
    with pytest.raises(InputError, match="no such file"):
        next(results)


def test_a_scheduler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setattr(executor, "PATIENCE_SECONDS", 0.5)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # and it never listens
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ToolError, match=address):
            list(map_jobs(abs, [1], address))
    with pytest.raises(InputError, match="not an address"):
        list(map_jobs(abs, [1], "nonsense://"))
