"""Binary files, and several files as one table."""

import gzip
import struct

import numpy as np
import pytest
from numpy.lib import format as npy
from scipy.io import wavfile

from gliaflow import InputError
from gliaflow.data.files import read_table
from gliaflow.data.layout import Layout

pytestmark = pytest.mark.filterwarnings("ignore::gliaflow.DataWarning")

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


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_tiny_file_that_claims_gigabytes_is_refused(folder, pack):
    with (folder / "x").open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9,)}
        )
    long_header = b"\x93NUMPY\2\0\xff\xff\xff\xff{"
    for content in (folder / "x").read_bytes(), struct.pack(">2xBBI", 14, 1, 10**9), long_header:
        (folder / "x").write_bytes(pack(content))
        with pytest.raises(InputError, match="x is damaged"):
            read_table("x")


def test_a_gzip_bomb_is_refused_before_it_is_unpacked(folder):
    (folder / "x.gz").write_bytes(gzip.compress(b"0,1\n" * (1 << 22)) * 600)  # 10 GB
    with pytest.raises(InputError, match="unpacks to over"):
        read_table("x.gz")


def test_a_gzipped_wav_is_the_wav(folder):
    sound = np.random.default_rng(0).integers(-999, 999, 6000).astype(np.int16)
    wavfile.write("x.wav", 8000, sound)
    (folder / "x.gz").write_bytes(gzip.compress((folder / "x.wav").read_bytes()))
    assert np.array_equal(read_table("x.gz")["0"], sound)


@pytest.mark.parametrize("zeroed", [[4], [40], [4, 40], [20], [22], [24, 28], [32]])
def test_a_wav_with_zeros_in_its_header_gets_a_message(folder, zeroed):
    wavfile.write("x.wav", 8000, np.arange(600, dtype=np.int16))
    content = bytearray((folder / "x.wav").read_bytes())
    for at in zeroed:
        content[at : at + 4] = bytes(4)
    (folder / "x.wav").write_bytes(content)
    with pytest.raises(InputError, match=r"x\.wav is"):
        read_table("x.wav")


def test_wavs_of_several_depths_are_read_in_the_counts_of_the_first():
    wavfile.write("a", 8000, np.int16([-16384, 0, 8192]))
    wavfile.write("b", 8000, np.float32([-0.5, 0, 0.25]))
    wavfile.write("c", 8000, np.uint8([64, 128, 160]))
    wavfile.write("d", 8000, np.int32([-(2**30), 0, 2**29]))
    assert read_table(list("abcd")).to_numpy().T.tolist() == [[-16384, 0, 8192]] * 4


NOISE = np.random.default_rng(0).normal(size=500)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b'{"a": 1, "y": 0}\n' * 9, "JSON"),
        (b'[\n  {"a": 1},\n  {"a": 2}\n]', "JSON"),
        (gzip.compress(b"[1.5, 2]\n[3, 4]\n"), "JSON"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"MATLAB 5.0 MAT-file, Platform: posix", "MATLAB"),
        (b"% made by Weka\n@RELATION iris\n", "ARFF"),
        (NOISE.tobytes(), "raw binary"),
        ((NOISE * 900).astype("i2").tobytes(), "raw binary"),
        ((NOISE * 9 + 2048).astype("u2").tobytes(), "raw binary"),
        ((NOISE * 9 + 128).astype("u1").tobytes(), "raw binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_refused_by_name(folder, content, kind):
    (folder / "x").write_bytes(content)
    with pytest.raises(InputError, match=f"x is .*{kind}"):
        read_table("x")


def texts(folder, *contents):
    for at, content in enumerate(contents):
        (folder / f"{at}.csv").write_text(content)
    return [f"{at}.csv" for at in range(len(contents))]


def test_files_with_the_same_columns_go_one_after_another(folder):
    files = texts(folder, "a,b\n1,2\n3,4\n", "B;A\n6;5\n8;7\n")
    assert read_table(files).to_dict("list") == {"a": [1, 3, 5, 7], "b": [2, 4, 6, 8]}
    assert read_table(files, Layout(join="columns")).shape == (2, 4)
    assert read_table(texts(folder, "id,a\n1,5\n2,6\n", "id,y\n1,7\n2,8\n")).shape == (2, 4)


@pytest.mark.parametrize(
    ("one", "other", "told"),
    [
        ("5,2\n3,4\n", "5,6\n7,8\n", "--join rows"),
        ("a,b\n1,2\n3,4\n", "a,b,c\n5,6,0\n7,8,0\n", "differ in 'a'"),
        ("id,a\n1,5\n2,6\n", "id,y\n2,8\n1,7\n", "differ in 'id'"),
        ("a,b\n1.5 mm,2\n2.5 mm,4\n", "a,b\n1.5 cm,2\n2.5 cm,4\n", "'a' is in cm"),
        ("size,mass\nmm,g\n1,2\n2,4\n", "size,mass\nmm,kg\n1,2\n2,4\n", "'mass' is in kg"),
    ],
)
def test_files_that_can_be_joined_in_two_ways_or_in_none_are_refused(folder, one, other, told):
    with pytest.raises(InputError, match=told):
        read_table(texts(folder, one, other))
