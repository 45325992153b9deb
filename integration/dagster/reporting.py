"""A sync's result in Dagster's terms."""

from typing import Any

import dagster as dg

from integration.api import SyncResult


def report_metadata(result: SyncResult) -> dict[str, Any]:
    # As text, since the report quotes names that Markdown would act on.
    return {**result.counts, "exit_code": result.exit_code, "report": dg.MetadataValue.text(str(result))}


def warnings_of(result: SyncResult) -> list[str]:
    return ["\n  ".join((each["message"], *each["cases"])) for each in result.to_dict()["warnings"]]


def fault_of(result: SyncResult) -> str | None:
    if result.ok:
        return None
    counts, reasons = result.counts, [hold["reason"] for hold in result.to_dict()["held"]]
    rejected = [f"Records rejected: {counts['rejected']:,}. The report lists them."] if counts["rejected"] else []
    return result.error or " ".join((*reasons, *rejected))
