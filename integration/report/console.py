"""The completion report, in the same format as Soda's own script prints."""

from collections import Counter
from collections.abc import Iterator, Sequence

from integration.model import Reject
from integration.report.preview import preview_lines
from integration.report.scope import coverage_lines, scope_lines
from integration.report.suggestions import suggestion_lines
from integration.report.text import one_line
from integration.report.transitions import notification_lines, transition_section
from integration.sync.apply.collibra import UNASSIGNED_WARNING
from integration.sync.result import ExitCode, RunResult

RULE = "=" * 60

_MAX_REJECTS_SHOWN = 50
_MAX_REASONS_SHOWN = 5
_BANNERS = {
    ExitCode.IN_SYNC: "🎉 INTEGRATION COMPLETED SUCCESSFULLY 🎉",
    ExitCode.FAILED: "🛑 INTEGRATION FAILED",
    ExitCode.NEEDS_ATTENTION: "🚧 INTEGRATION FINISHED, BUT NEEDS ATTENTION",
}
_LINES = {
    "datasets_processed": "📊 Datasets processed",
    "datasets_skipped": "⏭️  Datasets skipped",
    "checks_created": "✅ Checks created",
    "checks_updated": "🔄 Checks updated",
    "attributes_created": "📝 Attributes created",
    "attributes_updated": "🔄 Attributes updated",
    "dimension_relations_created": "🔗 Dimension relations created",
    "table_relations_created": "📋 Table relations created",
    "column_relations_created": "📊 Column relations created",
    "owners_synchronized": "👥 Owners synchronized",
    "ownership_sync_failures": "❌ Ownership sync failures",
}
_LINES_IF_NONZERO = {
    "other_relations_created": "🔗 Other relations created",
    "checks_deleted": "🧹 Checks deleted",
    "checks_retired": "📦 Checks retired",
    "checks_unchanged": "💤 Checks unchanged",
    "checks_failing": "🔴 Checks failing in Soda",
    "checks_unlinked": "🔍 Checks linked to no table or column",
    "checks_stale": "🕰️  Checks stale",
    "checks_excluded": "🚪 Checks excluded by filters",
    "attributes_deleted": "🧹 Attributes removed",
    "relations_deleted": "🧹 Relations removed",
    "table_summaries_updated": "🧮 Table summaries updated",
    "dataset_attributes_updated": "🔖 Soda dataset attributes updated",
    "leftovers": "🍂 Leftover assets",
    "held": "✋ Changes held",
    "rejected": "🚫 Records rejected",
    "not_attempted": "⏳ Records not attempted",
}


def report_text(result: RunResult, is_summary: bool = False) -> str:
    """Return the report, or an empty string if the run stopped before it had anything to report."""
    if result.exit_code is ExitCode.BAD_USAGE or (result.dry_run and result.error):
        return ""
    lines = preview_lines(result, is_summary) if result.dry_run else _completion_lines(result)
    suggestions = () if is_summary else suggestion_lines(result.plan.suggestions)
    return "\n".join([*lines, *_held_and_rejected_lines(result), *suggestions])


def _completion_lines(result: RunResult) -> Iterator[str]:
    counts, requests = result.counts(), result.requests
    yield from (RULE, _BANNERS[result.exit_code], RULE)
    yield from scope_lines(result)
    yield from (f"{label}: {counts[name]}" for name, label in _LINES.items())
    shown = {**counts, "checks_failing": _failing_in_soda(result, counts["checks_failing_stale"])}
    yield from (f"{label}: {shown[name]}" for name, label in _LINES_IF_NONZERO.items() if shown[name])
    yield from (f"🔑 {line}" for line in coverage_lines(result))
    sent = requests["soda"] + requests["collibra"]
    yield f"🌐 Requests: {sent} ({requests['writes']} writes) in {result.seconds:.1f} s"
    yield from ("", f"🎯 Total operations performed: {counts['total_operations']}", RULE)
    yield from transition_section(result)
    yield from notification_lines(result)


def _failing_in_soda(result: RunResult, stale: int) -> int | str:
    """Unlike `checks_failing`, this includes the failures that were cleared as stale, because Soda still lists them."""
    total = sum(row.is_failing for row in result.plan.checks)
    return f"{total} ({stale} stale)" if stale else total


def _held_and_rejected_lines(result: RunResult) -> Iterator[str]:
    for hold in result.plan.holds:
        yield from ("", f"Held: {hold.reason}")
    if result.rejects:
        within = ", within rejects.reject_value" if result.rejects_tolerated else ""
        yield from ("", f"Rejected records ({len(result.rejects):,}{within}):", *_record_lines(result.rejects))
    is_explained = any(each.message == UNASSIGNED_WARNING for each in result.warnings)
    if not is_explained and any(each.kind in ("asset", "value", "relation") for each in result.rejects):
        yield "If Collibra refuses every record of one type, --test-collibra and --test-write show why."
    if result.rejects_file:
        yield f"They are kept under rejects.location, in {result.rejects_file}"
    if result.not_attempted:
        heading = f"Records not attempted ({len(result.not_attempted):,}), which the next run tries again:"
        yield from ("", heading, *_record_lines(result.not_attempted))


def _record_lines(records: Sequence[Reject]) -> Iterator[str]:
    for record in records[:_MAX_REJECTS_SHOWN]:
        parts = [part for part in (record.dataset, record.check, record.reason) if part]
        yield "  " + one_line(": ".join(parts), width=None)
    if len(records) > _MAX_REJECTS_SHOWN:
        yield f"  and {len(records) - _MAX_REJECTS_SHOWN:,} more, which --report-json lists"
        for reason, count in Counter(record.reason for record in records).most_common(_MAX_REASONS_SHOWN):
            if count > 1:
                yield f"  {count:,} in all: {one_line(reason, width=None)}"
