import subprocess
import sys
from dataclasses import replace

import pytest

from gliaflow.boards.catalogue import BOARDS, core_for, find_board
from gliaflow.errors import InputError
from gliaflow.golden_model.formats import Format
from gliaflow.golden_model.rules.supervised import Supervised

OWN_BOARD = """
from dataclasses import replace
from gliaflow.boards.catalogue import find_board

BOARD = replace(find_board("icebreaker"), name="mine", baud=115200)
"""


def test_a_board_is_found_by_name_by_file_or_as_itself(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_BOARD)
    assert find_board(" iCEBreaker ") is BOARDS["icebreaker"]
    mine = find_board(str(tmp_path / "mine.py"))
    assert (mine.name, mine.baud) == ("mine", 115200)
    assert find_board(mine) is mine


@pytest.mark.parametrize(
    ("text", "cause"),
    [(None, "no board file"), ("BOARD = 3", "must set BOARD"), ("BOARD = (", "SyntaxError")],
)
def test_a_bad_board_file_is_refused(tmp_path, text, cause):
    if text:
        (tmp_path / "mine.py").write_text(text)
    with pytest.raises(InputError, match=cause):
        find_board(tmp_path / "mine.py")


def test_an_unknown_name_lists_the_boards():
    with pytest.raises(InputError, match="icebreaker, ulx3s-25f, ulx3s-85f, tangnano9k"):
        find_board("ulx3s")


@pytest.mark.parametrize(
    "change",
    [
        {"name": "../up"},
        {"clock_mhz": float("nan")},
        {"baud": 0},
        {"uart_pins": ("4", "4")},
        {"uart_pins": ("4", "2\nset_io x 3")},
    ],
)
def test_impossible_settings_are_refused(change):
    with pytest.raises(InputError):
        replace(BOARDS["icebreaker"], **change)


def test_the_core_takes_the_programs_weight_format():
    program = Supervised((784, 64, 10), weight_format=Format.of(12)).program()
    assert core_for(BOARDS["icebreaker"], program).weight_format == Format.of(12)


@pytest.mark.parametrize(
    ("hidden", "advice"), [(64, "It fits icebreaker and ulx3s-85f$"), (400, "no bundled board")]
)
def test_a_network_too_big_is_told_where_it_fits(hidden, advice):
    with pytest.raises(
        InputError, match=f"words of weights, and there is room for 16,384.*{advice}"
    ):
        core_for(BOARDS["tangnano9k"], Supervised((784, hidden, 10)).program())


def test_the_catalogue_loads_no_tool():
    code = "import sys, gliaflow.boards.catalogue; sys.exit('amaranth' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
