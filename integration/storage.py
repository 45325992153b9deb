"""A data file beside a `_reason` file, in a folder or a bucket: the layout of rejected records and of samples."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from integration.errors import SyncError

STAMP = "%Y%m%d-%H%M%S"
REASON = "_reason.jsonl"
_STAMPED = re.compile(r"[0-9]{8}-[0-9]{6}")
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "abfs": "azure", "abfss": "azure", "az": "azure"}


class StorageError(SyncError):
    """The location cannot be used."""


class Store:
    """One kind of record under a location. Paths in and out are relative to the location."""

    def __init__(self, key: str, location: str, folder: str) -> None:
        from fsspec.core import url_to_fs  # Most runs store nothing, and need not pay for the import.

        self._key = key
        self._folder = folder
        self._protocol = location.partition("://")[0]
        # A bucket has no folders, and fsspec's way to make one there is to create the bucket.
        self._makes_folders = self._protocol not in _EXTRAS
        with self.failures():
            self.fs, self._root = url_to_fs(location)

    def path(self, relative: str) -> str:
        return posixpath.join(self._root, relative)

    def write(self, moment: datetime, stem: str, extension: str, data: bytes, reason: bytes) -> str:
        """Write the pair and return the data file's path. The reason goes last, so it marks a whole pair."""
        folder = f"{self._folder}/{moment.astimezone(UTC):{STAMP}}"
        with self.failures():
            if self._makes_folders:
                self.fs.makedirs(self.path(folder), exist_ok=True)
            self.fs.pipe_file(self.path(f"{folder}/{stem}.{extension}"), data)
            self.fs.pipe_file(self.path(f"{folder}/{stem}{REASON}"), reason)
        return f"{folder}/{stem}.{extension}"

    def address(self, relative: str) -> str:
        """The file's URL, without the credentials that the location may hold."""
        return re.sub(r"://[^/]*@", "://", self.fs.unstrip_protocol(self.path(relative)))

    def create(self) -> None:
        with self.failures():
            if self._makes_folders:
                self.fs.makedirs(self.path(self._folder), exist_ok=True)
            else:
                self.fs.pipe_file(self.path(f"{self._folder}/.keep"), b"")

    def exists(self) -> bool:
        with self.failures():
            return bool(self.fs.exists(self._root))

    def folders(self) -> list[tuple[datetime, str]]:
        """The folders that `write` made, each with its moment, oldest first."""
        found = []
        for name in filter(_STAMPED.fullmatch, self.names(self._folder)):
            with suppress(ValueError):  # Digits that are no date: somebody else's folder.
                found.append((datetime.fromisoformat(name.replace("-", "T") + "Z"), f"{self._folder}/{name}"))
        return found

    def names(self, folder: str) -> list[str]:
        with self.failures():
            # fsspec keeps a bucket's listings for the life of the process, and other processes write here.
            self.fs.invalidate_cache()
            try:
                paths = self.fs.ls(self.path(folder), detail=False)
            except FileNotFoundError:
                return []
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths)

    def read(self, files: Sequence[str], size: int) -> dict[str, bytes]:
        """The first `size` bytes of each file that is still there. A bucket's are fetched side by side."""
        with self.failures():
            contents = self.fs.cat_ranges([self.path(file) for file in files], 0, size) if files else []
            for content in contents:
                if isinstance(content, Exception) and not isinstance(content, FileNotFoundError):
                    raise content
        return {file: content for file, content in zip(files, contents, strict=True) if isinstance(content, bytes)}

    def remove(self, folder: str, names: Iterable[str]) -> None:
        """Remove these files, and the folder if that empties it. Another process may be doing the same."""
        with self.failures():
            if Path(self.path(folder)).is_symlink():  # What it leads to is not ours.
                return
            for name in names:
                with suppress(FileNotFoundError):
                    self.fs.rm_file(self.path(f"{folder}/{name}"))
        if not self.names(folder):
            with self.failures(), suppress(OSError):  # A bucket has no folder to remove.
                self.fs.rmdir(self.path(folder))

    @contextmanager
    def failures(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            extra = _EXTRAS.get(self._protocol)
            way = f"Install the extra '{extra}'." if extra else "Install fsspec's package for it."
            raise StorageError(f"{self._key}: nothing here can open {self._protocol}:// URLs. {way}") from None
        except Exception as error:  # noqa: BLE001
            # Each fsspec back end has errors of its own, and their text may quote a signed URL.
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            raise StorageError(f"{self._key} cannot be used: {cause}.") from None
