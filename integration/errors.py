"""The errors that end a run with a message instead of a traceback."""

from collections.abc import Iterable


class SyncError(Exception):
    """The run cannot continue."""


class ConfigError(SyncError):
    """The config, the command or an input file is wrong. `faults` has one message for each error."""

    def __init__(self, faults: str | Iterable[str]) -> None:
        self.faults = (faults,) if isinstance(faults, str) else tuple(faults)
        super().__init__("\n".join(self.faults))


class InvalidSettingError(ValueError):
    """A setting that does not fit the tenant. It turns one feature off, and the run goes on."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class Cancelled(SyncError):
    """A signal, or a failure in another thread, ended the run."""


class SignInError(SyncError):
    """A service did not accept the credentials."""


class HistoryError(SyncError):
    """The history's database cannot be used. The text is the cause, and holds no part of the URL."""


class NoDefaultLocationError(HistoryError):
    """No database is configured, and the default file cannot be written."""


class ServiceError(SyncError):
    """A request did not return the expected reply. `reason` has nothing that differs between two equal errors."""

    def __init__(self, message: str, status: int | None = None, reason: str = "", trace: str = "") -> None:
        super().__init__(message + trace)
        self.status = status
        self.reason = reason or message
        # A suffix with the id under which Soda logged the request.
        self.trace = trace


class ClientError(ServiceError):
    """A 4xx reply: nothing was changed, and a retry will not help."""


class TransientError(ServiceError):
    """A timeout, a broken connection or a 5xx reply: a write may or may not have been applied."""


class InconsistentListingError(ServiceError):
    """The rows of a paginated listing changed between pages, so some may have been skipped."""
