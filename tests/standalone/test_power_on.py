"""The iCEBreaker's netlist, with its own reset, at its UART pins."""

from dataclasses import replace

import numpy as np
import pytest

from gliaflow.boards.catalogue import find_board
from gliaflow.hdl.standalone import GAP_BYTES
from gliaflow.standalone import standalone_design
from gliaflow.standalone.power_on import converse, power_on

BOARD = replace(find_board("icebreaker"), baud=3_000_000)


@pytest.fixture(scope="module")
def design(denoiser):
    return standalone_design(denoiser, BOARD)[1]


def test_from_power_on_the_netlist_equals_the_golden_model(design, recordings):
    readings = recordings[1][3000:3100].copy()
    readings[50:52] = [[-32768, 32767], [32767, 0]]
    pins = power_on(design, BOARD)
    first = converse(pins, design, readings[:70])  # these begin to arrive while it still boots
    pins.write(b"\x12\x34\x56")  # a sample that lost a byte
    assert pins.run(3 + GAP_BYTES + 1) == b""
    rest = converse(pins, design, readings[70:])
    assert np.array_equal(np.vstack([first, rest]), design.image.golden_answers(readings))
    assert pins.run(30) == b""
