from hypothesis import given, settings
from hypothesis import strategies as st

from gliaflow.boards.link.frames import FrameReader, frame
from gliaflow.hdl.link.protocol import ESCAPE, FLAG, FLIP

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
byte = st.sampled_from([FLAG, ESCAPE, FLAG ^ FLIP, ESCAPE ^ FLIP]) | st.integers(0, 255)
bodies = st.lists(byte, min_size=6, max_size=136).map(bytes)


def test_a_frame_is_as_the_docs_say():
    # 0xCBF43926 is the published check value of CRC-32.
    assert frame(b"123456789") == b"\xa5123456789\x26\x39\xf4\xcb\xa5"
    assert frame(b"\xa5\xa4").startswith(b"\xa5\xa4\x85\xa4\x84")


@seeded
@given(st.lists(bodies, max_size=4), st.integers(1, 300))
def test_frames_come_back_in_whatever_pieces_they_arrive(sent, piece):
    line, reader = frame(*sent), FrameReader()
    pieces = [line[at : at + piece] for at in range(0, len(line), piece)]
    assert [body for data in pieces for body in reader.feed(data)] == sent


@seeded
@given(st.lists(byte, max_size=400).map(bytes), bodies)
def test_the_frame_after_any_garbage_is_found(garbage, body):
    assert FrameReader().feed(garbage + frame(body))[-1] == body


@seeded
@given(bodies, st.data())
def test_no_damaged_byte_gives_another_body(body, data):
    line = frame(body)
    at, wrong = data.draw(st.integers(0, len(line) - 1)), data.draw(byte)
    for instead in b"", bytes([wrong]), bytes([line[at]] * 2):
        found = FrameReader().feed(line[:at] + instead + line[at + 1 :])
        assert {other for other in found if other} <= {body}


def test_a_line_that_never_sends_a_flag_takes_no_memory():
    reader = FrameReader()
    for _ in range(100):
        assert reader.feed(bytes(10_000)) == []
    assert len(reader._unfinished) < 300
