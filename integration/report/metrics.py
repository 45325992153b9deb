"""The result as Prometheus metrics, in a text file or on a Pushgateway."""

from pathlib import Path

import requests
from prometheus_client import CollectorRegistry, Gauge, generate_latest, write_to_textfile
from prometheus_client.parser import text_string_to_metric_families

from integration.errors import SyncError
from integration.outcome import CHANGES, Exit, Outcome

_LAST_SUCCESS = "soda_collibra_last_success_timestamp_seconds"
_JOB = "soda_collibra_sync"
_TIMEOUT_SECONDS = 10


def write_metrics(outcome: Outcome, path: Path) -> None:
    write_to_textfile(str(path), _registry(outcome, _last_success_in(path)))


def push_metrics(outcome: Outcome, gateway: str) -> None:
    url = f"{gateway if '://' in gateway else f'http://{gateway}'}".rstrip("/")
    try:
        # A POST replaces only the metrics that it names, so a failed run leaves the last success standing.
        response = requests.post(
            f"{url}/metrics/job/{_JOB}/source/{outcome.source}",
            data=generate_latest(_registry(outcome, None)),
            headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"},
            timeout=_TIMEOUT_SECONDS,
            allow_redirects=False,
        )
    except (OSError, ValueError) as error:
        # The error's own text quotes the URL, which may hold a password.
        raise SyncError(f"the Pushgateway cannot be reached ({type(error).__name__})") from None
    if response.status_code >= 300:
        raise SyncError(f"the Pushgateway answered {response.status_code}")


def _last_success_in(path: Path) -> float | None:
    try:
        families = list(text_string_to_metric_families(path.read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError):
        return None
    return next((each.value for family in families for each in family.samples if each.name == _LAST_SUCCESS), None)


def _registry(outcome: Outcome, earlier_success: float | None) -> CollectorRegistry:
    registry, counts = CollectorRegistry(), outcome.counts()
    ended = outcome.started.timestamp() + outcome.seconds

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"soda_collibra_{name}", meaning, labels, registry=registry)

    gauge("last_attempt_timestamp_seconds", "When the last run ended.").set(ended)
    if success := ended if outcome.exit_code is Exit.IN_SYNC else earlier_success:
        Gauge(_LAST_SUCCESS, "When the last run with exit code 0 ended.", registry=registry).set(success)
    gauge("exit_code", "The last run's exit code.").set(outcome.exit_code)
    gauge("duration_seconds", "How long the last run took.").set(outcome.seconds)
    gauge("checks", "Checks in the last run.").set(counts["checks"])
    gauge("rejects", "Records that the last run rejected.").set(counts["rejected"])
    gauge("held", "Changes that a guard held in the last run.").set(counts["held"])
    changes = gauge("changes", "What the last run changed.", "kind")
    for kind in CHANGES:
        changes.labels(kind).set(counts[kind])
    sent = gauge("requests", "Requests of the last run.", "service")
    for service in ("soda", "collibra"):
        sent.labels(service).set(outcome.requests[service])
    return registry
