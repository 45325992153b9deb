"""The completion report, in the form that users of Soda's script know."""

from collections.abc import Iterator

from integration.report.preview import one_line, preview_lines
from integration.sync.result import Exit, Outcome

RULE = "=" * 60

_REJECTS_SHOWN = 50
_BANNERS = {
    Exit.IN_SYNC: "🎉 INTEGRATION COMPLETED SUCCESSFULLY 🎉",
    Exit.FAILED: "🛑 INTEGRATION FAILED",
    Exit.NEEDS_ATTENTION: "🚧 INTEGRATION FINISHED, BUT NEEDS ATTENTION",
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
_LINES_WHEN_ANY = {
    "checks_deleted": "🧹 Checks deleted",
    "checks_retired": "📦 Checks retired",
    "checks_unchanged": "💤 Checks unchanged",
    "attributes_deleted": "🧹 Attributes removed",
    "relations_deleted": "🧹 Relations removed",
    "dataset_attributes_updated": "🔖 Soda dataset attributes updated",
    "leftovers": "🍂 Leftover assets",
    "held": "✋ Changes held",
    "rejected": "🚫 Records rejected",
}


def report_text(outcome: Outcome) -> str:
    """Empty for a run that stopped before it had anything to tell."""
    if outcome.exit_code is Exit.BAD_USAGE or (outcome.dry_run and outcome.error):
        return ""
    lines = preview_lines(outcome) if outcome.dry_run else _completion(outcome)
    return "\n".join([*lines, *_attention(outcome)])


def _completion(outcome: Outcome) -> Iterator[str]:
    counts, requests = outcome.counts(), outcome.requests
    yield from (RULE, _BANNERS[outcome.exit_code], RULE)
    yield from (f"{label}: {counts[name]}" for name, label in _LINES.items())
    yield from (f"{label}: {counts[name]}" for name, label in _LINES_WHEN_ANY.items() if counts[name])
    sent = requests["soda"] + requests["collibra"]
    yield f"🌐 Requests: {sent} ({requests['writes']} writes) in {outcome.seconds:.1f} s"
    yield from ("", f"🎯 Total operations performed: {counts['total_operations']}", RULE)


def _attention(outcome: Outcome) -> Iterator[str]:
    for hold in outcome.plan.holds:
        yield from ("", f"Held: {hold.reason}")
    if not outcome.rejects:
        return
    within = ", within rejects.reject_value" if outcome.rejects_tolerated else ""
    yield from ("", f"Rejected records ({len(outcome.rejects):,}{within}):")
    for reject in outcome.rejects[:_REJECTS_SHOWN]:
        yield "  " + one_line(": ".join(filter(None, (reject.dataset, reject.check, reject.reason))), None)
    if len(outcome.rejects) > _REJECTS_SHOWN:
        yield f"  and {len(outcome.rejects) - _REJECTS_SHOWN:,} more, which --report-json lists"
    if outcome.rejects_file:
        yield f"They are kept under rejects.location, in {outcome.rejects_file}"
