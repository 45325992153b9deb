"""The completion report, in the same format as Soda's own script prints."""

from collections.abc import Iterator

from integration.report.exit_reason import attention_text
from integration.report.preview import preview_lines
from integration.report.rejects import rejected_lines
from integration.report.sections import coverage_lines, notification_lines, scope_lines, transition_section
from integration.report.suggestions import suggestion_lines
from integration.report.text import one_line
from integration.sync.result import ExitCode, RunResult

RULE = "=" * 60

# Most of a sync's counts do not apply to these commands.
_SOURCES_WITHOUT_ZEROS = ("restore", "uninstall")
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


def report_text(result: RunResult) -> str:
    """The report, and then what needs attention."""
    return "\n\n".join(filter(None, (report_body(result), attention_text(result))))


def report_body(result: RunResult, is_summary: bool = False, is_verbose: bool = False) -> str:
    """The report without the reason for its exit code. It is empty if the run had nothing to report."""
    if result.exit_code is ExitCode.BAD_USAGE or (result.scope.dry_run and result.error):
        return ""
    lines = preview_lines(result, is_summary, is_verbose) if result.scope.dry_run else _completion_lines(result)
    suggestions = suggestion_lines(result.plan.suggestions) if result.scope.dry_run and not is_summary else ()
    return "\n".join([*lines, *suggestions, *rejected_lines(result, is_verbose), *_admin_lines(result)])


def _completion_lines(result: RunResult) -> Iterator[str]:
    counts, requests = result.counts(), result.requests
    shows_zeros = result.scope.source not in _SOURCES_WITHOUT_ZEROS
    yield from (RULE, _BANNERS[result.exit_code], RULE)
    yield from scope_lines(result)
    yield from (f"{label}: {counts[name]}" for name, label in _LINES.items() if shows_zeros or counts[name])
    shown = (
        {**counts, "checks_failing": f"{counts['checks_failing']} ({stale} stale)"}
        if (stale := counts["checks_failing_stale"])
        else counts
    )
    yield from (f"{label}: {shown[name]}" for name, label in _LINES_IF_NONZERO.items() if shown[name])
    yield from (f"🔑 {line}" for line in coverage_lines(result))
    if suggested := len(result.plan.suggestions):
        yield f"💡 Suggested table_mapping entries: {suggested} (--dry-run, --explain and --report-json list them)"
    sent = requests["soda"] + requests["collibra"]
    yield f"🌐 Requests: {sent} ({requests['writes']} writes) in {result.seconds:.1f} s"
    if shows_zeros:
        yield from ("", f"🎯 Total operations performed: {counts['total_operations']}")
    yield RULE
    if counts["checks_stale"]:
        yield f"Collibra shows no pass that is over {result.stale_after_days} days old (results.stale_after_days)."
    if result.is_recorded and (result.updates or result.unconfirmed_updates):
        yield f"To undo this run's changes in Soda, run with --restore-soda {result.run_id}"
    yield from transition_section(result)
    yield from notification_lines(result)


def _admin_lines(result: RunResult) -> Iterator[str]:
    if result.left_for_admin:
        yield from ("", "If no other sync uses them, your Collibra admin can then remove:")
        yield from (f"  - {one_line(each, width=None)}" for each in result.left_for_admin)
