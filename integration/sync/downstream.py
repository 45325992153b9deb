"""Adds to a run's result the assets that use its failing tables. Only a report needs them."""

from collections.abc import Iterable
from dataclasses import replace

from integration.collibra.client import CollibraClient
from integration.collibra.downstream import Subject
from integration.collibra.read.downstream import DownstreamReader
from integration.errors import SyncError
from integration.sync.plan.changes import PlannedCheck
from integration.sync.result import RunResult
from integration.util.warnings import WarningGroup


def failing_subjects(checks: Iterable[PlannedCheck]) -> set[Subject]:
    """A warning counts, and so does an open failure whose check has no result now."""
    failing = (row for row in checks if row.check.failing_since or row.check.passed is False)
    return {Subject(row.table.id, row.table.name, row.column_id, row.check.column) for row in failing if row.table}


def with_downstream(result: RunResult, client: CollibraClient) -> RunResult:
    if result.error or not result.resolved.downstream_paths:
        return result
    before = client.requests.copy()
    try:
        affected = DownstreamReader(client, result.resolved).affected(failing_subjects(result.plan.checks))
        result = replace(result, downstream=affected, lookup_gap=_gap(result))
    except SyncError as error:
        gap = f"What uses the failing tables could not be read: {error}"
        result = replace(result, lookup_gap=gap, warnings=(*result.warnings, WarningGroup(gap)))
    return replace(result, requests=result.requests + (client.requests - before))


def _gap(result: RunResult) -> str:
    if "downstream" in result.resolved.errors:
        return "A relation type under downstream in the config is invalid."
    return "" if result.scope.is_cloud and not result.scope.is_narrowed else "This run covers only some of the checks."
