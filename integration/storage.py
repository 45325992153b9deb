"""Writes to a folder or bucket: reports as single files, rejected records and samples each with a `_reason` file."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import fsspec

from integration.errors import SyncError
from integration.util.files import Content, as_bytes, write_atomically

_TIMESTAMP_FORMAT = "%Y%m%d-%H%M%S"
REASON = "_reason.jsonl"
_TIMESTAMP_FOLDER = re.compile(r"[0-9]{8}-[0-9]{6}")
_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs", "abfs": "azure", "abfss": "azure", "az": "azure"}
# A single letter before the colon is a Windows drive.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):(.*)", re.DOTALL)


class StorageError(SyncError):
    """The location cannot be used."""


@dataclass(frozen=True)
class Url:
    """The URL of one file. `text` may contain credentials, which `str()` and `repr()` leave out."""

    text: str = field(repr=False)

    @property
    def protocol(self) -> str:
        return self.text.partition("://")[0]

    def __str__(self) -> str:
        return re.sub(r"://.*@", "://", self.text).partition("?")[0]


Location = Path | Url


def file_location(text: str) -> Url | str:
    """Return the URL or the local path that `text` names. Raises ValueError for a URL that names no file."""
    found = _SCHEME.fullmatch(text.strip())
    if not found:
        return text
    protocol, rest = found[1].lower(), found[2]
    if "://" not in text and protocol not in _EXTRAS:
        return text
    if protocol == "file":
        return rest.removeprefix("//")
    if not re.fullmatch(r"//[^/]+/.*[^/]", rest):
        raise ValueError("give a URL with a bucket and a file name, such as s3://bucket/report.html")
    return Url(f"{protocol}:{rest}")


def check_protocol(key: str, url: Url) -> None:
    """Raise StorageError unless an installed package can open the URL. This sends no request."""
    with _as_storage_error(key, url.text):
        try:
            fsspec.get_filesystem_class(url.protocol)
        except ValueError:
            raise StorageError(
                f"{key}: {url.protocol}:// is not a known scheme. Use s3://, gs:// or abfs://."
            ) from None


def write_file(location: Location, content: Content, content_type: str) -> None:
    if isinstance(location, Path):
        location.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(location, content)
        return
    with _as_storage_error("the URL", location.text):
        fs, path = fsspec.core.url_to_fs(location.text)
        if location.protocol not in _EXTRAS:  # A bucket has no folders.
            fs.makedirs(posixpath.dirname(path), exist_ok=True)
        fs.pipe_file(path, as_bytes(content), **_content_type_argument(location.protocol, content_type))


def _content_type_argument(protocol: str, content_type: str) -> dict[str, object]:
    """Each bucket package has its own argument for an object's content type."""
    extra = _EXTRAS.get(protocol)
    if extra == "s3":
        return {"ContentType": content_type}
    if extra == "gcs":
        return {"content_type": content_type}
    if extra == "azure":
        from azure.storage.blob import ContentSettings

        return {"content_settings": ContentSettings(content_type=content_type)}
    return {}


def read_file(location: Location) -> bytes:
    """Return the file's content, which is empty if there is no such file."""
    if isinstance(location, Path):
        # A pipe or a device, such as /dev/stdout, cannot be read back.
        return location.read_bytes() if location.is_file() else b""
    with _as_storage_error("the URL", location.text), suppress(FileNotFoundError):
        fs, path = fsspec.core.url_to_fs(location.text)
        return bytes(fs.cat_file(path))
    return b""


class Store:
    """Stores one kind of record under a location. All paths are relative to the location."""

    def __init__(self, key: str, location: str, folder: str) -> None:
        self._key = key
        self._folder = folder
        self._location = location
        # A bucket has no folders, and fsspec's makedirs would try to create the bucket itself.
        self._makes_folders = location.partition("://")[0] not in _EXTRAS
        with self._as_storage_error():
            self.fs, self._root = fsspec.core.url_to_fs(location)

    def path(self, relative: str) -> str:
        return posixpath.join(self._root, relative)

    def write(self, timestamp: datetime, stem: str, extension: str, data: bytes, reason: bytes) -> str:
        """Write both files and return the data file's path. The reason is written last, to mark the pair complete."""
        folder = f"{self._folder}/{timestamp.astimezone(UTC):{_TIMESTAMP_FORMAT}}"
        with self._as_storage_error():
            if self._makes_folders:
                self.fs.makedirs(self.path(folder), exist_ok=True)
            self._write_file(f"{folder}/{stem}.{extension}", data)
            self._write_file(f"{folder}/{stem}{REASON}", reason)
        return f"{folder}/{stem}.{extension}"

    def _write_file(self, relative: str, content: bytes) -> None:
        if getattr(self.fs, "local_file", False):
            # Samples and rejected records can hold private data.
            write_atomically(Path(self.path(relative)), content, mode=0o600)
        else:
            # An object appears in a bucket only when its upload is complete.
            self.fs.pipe_file(self.path(relative), content)

    def address(self, relative: str) -> str:
        """Return the file's URL, without any credentials in the location."""
        return re.sub(r"://[^/]*@", "://", self.fs.unstrip_protocol(self.path(relative)))

    def create(self) -> None:
        with self._as_storage_error():
            if self._makes_folders:
                self.fs.makedirs(self.path(self._folder), exist_ok=True)
            else:
                self.fs.pipe_file(self.path(f"{self._folder}/.keep"), b"")

    def exists(self) -> bool:
        with self._as_storage_error():
            return bool(self.fs.exists(self._root))

    def folders(self) -> list[tuple[datetime, str]]:
        """Return the timestamp and path of each folder that `write` created, oldest first."""
        found = []
        for name in filter(_TIMESTAMP_FOLDER.fullmatch, self.names(self._folder)):
            with suppress(ValueError):  # Not a valid date, so this tool did not create the folder.
                timestamp = datetime.fromisoformat(name.replace("-", "T") + "Z")
                found.append((timestamp, f"{self._folder}/{name}"))
        return found

    def names(self, folder: str) -> list[str]:
        with self._as_storage_error():
            # fsspec caches a bucket's listings for the life of the process, and other processes write here.
            self.fs.invalidate_cache()
            try:
                paths = self.fs.ls(self.path(folder), detail=False)
            except FileNotFoundError:
                return []
        return sorted(posixpath.basename(path.rstrip("/")) for path in paths)

    def read(self, files: Sequence[str], size: int) -> dict[str, bytes]:
        """Return the first `size` bytes of each file that still exists. Bucket reads are concurrent."""
        with self._as_storage_error():
            contents = self.fs.cat_ranges([self.path(file) for file in files], 0, size) if files else []
            for content in contents:
                if isinstance(content, Exception) and not isinstance(content, FileNotFoundError):
                    raise content
        return {file: content for file, content in zip(files, contents, strict=True) if isinstance(content, bytes)}

    def remove(self, folder: str, names: Iterable[str]) -> None:
        """Remove these files, and the folder if that empties it. Another process may be doing the same."""
        with self._as_storage_error():
            if Path(self.path(folder)).is_symlink():  # Its target is not managed by this tool.
                return
            for name in names:
                with suppress(FileNotFoundError):
                    self.fs.rm_file(self.path(f"{folder}/{name}"))
        if not self.names(folder):
            with self._as_storage_error(), suppress(OSError):  # A bucket has no folder to remove.
                self.fs.rmdir(self.path(folder))

    def _as_storage_error(self) -> AbstractContextManager[None]:
        return _as_storage_error(self._key, self._location)


@contextmanager
def _as_storage_error(key: str, location: str) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except ImportError:
        protocol = location.partition("://")[0]
        extra = _EXTRAS.get(protocol)
        hint = f"Install the extra '{extra}'." if extra else "Install fsspec's package for it."
        raise StorageError(f"{key}: no installed package can open {protocol}:// URLs. {hint}") from None
    except Exception as error:  # noqa: BLE001
        # Each fsspec backend raises its own exception types, whose messages may quote a signed URL.
        cause = type(error).__name__
        may_have_credentials = re.search(r"://.*[@?]", location)
        if isinstance(error, OSError) and error.strerror and not may_have_credentials:
            cause = error.strerror
        raise StorageError(f"{key} cannot be used: {cause}.") from None
