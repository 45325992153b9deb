"""The result as Prometheus metrics, in a text file or on a Pushgateway."""

from functools import partial

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from prometheus_client.parser import text_string_to_metric_families

from integration.errors import SyncError
from integration.http.reply import ReplyTooLargeError, ReplyTooSlowError, fetch
from integration.http.session import Session
from integration.storage import Location, read_file, write_file
from integration.sync.result import CHANGES, RunResult
from integration.util.concurrency import CancelToken

_PREFIX = "soda_collibra_"
_LAST_SUCCESS = "last_success_timestamp_seconds"
_JOB = "soda_collibra_sync"
_TIMEOUT_SECONDS = 10
# A cancelled run still pushes its metrics, but waits only this long.
_GRACE_SECONDS = 3


def write_metrics(result: RunResult, location: Location) -> None:
    earlier_success = None if result.is_full_success else _last_success_in(read_file(location), result.source)
    write_file(location, generate_latest(_registry(result, earlier_success)), "text/plain")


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
            # A POST replaces only the metrics in its body, so a failed run keeps the time of the last success.
            send = partial(
                session.post,
                f"{url}{group}/source/{result.source}",
                data=generate_latest(_registry(result, None)),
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


def _last_success_in(content: bytes, source: str) -> float | None:
    try:
        families = list(text_string_to_metric_families(content.decode()))
    except ValueError:
        return None
    samples = (each for family in families for each in family.samples if each.labels.get("source") == source)
    return next((each.value for each in samples if each.name == _PREFIX + _LAST_SUCCESS), None)


def _registry(result: RunResult, earlier_success: float | None) -> CollectorRegistry:
    registry = CollectorRegistry()
    counts = result.counts()
    ended = result.started.timestamp() + result.seconds

    def gauge(name: str, help_text: str, value: float) -> None:
        Gauge(_PREFIX + name, help_text, ["source"], registry=registry).labels(result.source).set(value)

    def gauges(name: str, help_text: str, label: str, values: dict[str, int]) -> None:
        family = Gauge(_PREFIX + name, help_text, ["source", label], registry=registry)
        for key, value in values.items():
            family.labels(result.source, key).set(value)

    gauge("last_attempt_timestamp_seconds", "When the last run ended.", ended)
    last_success = ended if result.is_full_success else earlier_success
    if last_success:
        gauge(_LAST_SUCCESS, "When the last full run with exit code 0 ended.", last_success)
    gauge("exit_code", "The last run's exit code.", result.exit_code)
    gauge("duration_seconds", "How long the last run took.", result.seconds)
    gauge("checks", "Checks in the last run.", counts["checks"])
    gauge("rejects", "Records that the last run rejected.", counts["rejected"])
    gauge("not_attempted", "Records that the last run did not attempt to write.", counts["not_attempted"])
    gauge("held", "Changes that a guard held in the last run.", counts["held"])
    gauges("changes", "What the last run changed.", "kind", {kind: counts[kind] for kind in CHANGES})
    sent = {service: result.requests[service] for service in ("soda", "collibra")}
    gauges("requests", "Requests of the last run.", "service", sent)
    return registry
