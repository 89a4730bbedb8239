import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from gliaflow.cli import main


def gliaflow(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_icebreaker_bitstream_meets_timing(tmp_path):
    done = gliaflow("build", "--board", "icebreaker", "--out", tmp_path, "--json")
    assert done.exit_code == 0, done.stderr
    built = json.loads(done.stdout)
    assert Path(built["bitstream"]).stat().st_size > 100_000
    assert built["fmax_mhz"] >= built["clock_mhz"] == 36
    assert built["seed"] == 1  # each further seed would add half a minute to a first run
    assert built["resources"]["single_port_rams"] == {"used": 4, "available": 4}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--board", "icebroker"], "must be one of"),
        (["--clock", "51"], "limited to 50 MHz"),
        (["--baud", "20000000"], "baud"),
        (["--uart-pins", "4", "4"], "two different pins"),
        (["--standalone"], "needs the model"),
        (["--step", "1"], "--standalone"),
    ],
)
def test_bad_options_are_refused_before_any_tool_runs(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.delattr("gliaflow.boards.synthesis.cached")
    done = gliaflow("build", *arguments, "--out", tmp_path / "out")
    assert done.exit_code == 2
    assert cause in done.stderr.splitlines()[-1]


def test_boards_lists_capacity_and_speed():
    listed = {
        board["name"]: board for board in json.loads(gliaflow("boards", "--json").stdout)["boards"]
    }
    assert listed["icebreaker"]["weights"] == 65536
    assert listed["icebreaker"]["peak_updates_per_s"] == 72_000_000
    assert [line.split()[0] for line in gliaflow("boards").stdout.splitlines()[1:]] == list(listed)
