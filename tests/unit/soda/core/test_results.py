"""Checks that share an identity, and numbers that were saved as text."""

import json
from decimal import Decimal
from itertools import permutations

import pytest

from integration.soda.core.source import CoreSource
from tests.core_results import MISSING, contract, item, scan


def read(*results):
    return CoreSource(results).read()


def core3(statuses):
    return scan(*(item(outcome=None if status == "notEvaluated" else status) for status in statuses))


def core4(statuses):
    outcomes = {"pass": "PASSED", "warn": "WARN", "fail": "FAILED", "notEvaluated": "NOT_EVALUATED"}
    result = contract()
    result.check_results = [contract(outcome=outcomes[status]).check_results[0] for status in statuses]
    return result


@pytest.mark.parametrize("result_of", [core3, core4])
@pytest.mark.parametrize(
    "statuses", [("fail", "warn", "notEvaluated", "pass"), ("warn", "notEvaluated", "pass"), ("notEvaluated", "pass")]
)
def test_checks_with_one_identity_keep_their_asset_id_and_show_the_worst_result(result_of, statuses):
    (alone,) = read(result_of(["pass"])).checks
    for order in permutations(statuses):
        snapshot = read(result_of(order))

        assert [(check.key, check.status) for check in snapshot.checks] == [(alone.key, statuses[0])]
        assert ["same identity" in warning.message for warning in snapshot.warnings] == [True]


def test_a_check_that_is_defined_twice_gets_no_warning():
    assert read(core3(["fail", "fail"])).warnings == ()


@pytest.mark.parametrize(("definition", "status"), [("", "pass"), ("another variable's value", "fail")])
def test_a_copy_of_a_contract_replaces_a_failure_only_if_it_ran_the_same_check(definition, status):
    later = contract(outcome="PASSED", file="copy.yml")
    later.check_results[0].check.definition = definition

    assert [check.status for check in read(contract(), later).checks] == [status]


def results(failed, loaded):
    """One result for each place from which a number is read."""
    percent = MISSING.replace("count", "percent")
    metrics = [
        {"identity": MISSING, "metricName": "missing_count", "value": failed},
        {"identity": percent, "metricName": "missing_percent", "value": failed},
        {"identity": "metric-shop-orders-row_count", "metricName": "row_count", "value": loaded},
    ]
    items = [
        item(diagnostics={"value": failed}),
        item(diagnostics=None),
        item(line="missing_percent(customer_id) = 0", metrics=[percent], diagnostics={"value": failed}),
    ]
    verified = contract(check_rows_tested=loaded, missing_count=failed)
    verified.check_results[0].threshold_value = failed
    return [*(scan(each, metrics=metrics) for each in items), verified]


@pytest.mark.parametrize(
    ("failed", "loaded", "fraction"),
    [("12", "1000", 0.988), ("12.0", "1E+3", 0.988), ("0E-8", " 1000 ", 1), ("NaN", "9", None), ("1.5", "Inf", None)],
)
def test_numbers_saved_as_text_give_the_same_result(failed, loaded, fraction):
    saved = json.loads(json.dumps([Decimal(failed), Decimal(loaded)], default=str))
    for text, numbers in zip(results(*saved), results(float(failed), float(loaded)), strict=True):
        snapshot = read(text)

        assert snapshot.checks == read(numbers).checks
        assert (snapshot.checks[0].rows.fraction, snapshot.warnings) == (fraction, ())


@pytest.mark.parametrize(("failed", "loaded"), [("many", 1000), ("", 1000), (12, "1,000")])
def test_other_text_gets_a_warning_and_no_score(failed, loaded):
    for result in results(failed, loaded):
        snapshot = read(result)
        (check,) = snapshot.checks

        assert (check.status, check.rows.loaded, check.value, check.score("rows")) == ("fail", None, None, None)
        assert ["in place of a number" in warning.message for warning in snapshot.warnings] == [True]


def test_the_timestamp_of_a_freshness_check_gets_no_warning():
    check = item(line="freshness(loaded) < 1d", diagnostics=None)

    assert read(scan(check, metrics=[{"identity": MISSING, "value": "2026-03-01T00:00:00"}])).warnings == ()
