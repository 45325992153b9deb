"""Soda's trace id differs for each request, so reasons are compared without it."""

import re

_NOTE = re.compile(r" \(X-Soda-Trace-Id: [^)]*\)")


def without_trace_ids(reason: str) -> str:
    return _NOTE.sub("", reason)
