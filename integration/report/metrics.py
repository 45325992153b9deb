"""The result as Prometheus metrics, in a text file or on a Pushgateway."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from integration.errors import SyncError
from integration.history.records import TransitionKind
from integration.http.reply import ReplyTooLargeError, ReplyTooSlowError, fetch
from integration.http.session import Session
from integration.storage import Location, read_file, write_file
from integration.sync.coverage import Coverage
from integration.sync.result import CHANGES, RunResult
from integration.util.concurrency import CancelToken

_PREFIX = "soda_collibra_"
_LAST_SUCCESS = "last_success_timestamp_seconds"
_CHECK_COUNTS = {
    "checks_failing": "Checks that failed, as of the last full sync or published scan.",
    "checks_failing_stale": "Stale checks whose last run failed, as of the last full sync or published scan.",
    "checks_stale": "Checks whose result is too old, as of the last full sync or published scan.",
    "checks_unlinked": "Checks linked to no table or column, as of the last full sync or published scan.",
}
_JOB = "soda_collibra_sync"
_TIMEOUT_SECONDS = 10
# A cancelled run still pushes its metrics, but waits only this long.
_GRACE_SECONDS = 3


def write_metrics(result: RunResult, location: Location) -> None:
    earlier = {} if result.is_full_success else _values_in(read_file(location), result.scope.source)
    write_file(location, generate_latest(_registry(result, earlier)), "text/plain")


def push_metrics(result: RunResult, gateway: str, *, ca_bundle: str, cancel: CancelToken) -> None:
    url = gateway.strip().rstrip("/")
    if "://" not in url:
        url = f"http://{url}"
    # A URL that names its own job lets two deployments share one gateway.
    group = "" if "/metrics/job" in url else f"/metrics/job/{_JOB}"
    if not url.lower().startswith("https://"):
        # A run that failed on an unreadable bundle can still report that over plain HTTP.
        ca_bundle = ""
    try:
        with Session(ca_bundle, connections=1) as session:
            # A POST replaces only the metrics in its body, so those that this run does not know keep their values.
            send = partial(
                session.post,
                f"{url}{group}/source/{result.scope.source}",
                data=generate_latest(_registry(result, {})),
                headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"},
                timeout=_TIMEOUT_SECONDS,
                allow_redirects=False,
                stream=True,
            )
            reply = fetch(send, _TIMEOUT_SECONDS, cancel, _GRACE_SECONDS)
    except (ReplyTooLargeError, ReplyTooSlowError) as error:
        raise SyncError(f"the Pushgateway {error}") from None
    except (OSError, ValueError) as error:
        # The exception's message quotes the URL, which may contain a password.
        raise SyncError(f"the Pushgateway cannot be reached ({type(error).__name__})") from None
    if reply.status >= 300:
        raise SyncError(f"the Pushgateway answered {reply.status}")


def _values_in(content: bytes, source: str) -> dict[str, float]:
    try:
        families = list(text_string_to_metric_families(content.decode()))
    except ValueError:
        return {}
    samples = (each for family in families for each in family.samples if each.labels.get("source") == source)
    return {each.name.removeprefix(_PREFIX): each.value for each in samples}


def _registry(result: RunResult, earlier: Mapping[str, float]) -> CollectorRegistry:
    """`earlier` has the last run's values, for the metrics that this run does not know."""
    registry = CollectorRegistry()
    counts = result.counts()
    ended = result.started.timestamp() + result.seconds

    def gauge(name: str, help_text: str, value: float) -> None:
        Gauge(_PREFIX + name, help_text, ["source"], registry=registry).labels(result.scope.source).set(value)

    def gauges(name: str, help_text: str, label: str, values: dict[str, int]) -> None:
        family = Gauge(_PREFIX + name, help_text, ["source", label], registry=registry)
        for key, value in values.items():
            family.labels(result.scope.source, key).set(value)

    def lasting_gauge(name: str, help_text: str, value: float, is_known: bool) -> None:
        if is_known:
            gauge(name, help_text, value)
        elif name in earlier:
            gauge(name, help_text, earlier[name])

    gauge("last_attempt_timestamp_seconds", "When the last run ended.", ended)
    lasting_gauge(_LAST_SUCCESS, "When the last full run with exit code 0 ended.", ended, result.is_full_success)
    gauge("exit_code", "The last run's exit code.", result.exit_code)
    gauge("duration_seconds", "How long the last run took.", result.seconds)
    gauge("checks", "Checks in the last run.", counts["checks"])
    for name, help_text in _CHECK_COUNTS.items():
        lasting_gauge(name, help_text, counts[name], result.has_all_checks)
    coverage = result.coverage or Coverage(())
    for name, help_text, value in (
        ("critical_columns", "Critical columns, as last measured.", coverage.critical),
        ("critical_columns_covered", "Critical columns with a current result, as last measured.", coverage.covered),
    ):
        lasting_gauge(name, help_text, value, result.coverage is not None)
    gauge("rejects", "Records that the last run rejected.", counts["rejected"])
    gauge("not_attempted", "Records that the last run did not attempt to write.", counts["not_attempted"])
    gauge("held", "Changes that a guard held in the last run.", counts["held"])
    undelivered, oldest = result.notifications.failures, result.notifications.oldest_undelivered
    gauge("undelivered_notifications", "Messages that were not delivered when the last run ended.", len(undelivered))
    age = max(0, ended - oldest.timestamp()) if oldest else 0
    gauge("oldest_undelivered_notification_seconds", "How long the oldest of those messages had waited.", age)
    found = Counter[str](each.kind for each in result.transitions)
    by_kind = {kind: found[kind] for kind in get_args(TransitionKind)}
    gauges(
        "transitions", "The transitions of the last run and, with --watch, of the cycles before it.", "kind", by_kind
    )
    gauges("changes", "What the last run changed.", "kind", {kind: counts[kind] for kind in CHANGES})
    sent = {service: result.requests[service] for service in ("soda", "collibra")}
    gauges("requests", "Requests of the last run.", "service", sent)
    return registry
