"""An in-memory Collibra client for the writers' tests. Its bulk calls are all or nothing."""

from integration.config.schema import Http, Tuning
from integration.errors import ClientError, TransientError
from integration.http.retry import RetryPolicy
from integration.util.concurrency import CancelToken, Tasks


def error_for(status):
    """The error that the transport raises for a status. None is a broken connection."""
    kind = ClientError if status and status < 500 else TransientError
    return kind(f"Failed with {status}.", status)


class FakeClient:
    def __init__(self, fails=lambda method, route, item: None):
        """`fails` returns the error that an item causes, or a false value."""
        self.tasks = Tasks(1, CancelToken())
        self.retry = RetryPolicy(Http(retry_delay_seconds=0), Tuning(), CancelToken())
        self.fails = fails
        self.calls = []
        self.stored = []
        self.reads = []

    def write(self, method, route, items):
        self.calls.append((method, route, items))
        for item in items:
            if error := self.fails(method, route, item):
                raise error
        self.stored += items

    def are_applied(self, writes):
        self.reads.append(writes)
        return [write.item in self.stored for write in writes]

    def find(self, route):
        return None
