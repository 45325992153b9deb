"""A data file beside a `_reason` file, in a folder or a bucket: the layout of rejected records and of samples."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from integration.errors import SyncError

STAMP = "%Y%m%d-%H%M%S"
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
        with self.failures():
            self.fs, self._root = url_to_fs(location)

    def path(self, relative: str) -> str:
        return posixpath.join(self._root, relative)

    def write(self, moment: datetime, stem: str, extension: str, data: bytes, reason: bytes) -> str:
        """Write the pair and return the data file's path. The reason goes last, so it marks a whole pair."""
        folder = f"{self._folder}/{moment.astimezone(UTC):{STAMP}}"
        with self.failures():
            self.fs.makedirs(self.path(folder), exist_ok=True)
            self.fs.pipe_file(self.path(f"{folder}/{stem}.{extension}"), data)
            self.fs.pipe_file(self.path(f"{folder}/{stem}_reason.jsonl"), reason)
        return f"{folder}/{stem}.{extension}"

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
