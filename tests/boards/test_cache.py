import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gliaflow import ToolError
from gliaflow.boards.cache import cached


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GLIAFLOW_CACHE", str(tmp_path))


def test_runs_that_race_make_it_once_and_see_it_whole():
    made = []

    def make(folder):
        made.append(folder)
        time.sleep(0.1)
        (folder / "result").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        seen = pool.map(lambda _: (cached("k", 1, make) / "result").read_text(), range(4))
        assert list(seen) == ["whole"] * 4
    assert len(made) == 1


def test_an_interrupted_build_is_made_again_from_nothing():
    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("k", 1, interrupted)
    folder = cached("k", 1, lambda folder: (folder / "whole").touch())
    assert [path.name for path in folder.glob("[a-z]*")] == ["whole"]


def test_other_contents_get_another_folder():
    assert cached("k", "a", print) != cached("k", "b", print)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_text("wh")])
def test_a_file_that_is_lost_or_cut_short_is_made_again(harm):
    def make(folder):
        (folder / "simulator.so").write_text("whole")

    harm(cached("k", 1, make) / "simulator.so")
    assert (cached("k", 1, make) / "simulator.so").read_text() == "whole"


def test_a_cache_that_cannot_be_written_serves_what_it_has_and_names_the_cure(monkeypatch):
    def refused(*_, **__):
        raise OSError(30, "Read-only file system")

    folder = cached("k", 1, print)
    monkeypatch.setattr(Path, "mkdir", refused)
    assert cached("k", 1, print) == folder
    with pytest.raises(ToolError, match=r"Read-only file system\. Set GLIAFLOW_CACHE"):
        cached("k", 2, print)
