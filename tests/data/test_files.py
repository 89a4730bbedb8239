"""Binary files, and several files side by side."""

import gzip
import struct

import numpy as np
import pytest
from numpy.lib import format as npy
from scipy.io import wavfile

from gliaflow import InputError
from gliaflow.data.files import read_table

IMAGES = np.arange(60, dtype=np.uint8).reshape(5, 3, 4)
ROWS = IMAGES.reshape(5, 12)


def idx(array, code=8):
    return struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape) + array.tobytes()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("array", [IMAGES, np.asfortranarray(IMAGES), IMAGES.astype(">f4")])
def test_npy(array):
    np.save("x.npy", array)
    assert np.array_equal(read_table("x.npy"), ROWS)


def test_npz_joins_its_arrays_or_gives_one():
    np.savez_compressed("d.npz", y=list("abcab"), X=IMAGES)
    table = read_table("d.npz")
    assert list(table) == ["y", *map(str, range(12))]
    assert table["y"].tolist() == list("abcab")
    assert np.array_equal(read_table("d.npz:X"), ROWS)
    with pytest.raises(InputError, match="it has y, X"):
        read_table("d.npz:x")


def test_idx_images_beside_their_labels(folder):
    (folder / "images.gz").write_bytes(gzip.compress(idx(IMAGES)))
    (folder / "labels").write_bytes(idx(np.arange(-2, 3).astype(">i2"), 0x0B))
    table = read_table(["images.gz", "labels"])
    assert np.array_equal(table, np.column_stack([ROWS, range(-2, 3)]))
    assert table.columns[-1] == "12"


def test_one_wav_equals_one_for_each_sensor():
    sound = np.arange(-20, 20, dtype=np.int16).reshape(-1, 2)
    for name, samples in {"both": sound, "a": sound[:, 0], "b": sound[:, 1]}.items():
        wavfile.write(name, 360, samples)
    joined = read_table(["a", "b"])
    assert joined.equals(read_table("both")) and np.array_equal(joined, sound)
    assert joined.attrs["sample_rate"] == 360
    wavfile.write("b", 250, sound[:, 1])
    with pytest.raises(InputError, match="b has 250 Hz"):
        read_table(["a", "b"])
    wavfile.write("b", 360, sound[1:, 1])
    with pytest.raises(InputError, match="a has 20, b has 19"):
        read_table(["a", "b"])


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.wav", "x.idx", "x.gz"])
def test_a_file_cut_short_anywhere_is_refused(folder, name):
    np.save("x.npy", ROWS)
    np.savez("x.npz", ROWS)
    wavfile.write("x.wav", 360, ROWS[:, :2].astype(np.int16))
    (folder / "x.idx").write_bytes(idx(IMAGES))
    (folder / "x.gz").write_bytes(gzip.compress(idx(IMAGES)))
    whole = (folder / name).read_bytes()
    for size in range(12, len(whole), 3):
        (folder / name).write_bytes(whole[:size])
        with pytest.raises(InputError, match=name):
            read_table(name)


def test_what_is_not_data_is_refused():
    np.save("objects.npy", np.array([{}]))
    np.save("complex.npy", np.ones(3, complex))
    for name, cause in {"objects.npy": "pickled", "complex.npy": "real", "no": "No such"}.items():
        with pytest.raises(InputError, match=cause):
            read_table(name)


def test_a_header_beyond_the_limits_is_refused_before_any_data(folder):
    with (folder / "x.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 784)}
        npy.write_array_header_1_0(file, header)
    (folder / "x.idx").write_bytes(struct.pack(">2xBB2I", 8, 2, 1, 10**6))
    for name in "x.npy", "x.idx":
        with pytest.raises(InputError, match="the limit is"):
            read_table(name)
