"""Writes a file so that a reader sees its old content or its new content, and never a part."""

import errno
import io
import os
import re
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

# A function writes a large file piece by piece, so that it is never in memory as a whole.
Content = bytes | Callable[[BinaryIO], None]

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/.+/fd")
# The folder is read-only or sticky, or the file is a mount point. The file itself may still be writable.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


def write_atomically(path: Path, content: Content, mode: int = 0o666) -> None:
    """A symlink is followed. A pipe, a device or a file that cannot be replaced is written in place.

    A new file gets `mode`, less the umask.
    """
    if path.exists() and (not path.is_file() or _is_descriptor(path)):
        _write_in_place(path, content)
        return
    try:
        _replace(Path(os.path.realpath(path)), content, mode)
    except OSError as error:
        if error.errno not in _CANNOT_REPLACE:
            # The error would otherwise name the temporary file.
            raise OSError(error.errno, error.strerror, str(path)) from None
        _write_in_place(path, content)


def create_atomically(path: Path, content: bytes) -> None:
    """Raises FileExistsError if the name is taken. A failed write leaves no file."""
    path.touch(exist_ok=False)
    try:
        write_atomically(path, content)
    except OSError:
        path.unlink()
        raise


def as_bytes(content: Content) -> bytes:
    buffer = io.BytesIO()
    _write(buffer, content)
    return buffer.getvalue()


def _write(file: BinaryIO, content: Content) -> None:
    if isinstance(content, bytes):
        file.write(content)
    else:
        content(file)


def _write_in_place(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        _write(file, content)


def _is_descriptor(path: Path) -> bool:
    """/dev/stdout may lead to a regular file, which its opener would lose if it were replaced."""
    while not _DESCRIPTOR_FOLDER.fullmatch(os.path.realpath(path.parent)):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _replace(path: Path, content: Content, mode: int) -> None:
    # Not from tempfile, whose files ignore the umask and are readable only by their owner.
    temporary = path.with_name(f".soda-collibra-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            _copy_permissions(path, temporary)
            _write(file, content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _copy_permissions(source: Path, target: Path) -> None:
    try:
        previous = source.stat()
    except FileNotFoundError:
        return
    if hasattr(os, "chown"):
        # Any member may set the group, but only root may set the owner.
        with suppress(OSError):
            os.chown(target, -1, previous.st_gid)
            os.chown(target, previous.st_uid, -1)
    with suppress(OSError):  # Some network file systems have no modes.
        target.chmod(stat.S_IMODE(previous.st_mode))
