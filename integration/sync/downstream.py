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
    if result.error or not result.downstream_paths:
        return result
    before = client.requests.copy()
    try:
        affected = DownstreamReader(client, result.downstream_paths).affected(failing_subjects(result.plan.checks))
        result = replace(result, downstream=affected, downstream_gap="")
    except SyncError as error:
        gap = f"What uses the failing tables could not be read: {error}"
        result = replace(result, downstream_gap=gap, warnings=(*result.warnings, WarningGroup(gap)))
    return replace(result, requests=result.requests + (client.requests - before))
