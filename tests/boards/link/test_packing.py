from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gliaflow.boards.link.packing import pack


@pytest.mark.parametrize(
    ("words", "packed"),
    [
        ([], ""),
        ([0] * 65, "3f 00"),
        ([16, 0, 4080], "42 01 00 ff"),
        ([256, 4096, 0xFF00], "82 01 10 ff"),
        ([0x1234, 1], "c1 34 12 01 00"),
        ([0] * 9 + [48] + [0] * 9, "08 40 03 08"),
    ],
)
def test_the_bytes_are_as_the_docs_say(words, packed):
    assert pack(np.array(words, np.uint16)) == bytes.fromhex(packed)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from([0, 16, 256, 4096, 1]), min_size=1, max_size=6))
def test_no_packing_is_shorter(words):
    fitting = {0: "zfcw", 16: "fw", 256: "fcw", 4096: "cw", 1: "w"}
    size = {"z": 0, "f": 1, "c": 1, "w": 2}
    choices = product(*(fitting[word] for word in words))
    shortest = min(len(list(groupby(way))) + sum(map(size.get, way)) for way in choices)
    assert len(pack(np.array(words, np.uint16))) == shortest


def test_words_with_no_pattern_grow_by_one_byte_in_128():
    words = np.random.default_rng(0).integers(0, 1 << 16, 6400, np.uint16)
    assert len(pack(words)) <= 2 * 6400 + 100 + 1
