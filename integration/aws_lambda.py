"""The entry point for AWS Lambda. `handler` is public, and docs/pipelines.md describes it."""

from collections.abc import Iterator, Mapping
from typing import Any

from integration.api import run_sync
from integration.errors import ConfigError

__all__ = ["handler"]

_FILTERS = ("datasets", "datasources")
_KEYS = ("dry_run", "since", *_FILTERS)
# Lambda puts an exception's message in its reply, which has a size limit.
_MAX_ERROR_LENGTH = 2000


def handler(event: object, context: object = None) -> dict[str, Any]:
    """Sync Soda Cloud and Collibra once. Raises unless the exit code is 0, so that Lambda records a failure."""
    arguments = {} if event is None else event
    if not isinstance(arguments, Mapping):
        raise ConfigError('The event must be a JSON object, such as {} or {"datasets": ["orders"]}.')
    errors = list(_event_errors(arguments))
    if errors:
        raise ConfigError(errors)

    result = run_sync(**arguments)
    # Lambda sends standard output to the function's log.
    print(result, flush=True)
    if not result.ok:
        reason = result.error or "It needs attention, and the log says why."
        raise RuntimeError(f"The sync ended with exit code {result.exit_code}. {reason[:_MAX_ERROR_LENGTH]}")
    # The full JSON report lists every check, so it can exceed Lambda's limit on a reply.
    return {"exit_code": result.exit_code, "dry_run": arguments.get("dry_run", False), "counts": result.counts}


def _event_errors(event: Mapping[str, object]) -> Iterator[str]:
    """A misspelt key or an empty filter is an error, because ignoring it would write more than the caller asked for."""
    unknown = ", ".join(repr(key) for key in event if key not in _KEYS)
    if unknown:
        yield (
            f"The event has unknown keys: {unknown[:_MAX_ERROR_LENGTH]}. The valid keys are {', '.join(_KEYS)}. "
            "Give a schedule a constant input, such as {}."
        )
    if not isinstance(event.get("dry_run", False), bool):
        yield "The event's dry_run must be true or false, without quotes."
    if not isinstance(event.get("since", ""), str):
        yield 'The event\'s since must be text, such as "10m" or an ISO 8601 time. Omit the key to select all.'
    for key in _FILTERS:
        if key in event and not _is_filter(event[key]):
            yield f"The event's {key} must be a name or a list of one or more names. Omit the key to select all."


def _is_filter(value: object) -> bool:
    names = value if isinstance(value, list) else [value]
    return bool(names) and all(isinstance(name, str) and name.strip() for name in names)
