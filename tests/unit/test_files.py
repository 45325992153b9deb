import errno
import os
import stat
from pathlib import Path

import pytest

from integration.util.files import create_atomically, write_atomically


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_new_file_follows_the_umask_and_an_existing_one_keeps_its_mode(tmp_path):
    path, plain = tmp_path / "sync.prom", tmp_path / "plain"
    plain.write_bytes(b"")
    write_atomically(path, b"first")
    assert path.stat().st_mode == plain.stat().st_mode

    path.chmod(0o604)
    write_atomically(path, b"second")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"second", 0o604)


def test_a_symlink_stays_and_its_target_is_written(tmp_path):
    link = tmp_path / "link"
    link.symlink_to("target")
    for content in (b"created", b"replaced"):
        write_atomically(link, content)
        assert link.is_symlink()
        assert (tmp_path / "target").read_bytes() == content


def test_a_fifo_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with os.fdopen(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "fifo", b"report")
        assert reader.read() == b"report"


def test_a_file_named_by_its_descriptor_is_not_replaced(tmp_path):
    with (tmp_path / "redirected").open("w+b") as file:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{file.fileno()}")
        write_atomically(tmp_path / "stdout", b"report")
        assert file.read() == b"report"


def test_a_file_that_is_a_mount_point_is_written_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "replace", failing(errno.EBUSY))
    write_atomically(tmp_path / "report", b"new")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"new"]


def test_creating_overwrites_nothing_and_leaves_nothing_after_a_failure(tmp_path, monkeypatch):
    create_atomically(tmp_path / "first", b"kept")
    with pytest.raises(FileExistsError):
        create_atomically(tmp_path / "first", b"other")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    with pytest.raises(OSError, match="No space"):
        create_atomically(tmp_path / "second", b"lost")
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"kept"]
