"""Converts a sync result to Dagster metadata, warnings and failure messages."""

from typing import Any

import dagster as dg

from integration.api import SyncResult


def report_metadata(result: SyncResult) -> dict[str, Any]:
    # The report is plain text, because it quotes names that Markdown would interpret.
    return {**result.counts, "exit_code": result.exit_code, "report": dg.MetadataValue.text(str(result))}


def warnings_of(result: SyncResult) -> list[str]:
    return ["\n  ".join((each["message"], *each["cases"])) for each in result.to_dict()["warnings"]]


def failure_message(result: SyncResult) -> str | None:
    if result.ok:
        return None
    if result.error:
        return result.error
    reasons = [hold["reason"] for hold in result.to_dict()["held"]]
    if rejected := result.counts["rejected"]:
        reasons.append(f"Records rejected: {rejected:,}. The report lists them.")
    if not_attempted := result.counts["not_attempted"]:
        reasons.append(f"Records not attempted: {not_attempted:,}. The next run tries them again.")
    return " ".join(reasons)
