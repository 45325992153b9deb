from dataclasses import astuple

import pytest

from integration.soda.core.scan_errors import causes_of
from integration.soda.core.source import CoreSource
from tests.core_results import item, scan


def read(*results):
    return CoreSource(results).read()


def test_runs_with_different_values_are_one_check():
    runs = [scan(item(f"row_count >= {day}", line="row_count >= ${floor}"), day=day) for day in (1, 3, 2)]

    assert [check.name for check in read(*runs).checks] == ["row_count >= 3"]


@pytest.mark.parametrize(("written", "count"), [("ORDERS", 1), ('"ORDERS"', 2), ("`ORDERS`", 2), ("ORDERS []", 1)])
def test_only_quoted_tables_differ_by_case(written, count):
    assert len(read(scan(item()), scan(item(table="ORDERS", header=f"checks for {written}"))).checks) == count


def test_without_diagnostics_the_value_comes_from_the_metrics():
    (check,) = read(scan(item(diagnostics=None))).checks

    assert (check.value, astuple(check.rows)) == (50, (1000, 50, 950, 0.95))


def test_a_failed_scan_is_reported_beside_one_that_worked():
    logs = [{"level": "ERROR", "message": "Could not connect to data source: password hunter2"}]

    (message,) = read(scan(item()), scan(hasErrors=True, logs=logs)).failed_scans

    assert "could not connect" in message
    assert "hunter2" not in message


def test_an_unknown_error_has_no_cause():
    assert causes_of(["hunter2"]) == ()
