from dataclasses import replace

import pytest

from gliaflow.boards.catalogue import BOARDS
from gliaflow.boards.families import open_platform
from gliaflow.boards.families.ecp5_sites import place_weights
from gliaflow.errors import InputError


@pytest.mark.parametrize(
    ("board", "input_mhz", "mhz", "setting"),
    [
        ("icebreaker", 12, 36, (0, 47, 4, 1)),  # as icepll has it
        ("icebreaker", 48, 48, (0, 15, 4, 4)),
        ("ulx3s-85f", 25, 90, (1, 18, 5)),  # 25 × 18 / 5, with the oscillator at 450 MHz
        ("tangnano9k", 27, 54, (1, 2, 16)),  # 27 × 2, with the oscillator at 864 MHz
    ],
)
def test_pll_dividers(board, input_mhz, mhz, setting):
    _, family = open_platform(BOARDS[board])
    assert family.pll_setting(input_mhz * 10**6, mhz * 10**6) == setting


@pytest.mark.parametrize(("mhz", "cause"), [(60, "limited to 50 MHz"), (37, "36, 36.75, 37.5")])
def test_a_clock_that_the_part_cannot_have_is_refused(mhz, cause):
    _, family = open_platform(BOARDS["icebreaker"])
    with pytest.raises(InputError, match=cause):
        family.pll_setting(12 * 10**6, mhz * 10**6)


@pytest.mark.parametrize(
    ("platform", "cause"),
    [("amaranth_boards.icestick:ICEStickPlatform", "UP5K"), ("nowhere:Nothing", "cannot be made")],
)
def test_other_platforms_are_refused(platform, cause):
    with pytest.raises(InputError, match=cause):
        open_platform(replace(BOARDS["icebreaker"], platform=platform))


def weights(lanes, blocks):
    return [f"core.lane_{n}.weights.0.{k}" for n in range(lanes) for k in range(blocks)]


@pytest.mark.parametrize(
    ("device", "lanes", "blocks"), [("LFE5U-85F", 32, 5), ("LFE5U-25F", 16, 2)]
)
def test_each_lanes_block_rams_lie_side_by_side(device, lanes, blocks):
    sites = place_weights(device, [*weights(lanes, blocks), "core.vectors.0.0"])
    assert len(set(sites.values())) == len(sites) == lanes * blocks
    for lane in range(lanes):
        own = [site.split("/") for name, site in sites.items() if f"lane_{lane}." in name]
        columns = [int(x[1:]) for x, _, _ in own]
        assert len({y for _, y, _ in own}) == 1
        assert max(columns) - min(columns) < 3 * blocks


def test_a_lane_longer_than_a_row_is_left_to_nextpnr():
    assert place_weights("LFE5U-25F", weights(1, 40)) == {}
