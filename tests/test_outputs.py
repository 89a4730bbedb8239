"""Files are written whole or not at all."""

import os

import pytest

from gliaflow import InputError
from gliaflow.outputs import check_folder, write_atomically, write_together


def test_no_file_is_replaced_unless_all_can_be_written(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(InputError, match="cannot write"):
        write_together({tmp_path / "a": b"new", tmp_path / "a" / "b": b"new"})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a").touch(0o600)
    write_atomically(tmp_path / "a", b"new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="a folder or a device"):
        write_atomically(tmp_path / "pipe", b"new")


def test_a_folder_is_checked_without_being_made(tmp_path):
    check_folder(tmp_path / "new" / "deeper")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        check_folder(tmp_path / "file" / "deeper")
