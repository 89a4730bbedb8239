"""SIGTERM, as a CI system or a job scheduler sends it."""

import subprocess
import sys
import time

import psutil

import gliaflow
from gliaflow.capture import check_capture


def start(line):
    command = [sys.executable, "-c", "from gliaflow.cli import main; main()", *line.split()]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    return found


def test_the_checkpoint_and_the_recording_are_kept(cli, tmp_path):
    process = start("train digits --epochs 100000 --record run.npz")
    (checkpoint,) = wait_for(lambda: list(tmp_path.glob("*/*.unfinished")), process)
    process.terminate()
    assert "is kept in" in process.communicate()[1] and process.returncode == 143
    model = gliaflow.load(checkpoint)
    found = check_capture(model, "run.npz")
    assert found["samples"] >= model.updates_ > 0 == found["mismatches"]


def test_no_tool_outlives_the_command(cli, tmp_path, monkeypatch):
    def synthesis():
        return [each for each in process.children(True) if "top.rpt" in each.cmdline()]

    monkeypatch.setenv("GLIAFLOW_CACHE", str(tmp_path))
    skipped = "".join(f" --skip-step {step}" for step in ("hardware", "regression", "brian2"))
    process = start(f"run digits{skipped}")
    tools = wait_for(synthesis, process)
    process.terminate()
    process.communicate()
    assert process.returncode == 143
    alive = psutil.wait_procs(tools, timeout=2)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)
