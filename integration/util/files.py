"""Writes a file so that a reader sees its old content or its new content, and never a part."""

import errno
import os
import re
import secrets
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path

_DESCRIPTOR_FOLDER = re.compile(r"/dev/fd|/proc/.+/fd")
# The folder is read-only or sticky, or the file is a mount point. The file itself may still be writable.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    """A symlink is followed. A pipe, a device or a file that cannot be replaced is written in place.

    A new file gets `mode`, less the umask.
    """
    if path.exists() and (not path.is_file() or _is_descriptor(path)):
        path.write_bytes(content)
        return
    try:
        _replace(Path(os.path.realpath(path)), content, mode)
    except OSError as error:
        if error.errno not in _CANNOT_REPLACE:
            # The error would otherwise name the temporary file.
            raise OSError(error.errno, error.strerror, str(path)) from None
        path.write_bytes(content)


def create_atomically(path: Path, content: bytes) -> None:
    """Raises FileExistsError if the name is taken. A failed write leaves no file."""
    path.touch(exist_ok=False)
    try:
        write_atomically(path, content)
    except OSError:
        path.unlink()
        raise


def _is_descriptor(path: Path) -> bool:
    """/dev/stdout may lead to a regular file, which its opener would lose if it were replaced."""
    while not _DESCRIPTOR_FOLDER.fullmatch(os.path.realpath(path.parent)):
        if not path.is_symlink():
            return False
        path = path.parent / path.readlink()
    return True


def _replace(path: Path, content: bytes, mode: int) -> None:
    # Not from tempfile, whose files ignore the umask and are readable only by their owner.
    temporary = path.with_name(f".soda-collibra-{secrets.token_hex(8)}.tmp")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=mode)) as file:
            _copy_permissions(path, temporary)
            file.write(content)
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
