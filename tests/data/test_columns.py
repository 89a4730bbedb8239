"""Targets, signals, windows and the encoding of tables."""

import pickle

import numpy as np
import pandas as pd
import pytest

from gliaflow import DataWarning, InputError
from gliaflow.data import columns
from gliaflow.data.encoding import Encoder
from gliaflow.data.files import read_table
from gliaflow.data.sliding import slid

NAN = np.nan
pytestmark = pytest.mark.filterwarnings("ignore::gliaflow.DataWarning")


def test_a_column_is_found_by_name_before_position():
    table = pd.DataFrame(columns=["1", "Body mass", "0"])
    keys = "0", 0, "-1", "2", "body_mass"
    assert [columns.find_column(table, key) for key in keys] == ["0", "1", "0", "0", "Body mass"]
    with pytest.raises(InputError, match="did you mean 'Body mass'"):
        columns.find_column(table, "Body mas")


def test_a_repeated_name_is_no_target(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,a\n1,2,3\n")
    table = read_table(tmp_path / "t.csv")
    assert columns.split_target(table, -1)[1].tolist() == [3]
    with pytest.raises(InputError, match="several columns are named 'a'"):
        columns.split_target(table, "a")


def test_rows_with_no_target_are_counted_and_labels_keep_their_zeros(tmp_path):
    (tmp_path / "t.csv").write_text("x,code\n1,007\n2,\n3,120\n4,007\n")
    X, y, dropped = columns.split_target(read_table(tmp_path / "t.csv"), "code")
    assert (X["x"].tolist(), y.tolist(), dropped) == ([1, 3, 4], ["007", "120", "007"], 1)


@pytest.mark.parametrize(
    ("y", "label"),
    [
        (["a", "b"], True),
        ([3.0, 5, 8] * 9, True),
        (list(range(47)) * 20, True),
        ([0.5, 1.5] * 9, False),
        (list(range(100, 900, 7)), False),
        (np.random.default_rng(0).poisson(20, 5000), False),
    ],
)
def test_is_label(y, label):
    assert columns.is_label(y) is label


def test_signals_bridge_their_gaps():
    table = pd.DataFrame({"a": [NAN, 2, NAN, 6], "b": [1, 2, 3, 4]})
    assert columns.missing_cells(table) == 2
    assert columns.signals(table).T.tolist() == [[2, 2, 4, 6], [1, 2, 3, 4]]
    with pytest.raises(InputError, match="'c' holds text"):
        columns.signals(table.assign(c="x"))


def test_windows_are_views_and_keep_text():
    data = np.arange(8).reshape(4, 2)
    table = pd.DataFrame(data, columns=["a", "b"], copy=False)
    slid = columns.windows(table, 3)
    assert list(slid)[::5] == ["a[-2]", "b[0]"]
    assert slid.to_numpy().tolist() == [[0, 1, 2, 3, 4, 5], [2, 3, 4, 5, 6, 7]]
    assert np.shares_memory(slid.to_numpy(), data)
    assert columns.windows(table.assign(b=list("wxyz")), 2).iloc[2].tolist() == [4, "y", 6, "z"]
    with pytest.raises(InputError, match="window is 5"):
        columns.windows(table, 5)


TABLE = pd.DataFrame(
    {
        "Id": range(12),
        "name": list("abcdefghijkl"),
        "size": [10, 20, 30, NAN] * 3,
        "kind": ["07", "b", None] * 4,
        "blank": NAN,
    }
)


def test_encoding():
    encoder = Encoder.fit(TABLE)
    assert encoder.inputs == ["size", "size is missing", "kind=07", "kind=b"]
    assert (encoder.missing, len(encoder.notes)) == (7, 3)
    assert encoder.matrix(TABLE)[1:4].tolist() == [[20, 0, 0, 1], [30, 0, 0, 0], [20, 1, 1, 0]]


def test_a_later_table_is_matched_by_meaning():
    encoder = Encoder.fit(TABLE)
    later = pd.DataFrame({"KIND": [7, "B", "new"], "other": 0, "Size": [1, 2, 3]})
    assert encoder.matrix(later).tolist() == [[1, 0, 1, 0], [2, 0, 0, 1], [3, 0, 0, 0]]
    new, respelt = encoder.notes_on_text(later)
    assert "1 cells hold text that is new" in new and "'B' is read as 'b'" in respelt
    with pytest.raises(InputError, match="needs a column 'size'"):
        encoder.matrix(later.drop(columns="Size"))
    with pytest.raises(InputError, match="row 2 has 'big'"):
        encoder.matrix(later.assign(Size=[1, "big", 3]))


def test_a_python_caller_is_told_what_is_left_out_and_what_is_filled_in():
    with pytest.warns(DataWarning) as caught:
        Encoder.fit(TABLE).matrix(TABLE.replace("b", "new"))
    told = "\n".join(str(each.message) for each in caught)
    for part in "'Id' is left out", "'name' is left out", "7 cells are missing", "such as 'new'":
        assert told.count(part) == 1


def test_an_encoder_refuses_another_unit(tmp_path):
    def lengths(unit):
        (tmp_path / "t.csv").write_text(f"length,z\n1.5 {unit},1\n2.5 {unit},2\n")
        return read_table(tmp_path / "t.csv")

    encoder = Encoder.fit(lengths("mm"))
    assert encoder.matrix(lengths(""))[:, 0].tolist() == [1.5, 2.5]
    with pytest.raises(InputError, match="'length' is in cm, but the model learnt mm"):
        encoder.matrix(lengths("cm"))


def test_windows_with_text_and_gaps_hold_each_row_once():
    rows = pd.concat([TABLE[["size", "kind"]]] * 200, ignore_index=True)
    lazy = slid(rows, 16)
    encoder = Encoder.fit(lazy)
    matrix = encoder.matrix(lazy)
    assert np.array_equal(matrix, encoder.matrix(columns.windows(rows, 16)))
    assert np.shares_memory(matrix[0], matrix[15])
    assert np.array_equal(encoder.matrix(lazy.iloc[::-1]), matrix[::-1])
    assert len(pickle.dumps(lazy)) < 2 * len(pickle.dumps(rows))


def test_plain_numbers_are_not_copied():
    data = np.zeros((9, 4), np.uint8)
    table = pd.DataFrame(data, copy=False)
    assert np.shares_memory(Encoder.fit(table).matrix(table), data)
