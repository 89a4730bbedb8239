"""The link alone, pin to pin, around a core that gives its words back."""

import numpy as np
import pytest
from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from hypothesis import given, settings
from hypothesis import strategies as st

from gliaflow import ToolError
from gliaflow.boards.link.driver import LinkDriver
from gliaflow.boards.link.frames import FrameReader, frame
from gliaflow.hdl.core import Reply
from gliaflow.hdl.link.protocol import ESCAPE, FLAG, Request, Status
from gliaflow.hdl.link.system import Linked
from gliaflow.hdl.verilog import to_verilog
from gliaflow.sim.line import Noise, SimulatedLine
from gliaflow.sim.uart import UartSimulator

THINK, THINKING_CLOCKS = 0xBEEF, 1 << 20
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


class Echo(wiring.Component):
    """After the word THINK it is busy and silent for a while."""

    input: In(stream.Signature(16))
    output: Out(stream.Signature(Reply))
    idle: Out(1)

    def elaborate(self, platform):
        m = Module()
        thinking = Signal(range(THINKING_CLOCKS + 1))
        m.d.comb += [
            self.idle.eq(thinking == 0),
            self.output.payload.data.eq(self.input.payload),
            self.output.valid.eq(self.input.valid & self.idle),
            self.input.ready.eq(self.output.ready & self.idle),
        ]
        with m.If(~self.idle):
            m.d.sync += thinking.eq(thinking - 1)
        with m.Elif(self.input.valid & self.input.ready & (self.input.payload == THINK)):
            m.d.sync += thinking.eq(THINKING_CLOCKS)
        return m


class EchoDriver(LinkDriver):
    def identify(self):
        assert self.exchange(np.array([7], np.uint16), 1) == [7]


@pytest.fixture(scope="module")
def switch_on():
    """At a low rate, seconds of the host's patience take few clocks."""
    sources = {"echo.v": to_verilog(Linked(Echo(), 3e6, 1_000_000), "echo")}
    return lambda baud=12_000_000, skew=1: UartSimulator("echo", sources, (), 3 * baud * skew, baud)


def random_words(count, seed=0):
    words = np.random.default_rng(seed).integers(0, 1 << 16, count, np.uint16)
    return words[words != THINK]


def echoes(driver, words):
    return np.array_equal(driver.exchange(words, len(words)), words)


def test_a_clean_line_carries_80_percent_payload_both_ways_at_once(switch_on):
    board, words = switch_on(), random_words(70_000)  # both positions wrap
    driver = EchoDriver(SimulatedLine(board))
    assert echoes(driver, words)
    assert words.nbytes / board.seconds >= 0.8 * board.baud / 10
    assert driver.session.retries == 0


@pytest.mark.parametrize(("rate", "count"), [(0.001, 70_000), (0.01, 3_000)])
def test_each_word_arrives_once_through_noise(switch_on, rate, count):
    line = SimulatedLine(switch_on(1_000_000), Noise(rate), latency=0.001)
    driver = EchoDriver(line)
    assert all(echoes(driver, words) for words in np.array_split(random_words(count), 9))
    assert line.noise.faults > 100
    assert not driver.session.replies


@pytest.mark.parametrize("skew", [0.98, 1.02])
def test_the_boards_clock_may_be_2_percent_off(switch_on, skew):
    driver = EchoDriver(SimulatedLine(switch_on(skew=skew)))
    assert echoes(driver, random_words(2000))
    assert driver.session.retries == 0


@pytest.mark.parametrize("seed", range(4))
def test_whole_pieces_may_be_lost_or_come_again_later(switch_on, seed):
    rng = np.random.default_rng(seed)

    def stutter():
        past = []

        def damage(data):
            past.extend([data] if data else [])
            if not data or rng.random() > 0.1:
                return data
            return data + b"".join(past[-rng.integers(1, 12) :]) if rng.random() < 0.5 else b""

        return damage

    line = SimulatedLine(switch_on(1_000_000))
    driver, write, read = EchoDriver(line), line.write, line.read
    to_board, to_host = stutter(), stutter()
    line.write, line.read = lambda data: write(to_board(data)), lambda: to_host(read())
    assert echoes(driver, random_words(8000))


word = st.one_of(
    st.just(0),
    st.integers(0, 255).map(lambda byte: byte << 4),
    st.integers(0, 255).map(lambda byte: byte << 8),
    st.sampled_from([FLAG * 0x101, ESCAPE * 0x101, 0x85A4]),
    st.integers(0, THINK - 1),
)


@seeded
@given(st.lists(st.tuples(word, st.sampled_from([1, 1, 2, 63, 64, 65, 300])), max_size=12))
def test_any_words_survive_packing_and_framing(switch_on, runs):
    words = np.array([value for value, count in runs for _ in range(count)], np.uint16)
    assert echoes(EchoDriver(SimulatedLine(switch_on())), words)


@seeded
@given(st.binary(max_size=200), st.integers(1, 12))
def test_a_session_survives_any_garbage(switch_on, garbage, times):
    board = switch_on()
    driver = EchoDriver(SimulatedLine(board))
    board.write(garbage * times)  # up to twice the buffer, with no flag
    assert echoes(driver, random_words(300))


def request(payload=b"", **fields):
    return frame(Request.const(fields).as_bits().to_bytes(6, "little") + payload)


def last_status(board, data):
    board.write(data)
    body = FrameReader().feed(board.run(len(data) + 400))[-1]
    return Status.from_bits(int.from_bytes(body[:8], "little"))


def test_the_board_keeps_only_frames_that_are_in_a_session_in_order_and_fit(switch_on):
    board, think = switch_on(), b"\xc0" + THINK.to_bytes(2, "little")
    status = last_status(board, request(think, tag=1))
    assert (status.tag, status.linked, status.received) == (1, 0, 0)
    status = last_status(board, request(open=1) + request(think, tag=2, position=1))
    assert (status.tag, status.linked, status.received) == (2, 1, 0)
    status = last_status(board, request(think + b"\0\0\0", tag=3))
    assert (status.received, status.busy, status.buffer) == (6, 1, 10)
    room = status.consumed + 1024 - 4 - status.received
    assert last_status(board, request(bytes(room + 1), position=6)).received == 6
    assert last_status(board, request(bytes(room), position=6)).received == 6 + room


def test_a_long_quiet_computation_is_not_a_dead_board(switch_on):
    board = switch_on(20_000)
    driver = EchoDriver(SimulatedLine(board))
    assert echoes(driver, np.array([THINK, *range(2000)], np.uint16))
    assert board.seconds > 15
    assert driver.session.retries == 0


def test_a_reply_that_never_comes_ends_the_session(switch_on):
    driver = EchoDriver(SimulatedLine(switch_on(20_000)))
    with pytest.raises(ToolError, match="answers, but nothing moves"):
        driver.exchange(random_words(5), 6)
    with pytest.raises(ToolError, match="has ended"):
        driver.exchange(random_words(1), 1)


def test_a_board_that_was_reset_is_noticed(switch_on):
    line = SimulatedLine(switch_on())
    driver = EchoDriver(line)
    line.simulator = switch_on()
    with pytest.raises(ToolError, match="was reset"):
        driver.exchange(random_words(5), 5)


def test_a_cut_cable_is_noticed_after_five_seconds(switch_on):
    line = SimulatedLine(switch_on(20_000))
    driver = EchoDriver(line)
    line.noise = lambda data: b""
    with pytest.raises(ToolError, match="stopped answering"):
        driver.exchange(random_words(5), 5)
    assert 5 < line.now() < 6


def test_the_wrong_baud_rate_is_named(switch_on):
    with pytest.raises(ToolError, match=r"no gliaflow design answers .* at 20,000 baud"):
        EchoDriver(SimulatedLine(switch_on(20_000, skew=4)))


def test_the_simulator_reads_what_is_asked_and_keeps_the_rest(switch_on):
    board = switch_on()
    board.write(request(tag=9))
    assert board.read(2, patience=0.001) == bytes([FLAG, 9])
    assert len(board.read(100, patience=0.001)) == 7 + 4 + 1
    board.close()
    with pytest.raises(ToolError, match="closed"):
        board.run(1)
